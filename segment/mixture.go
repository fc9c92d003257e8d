package segment

import (
	"fmt"
	"math"
	"slices"

	"github.com/mixseg/mixseg/segment/emission"
	"github.com/mixseg/mixseg/segment/kernel"
)

// Mixture is a checked Model, laid out for the kernels. It never changes.
type Mixture struct {
	states      int
	names       []string
	nameOf      []uint8   // by state
	members     [][]uint8 // by name
	components  []component
	emissions   *emission.Compiled
	offsetLimit float64
	// pairScores holds the transitions' part in each group of a path's scores.
	pairScores [][]kernel.Quad
	block      int // steps in a block of time
}

type component struct {
	name              string
	logWeight         float64
	logInitial        []float64
	transition        [][]float64
	logLeast          float64 // of any transition
	forward, backward *kernel.Matrix
	logTransition     kernel.Transitions
}

// Compile checks a model. Its errors name the field as a model file spells it.
// Probabilities that nearly sum to 1 are rescaled; the model is not changed.
func Compile(model *Model) (*Mixture, error) {
	if err := model.checkSize(); err != nil {
		return nil, err
	}
	if limit := model.OffsetLimit; !(limit >= 0) || math.IsInf(limit, 1) {
		return nil, fmt.Errorf("offset_limit is %g; it must be a number of observations, or 0 for no limit", limit)
	}
	m := &Mixture{states: len(model.States), offsetLimit: model.OffsetLimit}
	if err := m.setNames(model.States); err != nil {
		return nil, err
	}
	weights, blocks := make([]float64, len(model.Components)), make([][]emission.Block, len(model.Components))
	for i, c := range model.Components {
		weights[i], blocks[i] = c.Weight, c.Emissions
	}
	weights, err := emission.Simplex(weights, len(weights))
	if err != nil {
		return nil, fmt.Errorf("the components' weight%w", err)
	}
	for i, c := range model.Components {
		if err := m.addComponent(c, weights[i]); err != nil {
			return nil, fmt.Errorf("components[%d].%w", i, err)
		}
	}
	if m.emissions, err = emission.Compile(m.states, blocks); err != nil {
		return nil, err
	}
	m.pairScores = m.newPairScores()
	m.block = min(max(frameBytes/m.bytesPerStep(), 256), 4096) &^ (kernel.Pad - 1)
	return m, nil
}

func (m *Mixture) setNames(states []string) error {
	for k, name := range states {
		if name == "" {
			return fmt.Errorf("states[%d] is empty", k)
		}
		n := slices.Index(m.names, name)
		if n < 0 {
			n, m.names, m.members = len(m.names), append(m.names, name), append(m.members, nil)
		}
		m.nameOf, m.members[n] = append(m.nameOf, uint8(n)), append(m.members[n], uint8(k))
	}
	return nil
}

func (m *Mixture) addComponent(from Component, weight float64) error {
	c := component{name: from.Name, logWeight: math.Log(weight)}
	if c.name == "" {
		c.name = fmt.Sprint(len(m.components) + 1)
	}
	if slices.ContainsFunc(m.components, func(other component) bool { return other.name == c.name }) {
		return fmt.Errorf("name %q is an earlier component's too", c.name)
	}
	initial, err := emission.Simplex(from.Initial, m.states)
	if err != nil {
		return fmt.Errorf("initial%w", err)
	}
	for _, p := range initial {
		c.logInitial = append(c.logInitial, math.Log(p))
	}
	if len(from.Transition) != m.states {
		return fmt.Errorf("transition has %d rows for %d states", len(from.Transition), m.states)
	}
	for j, row := range from.Transition {
		if row, err = emission.Simplex(row, m.states); err != nil {
			return fmt.Errorf("transition[%d]%w", j, err)
		}
		c.transition, c.logLeast = append(c.transition, row), min(c.logLeast, math.Log(slices.Min(row)))
	}
	at := func(from, to int) float64 { return c.transition[from][to] }
	c.forward, c.logTransition = kernel.NewMatrix(m.states, at), kernel.NewTransitions(m.states, at)
	c.backward = kernel.NewMatrix(m.states, func(from, to int) float64 { return at(to, from) })
	m.components = append(m.components, c)
	return nil
}

// Inputs lists the columns that a sequence must hold, in order.
func (m *Mixture) Inputs() []emission.Input { return m.emissions.Inputs() }

// Names lists the distinct names of the states, in order of first use.
func (m *Mixture) Names() []string { return m.names }

// Components lists the components' names. One without a name has its number, from 1.
func (m *Mixture) Components() []string {
	names := make([]string, len(m.components))
	for i, c := range m.components {
		names[i] = c.name
	}
	return names
}

// Emissions returns the compiled emission blocks.
func (m *Mixture) Emissions() *emission.Compiled { return m.emissions }

// frameBytes is the working set that a block of time aims for.
const frameBytes = 2 << 20

// bytesPerStep is about what a frame takes for each step of its block.
func (m *Mixture) bytesPerStep() int {
	return 8 * (len(m.components)*(3*m.states+2*kernel.Width(m.states)) + 10*m.states)
}

// Memory estimates the most bytes that a decoder takes for a sequence of the
// given length, besides the sequence itself.
func (m *Mixture) Memory(length int, o Options) int64 {
	steps, blocks := int64(length), int64(length/m.block+1)
	rungs, components, states := int64(len(o.ladder())), int64(len(m.components)), int64(m.states)
	passes := 2 * components * (rungs/kernel.Lanes + 1)
	frames := min(blocks, 1+ringFrames) * int64(m.block*m.bytesPerStep())
	checkpoints := blocks * (passes*(64*states+32) + components*(16*states+64))
	total := frames + checkpoints + min(o.cache(), slabBytes+8*steps*states*(passes+components+1))
	if o.Method == Continuation {
		total += steps * min(rungs, int64(len(o.Keep))+3)
		if o.AutoAlpha {
			total += steps * rungs
		}
	}
	return total
}
