package main

import (
	"fmt"
	"slices"

	"github.com/mixseg/mixseg/bench/internal/measure"
	"github.com/mixseg/mixseg/bench/internal/mixtures"
	"github.com/mixseg/mixseg/segment"
)

const (
	steps  = 1000
	length = 25
)

// reconstruction returns a mixture of the thesis's sizes and weights, whose own
// matrices are not published. Mixture B forbids 3→2 in component 1 and 3→3 in component 2.
func reconstruction(zeros bool) *segment.Model {
	model := mixtures.Shape{Components: 2, States: 5, Symbols: "ABCDEFG"}.Model(1)
	first, second := &model.Components[0], &model.Components[1]
	if first.Weight, second.Weight = 0.25, 0.75; zeros {
		first.Transition[2][1], second.Transition[2][2] = 0, 0
		mixtures.Rescale(first.Transition[2])
		mixtures.Rescale(second.Transition[2])
	}
	return model
}

// ladders holds the rungs that each way of starting reaches on one sequence.
type ladders struct {
	mixture       string
	starts        []start
	full, optimum []segment.Rung
}

type start struct {
	name  string
	rungs []segment.Rung
}

// climb runs hybrid-EM at every rung from each of the thesis's starting paths.
func climb(name string, model *segment.Model) ladders {
	mixture := measure.Must(segment.Compile(model))
	seq, _, err := mixtures.Draw(mixture, 1, 0, length)
	measure.Check(err)
	l, decoder := ladders{mixture: name}, measure.Must(mixture.NewDecoder(segment.Options{}))
	from := func(name string, path []uint8) {
		l.starts = append(l.starts, start{name, mixtures.List(steps+1, func(n int) segment.Rung {
			_, rung, err := decoder.HybridEM(ctx, seq, float64(n)/steps, path)
			measure.Check(err)
			return rung
		})})
	}
	for k := range model.States {
		from(fmt.Sprint("constant ", k+1), slices.Repeat([]uint8{uint8(k)}, length))
	}
	for i, c := range model.Components {
		c.Weight = 1
		alone := measure.Must(segment.Compile(&segment.Model{States: model.States, Components: []segment.Component{c}}))
		from(fmt.Sprint("Viterbi ", i+1), measure.Must(decode(alone, segment.Options{Steps: 1}, seq).Path(ctx, 1)))
	}
	l.starts = append(l.starts, start{"continuation", decode(mixture, segment.Options{Method: segment.Continuation, Steps: steps}, seq).Rungs})
	l.full = decode(mixture, segment.Options{Steps: steps}, seq).Rungs
	l.optimum = mixtures.List(steps+1, func(n int) segment.Rung {
		result := decode(mixture, segment.Options{Steps: 1, Alpha: float64(n) / steps, Prove: true}, seq)
		return result.Rungs[result.Chosen]
	})
	l.print()
	return l
}

func (l ladders) print() {
	proven := 0
	for _, rung := range l.optimum {
		if rung.Optimal {
			proven++
		}
	}
	fmt.Printf("Mixture %s (the optimum is proven at %d of %d rungs)\n\n", l.mixture, proven, steps+1)
	fmt.Print("| start | rungs at the optimum | worst shortfall | most EM steps |\n|---|--:|--:|--:|\n")
	for _, s := range append(slices.Clone(l.starts), start{"`full`", l.full}) {
		reached, worst, most := 0, 0.0, 0
		for n, rung := range s.rungs {
			shortfall := l.optimum[n].Objective - rung.Objective
			if worst, most = max(worst, shortfall), max(most, rung.Iterations); shortfall <= segment.Tolerance(rung.Objective) {
				reached++
			}
		}
		fmt.Printf("| %s | %d | %.2f | %d |\n", s.name, reached, worst, most)
	}
	fmt.Println()
}
