package learn

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mixseg/mixseg/segment/emission"
)

// lloydSteps is enough for a start that EM will carry on from.
const lloydSteps = 10

// kMeans returns the centres of k clusters, by Lloyd's steps from a k-means++ start.
func kMeans(points [][]float64, k int, rng *rand.Rand) [][]float64 {
	centres := [][]float64{slices.Clone(points[rng.IntN(len(points))])}
	far := slices.Repeat([]float64{math.Inf(1)}, len(points))
	for len(centres) < k {
		for i, point := range points {
			_, distance := nearest(centres[len(centres)-1:], point)
			far[i] = min(far[i], distance)
		}
		centres = append(centres, slices.Clone(points[drawBy(far, rng)]))
	}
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
