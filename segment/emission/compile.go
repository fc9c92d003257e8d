package emission

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
)

// Compiled is the checked emissions of a whole mixture. It never changes, and
// goroutines may share it.
type Compiled struct {
	states int
	inputs []Input
	specs  []Spec
	laws   [][]law // by component, then block
	// starts gives where each law's statistics begin. Those of the offsets follow
	// the last law's.
	starts  [][]int
	size    int
	offsets []offsetLaw
}

// Compile checks the blocks of each component, which must all have the same
// shapes, and prepares them. An error names the field as the model file has it.
// The blocks must not change while the result is in use.
func Compile(states int, components [][]Block) (*Compiled, error) {
	if states < 1 || states > MaxStates {
		return nil, fmt.Errorf("states has %d entries; it needs from 1 to %d", states, MaxStates)
	}
	if len(components) < 1 || len(components) > MaxComponents {
		return nil, fmt.Errorf("components has %d entries; it needs from 1 to %d", len(components), MaxComponents)
	}
	c := &Compiled{states: states, laws: make([][]law, len(components)), starts: make([][]int, len(components))}
	for i, blocks := range components {
		if len(blocks) == 0 {
			return nil, fmt.Errorf("components[%d].emissions is missing or empty; it needs at least one block", i)
		}
		if err := length(len(blocks), len(components[0]), "block of the first component"); err != nil {
			return nil, fmt.Errorf("components[%d].emissions%w", i, err)
		}
		for b, block := range blocks {
			if err := c.add(i, b, block); err != nil {
				return nil, fmt.Errorf("components[%d].emissions[%d].%w", i, b, err)
			}
		}
	}
	c.inputs = Inputs(components[0])
	seen := map[string]bool{}
	for b, s := range c.specs {
		for j, name := range s.Columns {
			if name == "" || seen[name] {
				return nil, fmt.Errorf("components[0].emissions[%d].columns[%d] is %q; each column needs a name, and may be used once", b, j, name)
			}
			seen[name] = true
		}
	}

	for b, l := range c.laws[0] {
		if v, ok := l.(*vectorLaw); ok && v.offset != nil {
			c.offsets = append(c.offsets, offsetLaw{ellipse: v.offset, block: b, start: c.size})
			c.size += 1 + v.columns*v.columns
		}
	}
	return c, nil
}

// add compiles block b of component i.
func (c *Compiled) add(i, b int, block Block) error {
	if block == nil {
		return errors.New("family is missing")
	}
	s := block.spec()
	var first law
	var err error
	if i == 0 {
		c.specs, err = append(c.specs, s), s.checkColumns()
	} else {
		first, err = c.laws[0][b], s.like(c.specs[b])
	}
	if err != nil {
		return err
	}
	l, err := block.compile(c.states, first)
	if err != nil {
		return err
	}
	c.laws[i], c.starts[i] = append(c.laws[i], l), append(c.starts[i], c.size)
	if c.size += l.size(); c.size > MaxSize {
		return fmt.Errorf("family: with this block the model's tables pass %d numbers; use fewer states, components or columns, or less context", MaxSize)
	}
	return nil
}

// States returns the number of states.
func (c *Compiled) States() int { return c.states }

// Inputs returns the columns that the model reads. Do not change it.
func (c *Compiled) Inputs() []Input { return c.inputs }

// FreeParameters counts the parameters of all the blocks, as BIC needs.
func (c *Compiled) FreeParameters() (count int) {
	for _, l := range slices.Concat(c.laws...) {
		count += l.parameters()
	}
	for _, o := range c.offsets {
		count += o.d * (o.d + 1) / 2
	}
	return count
}

// NewSampler begins a sequence from one component, drawing its offsets if the
// model has them. Each call of the result continues that sequence: it draws an
// observation for each of states into dst, whose columns must be that long.
func (c *Compiled) NewSampler(component int, rng *rand.Rand) func(states []uint8, dst []Series) {
	var samplers []func([]uint8, []Series)
	for _, l := range c.laws[component] {
		// With a stream of its own, a block draws the same however the calls are cut.
		samplers = append(samplers, l.sampler(rand.New(rand.NewPCG(rng.Uint64(), rng.Uint64()))))
	}
	return func(states []uint8, dst []Series) {
		for b, draw := range samplers {
			draw(states, dst)
			dst = dst[len(c.specs[b].Columns):]
		}
	}
}

// Draw returns an index drawn from the probabilities p. It never returns that of a zero.
func Draw(rng *rand.Rand, p []float64) int { return DrawWeighted(rng, p, 1) }

// DrawWeighted is Draw for weights that sum to total.
func DrawWeighted(rng *rand.Rand, weights []float64, total float64) int {
	left, last := rng.Float64()*total, 0
	for i, x := range weights {
		if x > 0 {
			if last, left = i, left-x; left < 0 {
				break
			}
		}
	}
	return last
}
