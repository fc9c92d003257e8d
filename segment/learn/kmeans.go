package learn

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mixseg/mixseg/segment/emission"
)

const (
	// lloydSteps is enough for a start that EM will carry on from.
	lloydSteps = 10
	// seedTries is how many points are drawn for each seed, of which the best is kept.
	seedTries = 4
)

// seeds picks k points that lie apart, by greedy k-means++.
func seeds(points [][]float64, k int, rng *rand.Rand) (centres [][]float64) {
	var far []float64 // from each point to its nearest centre, squared
	for len(centres) < k {
		var best, bestFar []float64
		for range seedTries {
			seed, next := points[rng.IntN(len(points))], make([]float64, len(points))
			if far != nil {
				seed = points[drawBy(far, rng)]
			}
			for i, point := range points {
				if _, next[i] = nearest([][]float64{seed}, point); far != nil {
					next[i] = min(next[i], far[i])
				}
			}
			if best == nil || far != nil && floats.Sum(next) < floats.Sum(bestFar) {
				best, bestFar = seed, next
			}
		}
		centres, far = append(centres, slices.Clone(best)), bestFar
	}
	return centres
}

// kMeans returns the centres of k clusters.
func kMeans(points [][]float64, k int, rng *rand.Rand) [][]float64 {
	centres := seeds(points, k, rng)
	for range lloydSteps {
		members := make([][][]float64, k)
		for _, point := range points {
			cluster, _ := nearest(centres, point)
			members[cluster] = append(members[cluster], point)
		}
		for cluster, own := range members {
			if len(own) > 0 {
				clear(centres[cluster])
			}
			for _, point := range own {
				floats.AddScaled(centres[cluster], 1/float64(len(own)), point)
			}
		}
	}
	return centres
}

// nearest returns the nearest centre, and the square of its distance.
func nearest(centres [][]float64, point []float64) (index int, least float64) {
	least = math.Inf(1)
	for i, centre := range centres {
		squares := 0.0
		for j, x := range centre[:len(point)] {
			squares += (x - point[j]) * (x - point[j])
		}
		if squares < least {
			index, least = i, squares
		}
	}
	return index, least
}

// drawBy draws an index in proportion to weights, or evenly if they are all 0.
func drawBy(weights []float64, rng *rand.Rand) int {
	if !(floats.Sum(weights) > 0) {
		return rng.IntN(len(weights))
	}
	return emission.Draw(rng, normalize(slices.Clone(weights)))
}
