package learn

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/emission"
)

func even(n int) []float64 { return slices.Repeat([]float64{1 / float64(n)}, n) }

func normalize(row []float64) []float64 {
	sum := floats.Sum(row)
	for k := range row {
		row[k] /= sum
	}
	return row
}

func pick[T any](values []T, indexes []int) []T {
	picked := make([]T, len(indexes))
	for i, index := range indexes {
		picked[i] = values[index]
	}
	return picked
}

func weightsOf(model *segment.Model) (weights []float64) {
	for _, c := range model.Components {
		weights = append(weights, c.Weight)
	}
	return weights
}

// offsetLimit is the Model.OffsetLimit of a model with labels and offsets. Sleep staging
// does equally well from 15 to 100, and the highest costs least where the offsets are exact.
const offsetLimit = 100

// uniform returns one HMM in which every start and step is as likely as any other.
func (o *Options) uniform(size Size, blocks []emission.Block) *segment.Model {
	row := even(size.Hidden())
	model := &segment.Model{States: o.names(size), Components: []segment.Component{
		{Weight: 1, Initial: row, Transition: slices.Repeat([][]float64{row}, len(row)), Emissions: blocks}}}
	if o.Labels != nil && hasOffsets(blocks) {
		model.OffsetLimit = offsetLimit
	}
	return model
}

func hasOffsets(blocks []emission.Block) bool {
	return slices.ContainsFunc(blocks, func(b emission.Block) bool { return emission.SpecOf(b).Offsets })
}

// with returns a model like another, with these components.
func with(model *segment.Model, components []segment.Component) *segment.Model {
	other := *model
	other.Components = components
	return &other
}

// copies returns a mixture of n copies of one HMM.
func copies(model *segment.Model, n int) *segment.Model {
	c := model.Components[0]
	c.Name, c.Weight = "", 1/float64(n)
	return with(model, slices.Repeat([]segment.Component{c}, n))
}

// parameters counts a model's free parameters.
func parameters(model *segment.Model) (int, error) {
	mixture, err := segment.Compile(model)
	if err != nil {
		return 0, err
	}
	states := len(model.States)
	return len(model.Components)*states*states - 1 + mixture.Emissions().FreeParameters(), nil
}

// Describe summarises a state's emissions, averaged over the components by their weights.
func Describe(model *segment.Model, state int) (average []emission.Summary) {
	for _, c := range model.Components {
		var own []emission.Summary
		for _, block := range c.Emissions {
			own = append(own, block.Describe(state)...)
		}
		for j, s := range own {
			if j == len(average) {
				average = append(average, emission.Summary{Column: s.Column, Symbol: s.Symbol})
			}
			average[j].Mean += c.Weight * s.Mean
			average[j].Spread += c.Weight * s.Spread
		}
	}
	return average
}

func describeAll(model *segment.Model) (states [][]emission.Summary) {
	for k := range model.States {
		states = append(states, Describe(model, k))
	}
	return states
}

// reorder makes state k of a component what its state states[k] was.
func reorder(c *segment.Component, states []int) {
	c.Initial, c.Transition, c.Emissions = pick(c.Initial, states), pick(c.Transition, states), emission.Select(c.Emissions, states)
	for j, row := range c.Transition {
		c.Transition[j] = pick(row, states)
	}
}

const (
	// clearly is how much states must differ in a mean or a spread, as a share of the
	// widest spread, for that to put them in order.
	clearly = 0.25
	// symbolSpread stands in for the spread of a symbol's share.
	symbolSpread = 0.1
)

// stateKeys returns a number for each state to be sorted by: the first mean or
// spread in which the states differ clearly, or else that in which they differ most.
func stateKeys(model *segment.Model) []float64 {
	described := describeAll(model)
	best, most := make([]float64, len(described)), 0.0
	for j, first := range described[0] {
		var means, spreads []float64
		for _, state := range described {
			means, spreads = append(means, state[j].Mean), append(spreads, state[j].Spread)
		}
		scale := floats.Max(spreads)
		if first.Symbol != "" {
			scale = symbolSpread
		}
		for _, keys := range [][]float64{means, spreads} {
			if differ := min((floats.Max(keys)-floats.Min(keys))/scale, clearly); differ > most {
				best, most = keys, differ
			}
		}
	}
	return best
}

// sortedIndexes returns the numbers below n, sorted.
func sortedIndexes(n int, compare func(a, b int) int) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, compare)
	return order
}

// tidy puts a result in an order that does not depend on the start: the states of
// each label by stateKeys, and the components by falling weight, which names them.
func (r *Result) tidy(owners []int) {
	model, keys := r.Model, stateKeys(r.Model)
	states := sortedIndexes(len(keys), func(a, b int) int { return cmp.Or(owners[a]-owners[b], cmp.Compare(keys[a], keys[b])) })
	components := sortedIndexes(len(model.Components), func(a, b int) int {
		return cmp.Compare(model.Components[b].Weight, model.Components[a].Weight)
	})
	r.Model = with(model, pick(model.Components, components))
	r.StateShares, r.ComponentShares = pick(r.StateShares, states), pick(r.ComponentShares, components)
	for i := range r.Model.Components {
		r.Model.Components[i].Name = fmt.Sprint("c", i+1)
		reorder(&r.Model.Components[i], states)
	}
}
