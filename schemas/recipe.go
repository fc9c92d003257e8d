package schemas

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
)

// Keys of the table metadata that says how a table's rows were made. They pass from a recording to its
// converted Parquet file, and from either to the alignments table.
const (
	// RecipeKey holds a [Recipe] as JSON, with its channels filled in.
	RecipeKey = "mixseg.recipe"
	// StepSecondsKey holds, as a decimal number, the seconds that one unit of `position` lasts: the epoch
	// length, or the sample period of raw samples. Position 0 starts at the recording's first sample.
	StepSecondsKey = "mixseg.step_seconds"
)

// Limits on a recipe.
const (
	MaxRecipeChannels = 1024
	MaxRecipeBands    = 256
	MaxEpochSeconds   = 3600
	MaxOverlap        = 0.9
)

// A Recipe says how to compute a table's columns from an EDF or BDF recording: for each epoch, channel
// and band, log10 of the mean power spectral density in µV²/Hz; or, with Raw, the samples themselves.
// The zero Recipe asks for every default; see [Recipe.WithDefaults].
type Recipe struct {
	// Channels are the signals to use. None means the recording's EEG channels.
	Channels []Channel `json:"channels,omitempty"`

	EpochSeconds float64 `json:"epoch_seconds,omitempty"`
	Bands        []Band  `json:"bands,omitempty"`
	Welch        Welch   `json:"welch,omitzero"`

	// Raw gives a row for each sample and a column for each channel, in place of band powers.
	Raw bool `json:"raw,omitempty"`
	// SampleRate is the rate in Hz that raw channels must have. Zero accepts any rate that they share.
	SampleRate float64 `json:"sample_rate,omitempty"`
}

// A Channel picks a recording's signal by its Label. Name starts the names of its columns.
type Channel struct {
	Label string `json:"label"`
	Name  string `json:"name"`
	// Unit is that of raw samples, such as "uV". Empty means the recording's own.
	Unit string `json:"unit,omitempty"`
}

// A Band is a range of frequencies in Hz, both ends included. Name ends the names of its columns.
type Band struct {
	Name string  `json:"name"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Welch holds the settings of Welch's method. Each segment has its mean removed and a Hann window
// applied. The segment is given in seconds so that the frequency grid is the same at every sample rate.
type Welch struct {
	SegmentSeconds float64 `json:"segment_seconds"`
	// Overlap is the share of a segment that the next one covers again.
	Overlap float64 `json:"overlap"`
}

// WithDefaults returns r with the usual settings of sleep research wherever it has none: 30 s epochs,
// five bands from 0.5 to 50 Hz, and half-overlapping segments of 2.56 s (256 samples at 100 Hz).
// Channels stay as they are, since their default depends on the recording.
func (r Recipe) WithDefaults() Recipe {
	if r.Raw {
		return r
	}
	r.EpochSeconds = cmp.Or(r.EpochSeconds, 30)
	r.Welch = cmp.Or(r.Welch, Welch{SegmentSeconds: min(2.56, r.EpochSeconds), Overlap: 0.5})
	if len(r.Bands) == 0 {
		r.Bands = []Band{{"delta", 0.5, 4}, {"theta", 4, 8}, {"alpha", 8, 13}, {"beta", 13, 30}, {"gamma", 30, 50}}
	}
	return r
}

// Columns returns the names of the columns that r computes, channel by channel: CHANNEL_BAND, or
// CHANNEL for raw samples.
func (r Recipe) Columns() []string {
	var names []string
	bands := r.WithDefaults().Bands
	for _, channel := range r.Channels {
		if r.Raw {
			names = append(names, channel.Name)
		}
		for _, band := range bands {
			names = append(names, channel.Name+"_"+band.Name)
		}
	}
	return names
}

// ParseRecipe reads and validates a recipe's JSON, and fills in its defaults. Unknown keys are errors.
func ParseRecipe(data []byte) (*Recipe, error) {
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff"))))
	decoder.DisallowUnknownFields()
	var r Recipe
	if err := decoder.Decode(&r); err != nil {
		return nil, fmt.Errorf("recipe: %w", err)
	}
	if decoder.More() {
		return nil, errors.New("recipe: text follows the closing brace")
	}
	r = r.WithDefaults()
	if err := r.Validate(); err != nil {
		return nil, err
	}
	return &r, nil
}

// Validate reports the first fault in r, naming its field as "recipe.FIELD".
func (r Recipe) Validate() error {
	r = r.WithDefaults()
	if err := cmp.Or(r.validateSettings(), r.validateBands()); err != nil {
		return fmt.Errorf("recipe.%w", err)
	}
	for i, channel := range r.Channels {
		if strings.TrimSpace(channel.Label) == "" || strings.TrimSpace(channel.Name) == "" {
			return fmt.Errorf("recipe.channels[%d] needs a label and a name", i)
		}
		if channel.Unit != "" && !r.Raw {
			return fmt.Errorf("recipe.channels[%d].unit is for raw samples only; band powers are in µV²/Hz", i)
		}
	}
	taken := map[string]bool{IDColumn: true, OrderColumn: true}
	for _, name := range r.Columns() {
		if taken[strings.ToLower(name)] {
			return fmt.Errorf("recipe.channels would give a second column named %q; rename a channel or a band", name)
		}
		taken[strings.ToLower(name)] = true
	}
	return nil
}

func (r Recipe) validateSettings() error {
	switch {
	case len(r.Channels) > MaxRecipeChannels:
		return fmt.Errorf("channels has %d entries; the limit is %d", len(r.Channels), MaxRecipeChannels)
	case r.Raw && (r.EpochSeconds != 0 || len(r.Bands) > 0 || r.Welch != Welch{}):
		return errors.New("raw gives the samples themselves, so it takes no epoch length, bands or Welch settings")
	case r.Raw && !(r.SampleRate >= 0):
		return fmt.Errorf("sample_rate is %g; it must be positive", r.SampleRate)
	case r.Raw:
		return nil
	case r.SampleRate != 0:
		return errors.New("sample_rate is for raw samples only; band powers are computed at any rate")
	case !(r.EpochSeconds > 0 && r.EpochSeconds <= MaxEpochSeconds):
		return fmt.Errorf("epoch_seconds is %g; it must be above 0 and at most %d", r.EpochSeconds, MaxEpochSeconds)
	case !(r.Welch.SegmentSeconds > 0 && r.Welch.SegmentSeconds <= r.EpochSeconds):
		return fmt.Errorf("welch.segment_seconds is %g; it must be above 0 and at most the epoch's %g",
			r.Welch.SegmentSeconds, r.EpochSeconds)
	case !(r.Welch.Overlap >= 0 && r.Welch.Overlap <= MaxOverlap):
		return fmt.Errorf("welch.overlap is %g; it must be from 0 to %g", r.Welch.Overlap, MaxOverlap)
	}
	return nil
}

func (r Recipe) validateBands() error {
	if len(r.Bands) > MaxRecipeBands {
		return fmt.Errorf("bands has %d entries; the limit is %d", len(r.Bands), MaxRecipeBands)
	}
	for i, band := range r.Bands {
		if strings.TrimSpace(band.Name) == "" {
			return fmt.Errorf("bands[%d] needs a name", i)
		}
		if !(band.Low >= 0 && band.Low < band.High) || math.IsInf(band.High, 0) {
			return fmt.Errorf("bands[%d] (%s) runs from %g to %g Hz; it needs 0 <= low < high", i, band.Name, band.Low, band.High)
		}
	}
	return nil
}
