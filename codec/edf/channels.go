package edf

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/mixseg/mixseg/schemas"
)

// eegLabel matches a label that says EEG or starts with an electrode of the 10-10 system.
var eegLabel = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(eeg|(fp|af|f|ft|fc|t|c|tp|cp|p|po|o|i)(z|\d|10)(\b|_))`)
})

// errAnnotationsOnly is the error for a file without signals, such as a hypnogram.
var errAnnotationsOnly = errors.New("the file holds annotations and no signals; " +
	"to join a hypnogram to its recording, give it to `submit convert --labels`")

// resolve completes a recipe, which may be nil, from the recording, and returns its channels' signals in
// the units that it needs: µV for band powers, wherever the header's unit is one of voltage.
func (f *File) resolve(given *schemas.Recipe) (recipe schemas.Recipe, signals []Signal, err error) {
	if len(f.Signals) == 0 {
		return recipe, nil, errAnnotationsOnly
	}
	recipe = cmp.Or(given, &recipe).WithDefaults()
	if recipe.Channels = slices.Clone(recipe.Channels); len(recipe.Channels) == 0 {
		if recipe.Channels, err = f.defaultChannels(); err != nil {
			return recipe, nil, err
		}
	}
	if err := recipe.Validate(); err != nil {
		return recipe, nil, err
	}
	for i, channel := range recipe.Channels {
		s, err := f.signal(channel.Label)
		if err != nil {
			return recipe, nil, err
		}
		if recipe.Raw {
			recipe.SampleRate = cmp.Or(recipe.SampleRate, s.Rate)
			if math.Abs(s.Rate/recipe.SampleRate-1) > 1e-12 {
				return recipe, nil, fmt.Errorf("channel %q is not sampled at %g Hz; raw samples need channels of one rate, among %s",
					s.Label, recipe.SampleRate, f.present())
			}
			recipe.Channels[i].Unit = cmp.Or(channel.Unit, s.Unit)
			if s, err = s.inUnit(recipe.Channels[i].Unit); err != nil {
				return recipe, nil, err
			}
		} else {
			s.gain *= cmp.Or(microvolts(s.Unit), 1)
		}
		signals = append(signals, s)
	}
	return recipe, signals, nil
}

// Channels names the channels with the given labels, after their first electrode where that tells them
// apart ("EEG Fpz-Cz" is "fpz") and otherwise after the whole label ("fp1_f7", "fp1_f3").
func Channels(labels []string) []schemas.Channel {
	channels, uses := make([]schemas.Channel, len(labels)), map[string]int{}
	for i, label := range labels {
		electrode, _, _ := strings.Cut(label, "-")
		channels[i] = schemas.Channel{Label: label, Name: slug(electrode)}
		uses[channels[i].Name]++
	}
	for i, channel := range channels {
		if uses[channel.Name] > 1 || channel.Name == "" {
			channels[i].Name = slug(channel.Label)
		}
	}
	return channels
}

// slug reduces a label to its words in lower case, joined by "_", without a leading "EEG".
func slug(label string) string {
	words := strings.FieldsFunc(strings.ToLower(label), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if len(words) > 1 && words[0] == "eeg" {
		words = words[1:]
	}
	return strings.Join(words, "_")
}

// defaultChannels returns the EEG channels or, when no label says which those are, all that are in volts.
func (f *File) defaultChannels() ([]schemas.Channel, error) {
	var eeg, electrical []string
	for _, s := range f.Signals {
		if eegLabel().MatchString(s.Label) {
			eeg = append(eeg, s.Label)
		} else if microvolts(s.Unit) != 0 {
			electrical = append(electrical, s.Label)
		}
	}
	if len(eeg) == 0 {
		eeg = electrical
	}
	if len(eeg) == 0 {
		return nil, fmt.Errorf("no channel is marked as EEG; choose with --channels among %s", f.present())
	}
	return Channels(eeg), nil
}

// signal finds a signal by its label: exactly, or else by its slug where that is unique.
func (f *File) signal(label string) (Signal, error) {
	matching := func(same func(string) bool) []Signal {
		return slices.DeleteFunc(slices.Clone(f.Signals), func(s Signal) bool { return !same(s.Label) })
	}
	found := matching(func(other string) bool { return other == label })
	if want := slug(label); len(found) == 0 {
		found = matching(func(other string) bool { return slug(other) == want })
	}
	if len(found) != 1 {
		return Signal{}, fmt.Errorf("no channel is labelled %q; the recording has %s", label, f.present())
	}
	// The bound keeps squared sums of samples finite.
	if s := found[0]; !(s.gain != 0 && math.Abs(s.gain) < 1e100 && math.Abs(s.shift) < 1e20) {
		return Signal{}, fmt.Errorf("channel %q has no scale: its digital or physical range in the header is empty or not a number", label)
	}
	return found[0], nil
}

// present lists the signals, for a message.
func (f *File) present() string {
	labels := make([]string, len(f.Signals))
	for i, s := range f.Signals {
		labels[i] = fmt.Sprintf("%q (%g Hz)", s.Label, s.Rate)
	}
	return strings.Join(labels, ", ")
}

// inUnit returns s scaled to another unit of voltage.
func (s Signal) inUnit(unit string) (Signal, error) {
	if unit == s.Unit {
		return s, nil
	}
	if microvolts(s.Unit) == 0 || microvolts(unit) == 0 {
		return s, fmt.Errorf("channel %q is in %q, which cannot be converted to the recipe's %q", s.Label, s.Unit, unit)
	}
	s.gain *= microvolts(s.Unit) / microvolts(unit)
	return s, nil
}

// microvolts returns the size of a unit in µV, or 0 if it is not one of voltage.
func microvolts(unit string) float64 {
	switch strings.ToLower(unit) {
	case "nv":
		return 1e-3
	case "uv", "µv", "âµv", "î¼v", "microv": // with µ and μ in UTF-8, read as Latin-1
		return 1
	case "mv", "milliv":
		return 1e3
	case "v", "volt", "volts":
		return 1e6
	}
	return 0
}
