package main

import (
	"fmt"

	"gonum.org/v1/gonum/stat"

	"github.com/mixseg/mixseg/bench/internal/measure"
	"github.com/mixseg/mixseg/bench/internal/mixtures"
	"github.com/mixseg/mixseg/codec/modelfile"
	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/emission"
)

var kinds = []struct {
	name string
	mixtures.Shape
}{
	{"2 distinct", mixtures.Shape{Components: 2, States: 5, Symbols: "ABCDEFG", Stay: 0.5}},
	{"4 close, with zeros", mixtures.Shape{Components: 4, States: 5, Symbols: "ABCDEFG", Stay: 0.5, Alike: 0.8, Zeros: 0.1}},
}

// eachTrial draws a mixture and one sequence from it, for each trial.
func eachTrial(shape mixtures.Shape, length, trials int, run func(*segment.Mixture, emission.Sequence, []uint8)) {
	for seed := range uint64(trials) {
		mixture := measure.Must(segment.Compile(shape.Model(seed)))
		seq, truth, err := mixtures.Draw(mixture, seed, uint64(length), length)
		measure.Check(err)
		run(mixture, seq, truth)
	}
}

// compareMethods holds each method, at α = 0.5 on the default ladder, to the best path that --prove finds.
func compareMethods(trials int) {
	methods := []segment.Method{segment.BestComponent, segment.Continuation, segment.Full}
	fmt.Print("Missed the optimum / worst shortfall in nats / accuracy, at α = 0.5\n\n",
		"| components | length | `best-component` | `continuation` | `full` | optimum proven |\n|---|--:|--:|--:|--:|--:|\n")
	share := 100 / float64(trials)
	for _, kind := range kinds {
		for _, length := range []int{25, 200, 1000} {
			var missed, worst, right [3]float64
			proven := 0.0
			eachTrial(kind.Shape, length, trials, func(mixture *segment.Mixture, seq emission.Sequence, truth []uint8) {
				best := decode(mixture, segment.Options{Alpha: 0.5, Prove: true}, seq)
				optimum := best.Rungs[best.Chosen]
				if optimum.Optimal {
					proven += share
				}
				for m, method := range methods {
					result := decode(mixture, segment.Options{Alpha: 0.5, Method: method}, seq)
					shortfall := optimum.Objective - result.Rungs[result.Chosen].Objective
					if shortfall > segment.Tolerance(optimum.Objective) {
						missed[m] += share
					}
					worst[m], right[m] = max(worst[m], shortfall), right[m]+share*accuracy(result, result.Chosen, truth)
				}
			})
			fmt.Printf("| %s | %d |", kind.name, length)
			for m := range methods {
				fmt.Printf(" %.1f%% / %.2f / %.1f%% |", missed[m], worst[m], right[m])
			}
			fmt.Printf(" %.1f%% |\n", proven)
		}
	}
	fmt.Println()
}

// compareAlphas shows what each end of the ladder gives up.
func compareAlphas(trials int) {
	fmt.Print("Accuracy / segments for each true one / impossible paths, at length 200\n\n",
		"| components | α = 0 | α = 0.25 | α = 0.5 | α = 1 |\n|---|--:|--:|--:|--:|\n")
	for _, kind := range kinds {
		var right, segments, ruledOut [4]float64
		trueSegments := 0.0
		eachTrial(kind.Shape, 200, trials, func(mixture *segment.Mixture, seq emission.Sequence, truth []uint8) {
			trueSegments += float64(measure.Must(measure.Must(mixture.NewDecoder(segment.Options{})).Score(ctx, seq, truth)).Segments)
			result := decode(mixture, segment.Options{}, seq)
			for a, n := range [4]int{0, 2, 4, 8} {
				right[a], segments[a] = right[a]+accuracy(result, n, truth), segments[a]+float64(result.Rungs[n].Segments)
				if impossible(result.Rungs[n]) {
					ruledOut[a]++
				}
			}
		})
		fmt.Printf("| %s |", kind.name)
		for a := range right {
			fmt.Printf(" %.1f%% / %.2f / %.0f%% |", 100*right[a]/float64(trials), segments[a]/trueSegments, 100*ruledOut[a]/float64(trials))
		}
		fmt.Println()
	}
	fmt.Println()
}

// lieDetector measures the example's error rate over 100 runs of 10,000 steps.
func lieDetector(file []byte) {
	mixture := measure.Must(segment.Compile(measure.Must(modelfile.Parse(file)).Model))
	var wrong [3][]float64
	for run := range uint64(100) {
		seq, truth, err := mixtures.Draw(mixture, 1, run, 10000)
		measure.Check(err)
		result := decode(mixture, segment.Options{Steps: 2}, seq)
		for n := range wrong {
			wrong[n] = append(wrong[n], 100*(1-accuracy(result, n, truth)))
		}
	}
	fmt.Print("Lie detector: mean error ± its standard error\n\n| α = 0 | α = 0.5 | α = 1 |\n|--:|--:|--:|\n|")
	for _, rates := range wrong {
		mean, spread := stat.MeanStdDev(rates, nil)
		fmt.Printf(" %.1f%% ± %.1f |", mean, stat.StdErr(spread, float64(len(rates))))
	}
	fmt.Println()
}
