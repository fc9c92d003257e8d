package learn

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mixseg/mixseg/segment/emission"
)

const (
	// cellsPerCluster is the fewest cells worth clustering; with fewer, they are cut narrower.
	cellsPerCluster = 8
	// mostPoints is the most cells that k-means looks at.
	mostPoints = 2048
	// symbolBins is the most symbols that features tell apart.
	symbolBins = 32
	// tame is the distance from the median, in standard deviations, past which a
	// value counts by its logarithm, so that artefacts claim no cluster.
	tame = 3
	// jitter breaks ties between cells that are alike.
	jitter = 1e-3
)

// view shows a sample to k-means, whatever the family: numbers on a common scale, and symbols by their shares.
type view struct {
	inputs    []emission.Input
	sequences []Sequence
}

// cell is steps [from, to) of a sequence, which have one label.
type cell struct {
	sequence, from, to int
	wide               bool // cells of its kind have several steps
}

func newView(inputs []emission.Input, sequences []Sequence) *view {
	v := &view{inputs: inputs}
	for _, seq := range sequences {
		v.sequences = append(v.sequences, Sequence{}.join(seq))
	}
	for j := range inputs {
		centre, scale := v.locate(j)
		for _, seq := range v.sequences {
			for t, x := range seq.Columns[j].Numbers {
				z := (x - centre) / scale
				if math.IsNaN(z) {
					z = 0
				} else if math.Abs(z) > tame {
					z = math.Copysign(tame+math.Log(1+math.Abs(z)-tame), z)
				}
				seq.Columns[j].Numbers[t] = z
			}
		}
	}
	return v
}

// locate returns a column's median, and a positive scale that a few outliers do not move.
func (v *view) locate(column int) (centre, scale float64) {
	var values []float64
	for _, seq := range v.sequences {
		for t := 0; t < len(seq.Columns[column].Numbers); t += 7 {
			values = append(values, seq.Columns[column].Numbers[t])
		}
	}
	if values = slices.DeleteFunc(values, math.IsNaN); len(values) == 0 {
		return 0, 1
	}
	slices.Sort(values)
	trimmed := len(values) / 100
	if scale = stat.PopStdDev(values[trimmed:len(values)-trimmed], nil); !(scale > 0) {
		scale = 1
	}
	return values[len(values)/2], scale
}

// cells cuts the runs of a label into cells of at most the given width.
func (v *view) cells(label uint16, width int) (cells []cell) {
	for i, seq := range v.sequences {
		for from := 0; from < seq.Length; {
			to := from
			for to < seq.Length && to-from < width && seq.label(to) == label {
				to++
			}
			if to > from {
				cells = append(cells, cell{i, from, to, width > 1})
			}
			from = max(to, from+1)
		}
	}
	return cells
}

// features appends a cell's to point. A column of numbers gives its mean and, in a wide
// cell, the logarithms of how far it strays from that and from the step before.
func (v *view) features(point []float64, c cell, rng *rand.Rand) []float64 {
	n := float64(c.to - c.from)
	for j, column := range v.sequences[c.sequence].Columns {
		if alphabet := v.inputs[j].Alphabet; alphabet != nil {
			start, bins := len(point), min(len(alphabet.Symbols()), symbolBins)
			point = append(point, make([]float64, bins)...)
			for _, code := range column.Symbols[c.from:c.to] {
				if code < alphabet.Missing() {
					point[start+int(code)%bins] += 1 / n
				} else {
					floats.AddConst(1/n/float64(bins), point[start:])
				}
			}
			continue
		}
		values := column.Numbers[c.from:c.to]
		mean := floats.Sum(values) / n
		if point = append(point, mean); c.wide {
			const least = 1e-2
			stray, step := 0.0, floats.Distance(values[1:], values[:len(values)-1], 1)
			for _, z := range values {
				stray += math.Abs(z - mean)
			}
			point = append(point, math.Log(least+stray/n), math.Log(least+step/n))
		}
	}
	point[0] += jitter * rng.Float64()
	return point
}
