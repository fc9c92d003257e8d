package emission

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mixseg/mixseg/segment/kernel"
)

// Categorical is a distribution over the symbols of one column, which may depend
// on the symbols just before. A symbol whose context is incomplete, at the start
// or after a missing or ambiguous one, counts as missing.
type Categorical struct {
	Columns []string `json:"columns"`
	Symbols []string `json:"symbols"`
	Missing []string `json:"missing,omitempty"`
	Context int      `json:"context,omitempty"`
	// Probabilities is indexed by state and symbol. It is used when Context is 0.
	Probabilities [][]float64 `json:"probabilities,omitempty"`
	// Conditional is indexed by state, context and symbol. It is used when Context
	// is positive. A context is a number whose digits are symbols, oldest first.
	// The model file calls this field probabilities too.
	Conditional [][][]float64 `json:"conditional,omitempty" file:"probabilities"`
}

// Family returns "categorical".
func (*Categorical) Family() string { return "categorical" }

// Inputs returns the column, with its alphabet if the symbols are valid.
func (c *Categorical) Inputs() []Input {
	alphabet, _ := NewAlphabet(c.Symbols, c.Missing)
	return inputsLike(Input{Alphabet: alphabet}, c.Columns)
}

// rows returns a state's distribution in each context.
func (c *Categorical) rows(state int) [][]float64 {
	if c.Context == 0 {
		return c.Probabilities[state : state+1]
	}
	return c.Conditional[state]
}

// Describe gives each symbol's share of a long stay in the state.
func (c *Categorical) Describe(state int) []Summary {
	rows, v := c.rows(state), len(c.Symbols)
	contexts := slices.Repeat([]float64{1 / float64(len(rows))}, len(rows))
	var shares []float64
	for range 1 + 32*c.Context {
		next := make([]float64, len(rows))
		shares = make([]float64, v)
		for i, row := range rows {
			next[i] += contexts[i] / 2 // staying put half the time damps any cycle
			for s, p := range row {
				next[(i*v+s)%len(rows)] += contexts[i] * p / 2
				shares[s] += contexts[i] * p
			}
		}
		contexts = next
	}
	all, total := make([]Summary, v), floats.Sum(shares)
	for s, text := range c.Symbols {
		all[s] = Summary{Column: c.Columns[0], Symbol: text, Mean: shares[s] / total}
	}
	return all
}

// Select returns a block of the given states.
func (c *Categorical) Select(states []int) Block {
	selected := *c
	selected.Probabilities, selected.Conditional = pick(c.Probabilities, states), pick(c.Conditional, states)
	return &selected
}

func (c *Categorical) spec() Spec {
	return Spec{Family: c.Family(), Columns: c.Columns, Symbols: c.Symbols, Missing: c.Missing, Context: c.Context}
}

// with returns a block of c's shape from rows of probabilities, by state and context.
func (c Categorical) with(rows [][]float64, contexts int) *Categorical {
	if c.Probabilities, c.Conditional = rows, nil; c.Context > 0 {
		c.Probabilities, c.Conditional = nil, rowsOf(rows, contexts)
	}
	return &c
}

func (*Categorical) guess(s Spec, _, _ []float64) (Block, error) {
	c := Categorical{Columns: s.Columns, Symbols: s.Symbols, Missing: s.Missing, Context: s.Context}
	_, contexts, err := c.shape(1)
	if err != nil {
		return nil, err
	}
	v := len(s.Symbols)
	return c.with(rowsOf(slices.Repeat([]float64{1 / float64(v)}, contexts*v), v), contexts), nil
}

// shape checks all but the probabilities, and returns the number of contexts.
func (c *Categorical) shape(states int) (*Alphabet, int, error) {
	if len(c.Columns) != 1 {
		return nil, 0, errors.New("columns must name one column; give each column of symbols its own block")
	}
	if c.Context < 0 || c.Context > MaxContext {
		return nil, 0, fmt.Errorf("context is %d; it must be from 0 to %d", c.Context, MaxContext)
	}
	alphabet, err := NewAlphabet(c.Symbols, c.Missing)
	if err != nil {
		return nil, 0, err
	}
	v := float64(len(c.Symbols))
	contexts := math.Round(math.Pow(v, float64(c.Context)))
	if size := float64(states) * contexts * v; size > MaxTable {
		return nil, 0, fmt.Errorf("context %d with %g symbols needs %.0f probabilities, past the limit of %d; use less context, or fewer symbols or states",
			c.Context, v, size, MaxTable)
	}
	return alphabet, int(contexts), nil
}

func (c *Categorical) compile(states int, _ law) (law, error) {
	alphabet, contexts, err := c.shape(states)
	if err != nil {
		return nil, err
	}
	v := len(c.Symbols)
	l := &symbolLaw{block: c, alphabet: alphabet, contexts: contexts, states: make([][][]float64, states)}
	add := func(k int, row []float64) error {
		scaled, err := Simplex(row, v)
		l.states[k] = append(l.states[k], scaled)
		return err
	}
	switch {
	case c.Context == 0 && c.Conditional != nil:
		err = errors.New("probabilities has a table for each state, which needs a context above 0")
	case c.Context == 0:
		err = eachState("probabilities", c.Probabilities, states, add)
	case c.Probabilities != nil:
		err = fmt.Errorf("probabilities has one row for each state; with context %d each needs a table of %d rows", c.Context, contexts)
	default:
		err = eachState("probabilities", c.Conditional, states, func(k int, rows [][]float64) error {
			for i, row := range rows {
				if err := add(k, row); err != nil {
					return fmt.Errorf("[%d]%w", i, err)
				}
			}
			return length(len(rows), contexts, "context")
		})
	}
	if err != nil {
		return nil, err
	}
	l.tabulate()
	return l, nil
}

// symbolLaw is a Categorical as a table over cells. Cells are numbered so that
// without context they are the alphabet's codes: each context's symbols, then the
// missing value, then each context's ambiguous letters.
type symbolLaw struct {
	block           *Categorical
	alphabet        *Alphabet
	contexts, width int
	states          [][][]float64 // by state, context and symbol
	table           []float64     // logarithms, by state and cell
}

func (l *symbolLaw) missing() int { return l.contexts * len(l.alphabet.symbols) }

func (l *symbolLaw) ambiguous(context, letter int) int {
	return l.missing() + 1 + context*len(l.alphabet.unions) + letter
}

func (l *symbolLaw) tabulate() {
	l.width = max(l.ambiguous(l.contexts, 0), kernel.SmallTable)
	l.table = make([]float64, len(l.states)*l.width)
	for k, table := range rowsOf(l.table, l.width) {
		for i, row := range l.states[k] {
			for s, p := range row {
				table[i*len(row)+s] = logOf(p)
			}
			for letter, union := range l.alphabet.unions {
				table[l.ambiguous(i, letter)] = logOf(sumAt(row, union))
			}
		}
	}
}

// logOf is math.Log, made right for subnormal numbers on every processor.
func logOf(x float64) float64 {
	if x < 0x1p-1000 {
		return math.Log(x*0x1p100) - 100*math.Ln2
	}
	return math.Log(x)
}

func sumAt(values []float64, indexes []int) (total float64) {
	for _, i := range indexes {
		total += values[i]
	}
	return total
}

func (l *symbolLaw) parameters() int { return len(l.states) * (l.missing() - l.contexts) }
func (l *symbolLaw) size() int       { return len(l.table) }
func (l *symbolLaw) window() window  { return &symbolWindow{law: l} }

func (l *symbolLaw) logDensity(view window, dst kernel.Planes) {
	if w := view.(*symbolWindow); l.block.Context == 0 {
		kernel.Lookup(dst, w.codes, l.table, l.width)
	} else {
		kernel.Lookup(dst, w.cells, l.table, l.width)
	}
}

func (l *symbolLaw) accumulate(view window, gamma kernel.Planes, stats []float64) {
	if w := view.(*symbolWindow); l.block.Context == 0 {
		tally(stats, l.width, w.codes, gamma)
	} else {
		tally(stats, l.width, w.cells, gamma)
	}
}

// pseudoCount is what the prior adds to a symbol's count: its share of the
// strength, and of one more observation, so that an unseen symbol stays plausible.
// A zero that the model came with is its author's choice, and stays.
func (l *symbolLaw) pseudoCount(p pull, k, context, s int) float64 {
	if l.states[k][context][s] == 0 {
		return 0
	}
	target := anchor(p.toward.(*symbolLaw).states, k)[context]
	return p.strength*target[s]/float64(l.contexts) + 1/float64(len(target))
}

func (l *symbolLaw) maximize(stats []float64, p pull) Block {
	var rows [][]float64
	for k, counts := range rowsOf(stats, l.width) {
		for i, old := range l.states[k] {
			row := make([]float64, len(old))
			for s := range row {
				if old[s] > 0 {
					row[s] = counts[i*len(row)+s] + l.pseudoCount(p, k, i, s)
				}
			}
			for letter, union := range l.alphabet.unions {
				for _, s := range union {
					if old[s] > 0 {
						row[s] += counts[l.ambiguous(i, letter)] * (old[s] / sumAt(old, union))
					}
				}
			}
			floats.Scale(1/floats.Sum(row), row)
			rows = append(rows, row)
		}
	}
	return l.block.with(rows, l.contexts)
}

func (l *symbolLaw) logPrior(p pull) (total float64) {
	for k, rows := range l.states {
		for i, row := range rows {
			for s := range row {
				if count := l.pseudoCount(p, k, i, s); count > 0 {
					total += count * l.table[k*l.width+i*len(row)+s]
				}
			}
		}
	}
	return total
}

// sampler starts from a random context, since the first symbols have none.
func (l *symbolLaw) sampler(rng *rand.Rand) func([]uint8, []Series) {
	context := rng.IntN(l.contexts)
	return func(states []uint8, dst []Series) {
		for t, k := range states {
			row := l.states[k][context]
			s := Draw(rng, row)
			dst[0].Symbols[t], context = uint16(s), (context*len(row)+s)%l.contexts
		}
	}
}
