package emission

import (
	"errors"
	"fmt"
	"math"

	"github.com/mixseg/mixseg/segment/kernel"
)

// Prior pulls every component's blocks towards the same ones, and keeps variances
// off zero. Hold it fixed through a run of EM: then the log-likelihood plus
// LogPrior never falls.
type Prior struct {
	// Toward has either one state, which all states are pulled towards, or as many
	// as the model.
	Toward []Block
	// Strength is the number of observations, drawn from Toward, that each state of
	// each component is taken to have seen already. It must be positive.
	Strength float64
	// Floors is the least variance of each of the model's inputs.
	Floors []float64
}

// pull is one block's share of a Prior.
type pull struct {
	toward   law
	strength float64
	floors   []float64
}

// anchor returns the entry that state k is pulled towards.
func anchor[T any](byState []T, k int) T { return byState[k%len(byState)] }

// Start returns blocks whose states all equal the first of p.Toward. To tell them
// apart, Accumulate labels or clusters under them, and Maximize.
func (p *Prior) Start(states int) []Block { return Select(p.Toward, make([]int, states)) }

// Shrink returns a prior with the same floors, towards a pooled model's blocks.
func (p *Prior) Shrink(toward []Block, strength float64) *Prior {
	return &Prior{Toward: toward, Strength: strength, Floors: p.Floors}
}

// pulls checks p against the model, and splits it by block.
func (c *Compiled) pulls(p *Prior) ([]pull, error) {
	if len(p.Toward) != len(c.specs) || len(p.Floors) != len(c.inputs) || !(p.Strength > 0) {
		return nil, errors.New("the prior needs the model's blocks, a floor for each column and a positive strength")
	}
	pulls, floors := make([]pull, len(c.specs)), p.Floors
	for b, s := range c.specs {
		if err := p.Toward[b].spec().like(s); err != nil {
			return nil, fmt.Errorf("block %d of the prior: %w", b, err)
		}
		toward, err := p.Toward[b].compile(1, nil)
		if err != nil {
			toward, err = p.Toward[b].compile(c.states, nil)
		}
		if err != nil {
			return nil, fmt.Errorf("block %d of the prior: %w", b, err)
		}
		pulls[b], floors = pull{toward, p.Strength, floors[:len(s.Columns)]}, floors[len(s.Columns):]
	}
	return pulls, nil
}

// NewStatistics returns empty statistics for all components. They are taken about
// this model's own parameters, so that large values do not cancel: those of one
// model merge by addition, and mean nothing to another.
func (c *Compiled) NewStatistics() []float64 { return make([]float64, c.size) }

// Maximize is the M-step: it returns new blocks for each component. One step is
// exact for complete Gaussian, categorical, Poisson, Bernoulli and autoregressive
// data. Shape parameters and partly missing vectors need it repeated, even when
// the states are known.
func (c *Compiled) Maximize(stats []float64, p *Prior) ([][]Block, error) {
	pulls, err := c.pulls(p)
	if err != nil {
		return nil, err
	}
	if sum := kernel.Sum(stats); len(stats) != c.size || math.IsNaN(sum-sum) {
		return nil, errors.New("the statistics are not finite, or belong to another model")
	}
	components := make([][]Block, len(c.laws))
	for i, laws := range c.laws {
		for b, l := range laws {
			components[i] = append(components[i], l.maximize(stats[c.starts[i][b]:][:l.size()], pulls[b]))
		}
	}
	for _, o := range c.offsets {
		covariance := o.maximize(stats[o.start:], pulls[o.block])
		for _, blocks := range components {
			blocks[o.block].(interface{ normal() *Gaussian }).normal().OffsetCovariance = covariance
		}
	}
	return components, nil
}

// LogPrior returns the logarithm of the prior's density at this model, up to a
// constant: about minus the strength times each state's divergence from its target.
func (c *Compiled) LogPrior(p *Prior) (float64, error) {
	pulls, err := c.pulls(p)
	if err != nil {
		return 0, err
	}
	total := 0.0
	for _, laws := range c.laws {
		for b, l := range laws {
			total += l.logPrior(pulls[b])
		}
	}
	for _, o := range c.offsets {
		total += o.logPrior(pulls[o.block])
	}
	return total, nil
}
