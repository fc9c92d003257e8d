package kernel

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

const benchmarkSteps = 512

func bySize(b *testing.B, setUp func(k int, scores Planes) func()) {
	for _, k := range []int{2, 4, 5, 8, 12, 25, 64} {
		b.Run(fmt.Sprint(k), func(b *testing.B) {
			r, scores := rand.New(rand.NewPCG(1, 2)), NewPlanes(k, benchmarkSteps)
			for i := range scores.Data {
				scores.Data[i] = -20 * r.Float64()
			}
			run := setUp(k, scores)
			for b.Loop() {
				run()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*benchmarkSteps), "ns/step")
		})
	}
}

func sticky(k int) func(from, to int) float64 {
	return func(from, to int) float64 {
		if from == to {
			return 0.9 + 0.1/float64(k)
		}
		return 0.1 / float64(k)
	}
}

func BenchmarkAdvance(b *testing.B) {
	for _, count := range []int{1, 2, 4} {
		b.Run(fmt.Sprint(count, "chains"), func(b *testing.B) {
			bySize(b, func(k int, scores Planes) func() {
				ExpPlanes(scores, scores, benchmarkSteps, expLow)
				chains := make([]Chain, count)
				for i := range chains {
					chains[i] = Chain{Matrix: NewMatrix(k, sticky(k)), Emission: scores, Rows: Aligned[float64]((benchmarkSteps + 1) * Width(k))}
					chains[i].Rows[0] = 1
				}
				return func() { Advance(chains, benchmarkSteps) }
			})
		})
	}
}

func BenchmarkViterbi(b *testing.B) {
	bySize(b, func(k int, scores Planes) func() {
		weight := Vec{1, 1, 1, 1, 1, 1, 1, 1}
		terms := []Term{{Weight: weight, States: scores}, {weight, scores, NewTransitions(k, sticky(k))}}
		tr, ahead, here, choices := NewTrellis(k), Aligned[Vec](PairWidth(k)), Aligned[Vec](k), Aligned[Word](benchmarkSteps*PairWidth(k))
		tr.Mix(terms)
		return func() { tr.Viterbi(terms, benchmarkSteps, ahead, here, choices) }
	})
}
