// Package emission holds the distributions of a hidden Markov model's
// observations: their densities, how to draw from them and how to learn them.
//
// A Block is one family's parameters over some columns, for every state of one
// component. Compile checks the blocks of all components and prepares them. An
// Evaluator then gives densities and statistics over blocks of time, and
// Maximize turns statistics into better blocks.
package emission

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/mixseg/mixseg/segment/kernel"
)

// Limits on a model. Compile refuses anything past them.
const (
	MaxStates     = 256
	MaxComponents = 256
	// MaxColumns counts the columns of one block.
	MaxColumns = 256
	MaxSymbols = 65000
	// MaxContext bounds the earlier symbols that a categorical block looks at.
	MaxContext = 10
	// MaxTable bounds the probabilities of one categorical block, over all states.
	MaxTable = 1 << 22
	// MaxOrder bounds the earlier values that an autoregressive block looks at.
	MaxOrder = 64
	// MaxSize bounds the numbers in the prepared tables of a whole model.
	MaxSize = 1 << 25
	// MaxValue bounds the magnitude of observations and means. Variances lie
	// between MaxValue⁻² and about MaxValue², so that no density overflows.
	MaxValue = 1e50
)

// Series is one column of a sequence. The column's Input says which field is used.
type Series struct {
	Numbers []float64 // NaN is a missing value
	Symbols []uint16  // codes of the column's Alphabet
}

// Sequence is the observations of one sequence, with its columns in the order
// that Inputs gives. This package never changes them, and they need no padding.
type Sequence struct {
	Length  int
	Columns []Series
}

// Input is a column that a model reads.
type Input struct {
	Column   string
	Alphabet *Alphabet // nil for numbers
	Whole    bool      // the numbers are counts or marks
}

// Summary describes one column in one state, or one symbol of a column.
type Summary struct {
	Column string
	Symbol string // empty for numbers
	// Mean is the column's mean, or the symbol's share of the observations.
	Mean float64
	// Spread is the standard deviation: for Student's t, the scale; for an
	// autoregression, that of its noise; for a symbol, 0.
	Spread float64
}

// Block is one family's parameters for all the states of one component. Each
// family is a pointer to a struct whose JSON form is the model file's. All but
// Family and Inputs need a block that Compile accepts.
type Block interface {
	// Family returns the family's name in the model file.
	Family() string
	// Inputs returns the columns that the block reads.
	Inputs() []Input
	// Describe summarises one state.
	Describe(state int) []Summary
	// Select returns a block whose state i is this block's state states[i]. It
	// reorders, repeats or drops states, and shares their parameters' memory.
	Select(states []int) Block

	// spec returns the block's shape.
	spec() Spec
	// guess returns a one-state block of the given shape, for columns of about
	// the given centres and variances.
	guess(s Spec, centre, variance []float64) (Block, error)
	// compile checks the parameters. first is the same block's law in the first
	// component, and nil for that one. An error starts with the field's name.
	compile(states int, first law) (law, error)
}

// law is a checked block, prepared for use. It never changes.
type law interface {
	parameters() int
	// size returns the length of its statistics.
	size() int
	// window returns a window that serves this block in every component.
	window() window
	logDensity(w window, dst kernel.Planes)
	accumulate(w window, gamma kernel.Planes, stats []float64)
	maximize(stats []float64, p pull) Block
	logPrior(p pull) float64
	// sampler begins a sequence.
	sampler(rng *rand.Rand) func(states []uint8, dst []Series)
}

// window is a block's view of a stretch of one sequence, with its scratch space.
type window interface {
	// reset checks a sequence's columns and keeps them.
	reset(columns []Series) error
	load(from, n int)
}

// families returns an empty block of each family.
func families() []Block {
	return []Block{new(Gaussian), new(StudentT), new(Autoregressive), new(Categorical), new(Poisson), new(NegativeBinomial), new(Bernoulli)}
}

// Families returns the families' names.
func Families() []string {
	var names []string
	for _, b := range families() {
		names = append(names, b.Family())
	}
	return names
}

// New returns an empty block of the named family.
func New(family string) (Block, error) {
	for _, b := range families() {
		if b.Family() == family {
			return b, nil
		}
	}
	return nil, fmt.Errorf("%q is not a family; use one of %s", family, strings.Join(Families(), ", "))
}

// Inputs returns the columns that the blocks read, block by block.
func Inputs(blocks []Block) []Input {
	var inputs []Input
	for _, b := range blocks {
		inputs = append(inputs, b.Inputs()...)
	}
	return inputs
}

// Select applies Block.Select to each block.
func Select(blocks []Block, states []int) []Block {
	selected := make([]Block, len(blocks))
	for i, b := range blocks {
		selected[i] = b.Select(states)
	}
	return selected
}

// inputsLike returns an input of the given kind for each column.
func inputsLike(kind Input, columns []string) []Input {
	inputs := make([]Input, len(columns))
	for j := range inputs {
		kind.Column = columns[j]
		inputs[j] = kind
	}
	return inputs
}

// summaries describes each column by what at gives for it.
func summaries(columns []string, at func(j int) (mean, spread float64)) []Summary {
	all := make([]Summary, len(columns))
	for j, name := range columns {
		all[j].Column = name
		all[j].Mean, all[j].Spread = at(j)
	}
	return all
}

// pick returns the given states' entries of a parameter, which may be absent.
func pick[T any](byState []T, states []int) []T {
	if byState == nil {
		return nil
	}
	picked := make([]T, len(states))
	for i, k := range states {
		picked[i] = byState[k]
	}
	return picked
}

// rowsOf cuts flat into rows of the given width, which share its memory.
func rowsOf[T any](flat []T, width int) [][]T {
	rows := make([][]T, len(flat)/width)
	for i := range rows {
		rows[i] = flat[i*width : (i+1)*width : (i+1)*width]
	}
	return rows
}

// grow makes sure that p has the given rows, with room for n values in each.
func grow(p *kernel.Planes, rows, n int) {
	if p.Stride < kernel.Padded(n) || p.Data == nil {
		*p = kernel.NewPlanes(rows, max(n, min(2*p.Stride, span)))
	}
}
