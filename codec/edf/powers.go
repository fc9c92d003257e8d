package edf

import (
	"fmt"
	"sync"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/schemas"
)

// Limits on what a recording's band powers hold in memory.
const (
	MaxPowers       = 1 << 27 // epochs times columns
	MaxEpochSamples = 1 << 26 // in one epoch of all channels
)

const epochsPerBatch = 128

// powers holds a recording's band powers. They are small beside its samples and costly to compute, so
// the scans of a table share them, and each epoch is computed when the first scan reaches it.
type powers struct {
	mutex   sync.Mutex
	file    *File
	recipe  schemas.Recipe
	windows []window
	byRate  map[float64]*welch
	columns [][]float64
}

func newPowers(f *File, recipe schemas.Recipe, signals []Signal, epochs int) (*powers, error) {
	p := &powers{file: f, recipe: recipe, byRate: map[float64]*welch{}, columns: make([][]float64, len(signals)*len(recipe.Bands))}
	samples := 0
	for _, s := range signals {
		if p.byRate[s.Rate] == nil {
			w, err := newWelch(recipe, s.Rate)
			if err != nil {
				return nil, fmt.Errorf("channel %q at %g Hz: %w", s.Label, s.Rate, err)
			}
			p.byRate[s.Rate] = w
		}
		p.windows = append(p.windows, window{Signal: s})
		samples += count(recipe.EpochSeconds * s.Rate)
	}
	if samples > MaxEpochSamples {
		return nil, fmt.Errorf("an epoch has %d samples, above the limit of %d; choose fewer channels or a shorter epoch", samples, MaxEpochSamples)
	}
	if epochs > MaxPowers/len(p.columns) {
		return nil, fmt.Errorf("%d epochs of %d columns are above the limit of %d values; choose fewer channels or a longer epoch",
			epochs, len(p.columns), MaxPowers)
	}
	return p, nil
}

func (p *powers) source(columns []int) source {
	values := make([][]float64, len(columns))
	return func(first, n int) ([][]float64, error) {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		for len(p.columns[0]) < first+n {
			if err := p.addEpoch(); err != nil {
				return nil, err
			}
		}
		for i, column := range columns {
			values[i] = append(values[i][:0], p.columns[column][first:first+n]...)
		}
		return values, nil
	}
}

func (p *powers) addEpoch() error {
	for i := range p.windows {
		w := &p.windows[i]
		length := p.recipe.EpochSeconds * w.Rate
		w.first = count(float64(len(p.columns[0])) * length)
		w.values, _ = codec.Extend(w.values[:0], count(length))
	}
	if err := p.file.read(p.windows); err != nil {
		return err
	}
	bands := make([]float64, len(p.recipe.Bands))
	for i, w := range p.windows {
		p.byRate[w.Rate].logPowers(w.values, bands)
		for b, power := range bands {
			column := &p.columns[i*len(bands)+b]
			*column = append(*column, power)
		}
	}
	return nil
}
