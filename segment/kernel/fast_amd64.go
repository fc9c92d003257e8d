//go:build !purego

package kernel

import (
	"math"
	"unsafe"

	"golang.org/x/sys/cpu"
)

//go:generate go run -C gen . -out ../vector_amd64.s -stubs ../vector_amd64.go -pkg kernel

// vector says that the assembly can run, and wide that it takes its AVX-512 branch.
var (
	vector = cpu.X86.HasAVX2 && cpu.X86.HasFMA
	wide   = vector && cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ
)

// Level names the kernels in use.
func Level() string {
	switch {
	case wide:
		return "AVX-512"
	case vector:
		return "AVX2"
	}
	return "plain"
}

// Each function below does its namesake's work and reports true, if it can.

func logAddFast(dst, src []float64) bool {
	if vector {
		logAddVector(dst, src)
	}
	return vector
}

func addScaledFast(dst []float64, a float64, src []float64) bool {
	if vector {
		addScaledVector(dst, src, a)
	}
	return vector
}

func shiftFast(dst []float64, a float64, src []float64) bool {
	if vector {
		shiftVector(dst, src, a)
	}
	return vector
}

func mulFast(dst, a, b []float64) bool {
	if vector {
		mulVector(dst, a, b)
	}
	return vector
}

func divFast(dst, a, b []float64) bool {
	if vector {
		divVector(dst, a, b)
	}
	return vector
}

func dotFast(sums *[Pad]float64, a, b []float64) bool {
	if vector {
		dotVector(a, b, &sums[0])
	}
	return vector
}

func sumFast(sums *[Pad]float64, a []float64) bool {
	if vector {
		sumVector(a, &sums[0])
	}
	return vector
}

func sumSquaresFast(dst []float64, x Planes, f *Form) bool {
	if vector {
		sumSquaresVector(dst, &x.Data[0], x.Stride, &f.squares[0].first, len(f.squares), &f.weights[0], f.Base, f.Scale)
	}
	return vector
}

// lookupFast returns the number of codes that it has dealt with.
func lookupFast(dst Planes, codes []uint16, table []float64) int {
	whole := len(codes) &^ (Lanes - 1)
	if !wide || whole == 0 {
		return 0
	}
	lookupVector(&dst.Data[0], dst.Stride, dst.Rows(), codes[:whole], &table[0])
	return whole
}

func expFast(dst, src Planes, rows, n int, low float64) bool {
	if vector {
		expVector(&dst.Data[0], dst.Stride, &src.Data[0], src.Stride, rows, n, low)
	}
	return vector
}

func logFast(dst, src Planes, rows, n int, zero float64) bool {
	if vector {
		logVector(&dst.Data[0], dst.Stride, &src.Data[0], src.Stride, rows, n, zero)
	}
	return vector
}

func relativeFast(p Planes, rows int, top []float64) (least float64, ok bool) {
	if vector {
		least = relativeVector(top, &p.Data[0], p.Stride, rows)
	}
	return least, vector
}

func normalizeFast(dst, a, b Planes, rows, n int, weight float64) bool {
	if vector {
		normalizeVector(dst.Data[:Padded(n)], &a.Data[0], &b.Data[0], dst.Stride, rows, weight)
	}
	return vector
}

func argMaxFast(dst []uint8, p Planes, rows int) (least float64, ok bool) {
	if vector {
		least = argMaxVector(dst, &p.Data[0], p.Stride, rows)
	}
	return least, vector
}

func transposeFast(dst Planes, a, b []float64, rows, width int) bool {
	if vector {
		transposeVector(&dst.Data[0], dst.Stride, rows, a, unsafe.SliceData(b), width)
	}
	return vector
}

func interleaveFast(dst []Quad, p *[4]Planes, rows, n int) bool {
	if vector {
		interleaveVector(&dst[0][0], &p[0].Data[0], &p[1].Data[0], &p[2].Data[0], &p[3].Data[0], p[0].Stride, rows, n)
	}
	return vector
}

func advanceFast(chains []Chain, n int) bool {
	if !vector || len(chains) == 0 {
		return vector
	}
	k, width, stride := chains[0].Matrix.states, chains[0].Matrix.width, chains[0].Emission.Stride
	inf := math.Inf(1)
	for i := range chains {
		c := &chains[i]
		if c.Matrix.states != k || c.Emission.Stride != stride {
			panic("kernel: chains differ in shape")
		}
		row, t, step := c.span(n)
		at := &c.cursor
		at.least, at.step, at.exponent = Vec{inf, inf, inf, inf, inf, inf, inf, inf}, step, -1023*n
		at.matrix, at.emission, at.row = &c.Matrix.values[0], &c.Emission.Data[t], &c.Rows[row*width]
	}
	// Chains are interleaved as far as registers, or the first-level cache, have room.
	advance, together := advanceFewVector, 4
	if k > unrolled {
		advance, together = advanceVector, max(1, 24<<10/(8*k*width))
	}
	for i := 0; i < len(chains); i += together {
		advance(&chains[i].cursor.least[0], min(together, len(chains)-i), int(unsafe.Sizeof(chains[0])), k, width, stride, n)
	}
	for i := range chains {
		c := &chains[i]
		c.LogScale, c.Least = float64(c.cursor.exponent)*math.Ln2, inf
		for _, x := range c.cursor.least[:min(k, Lanes)] {
			c.Least = lesser(x, c.Least)
		}
	}
	return true
}

func advanceLogsFast(c *Chain, terms *[256]float64, row, t, step, n int) bool {
	if m := c.Matrix; vector {
		c.LogScale = advanceLogsVector(&c.Rows[row*m.width], m.width, &c.Emission.Data[t], c.Emission.Stride,
			step, n, terms[:m.states], m.strips, &m.logs[0][0], &m.rows[0])
	}
	return vector
}

func mixFast(scores []Vec, weight *Vec, transitions []float64) bool {
	if vector {
		mixVector(&scores[0][0], &weight[0], transitions)
	}
	return vector
}

func viterbiFast(tr *Trellis, terms []Term, n int, ahead, here []Vec, choices []Word) bool {
	const size = int(unsafe.Sizeof(Term{}))
	first, stride := &terms[0].Weight[0], terms[0].States.Stride
	switch {
	case !vector:
	case tr.states <= unrolled:
		viterbiVector(first, len(terms), size, stride, n, tr.states, &tr.scores[0][0], &ahead[0][0], &here[0][0], &choices[0][0])
	default:
		var live [257]int
		prunedVector(first, len(terms), size, stride, n, tr.states, &tr.scores[0][0], &ahead[0][0], &here[0][0], &choices[0][0],
			tr.width, &tr.margins[0][0], &live[0])
	}
	return vector
}

func bestFast(top *Vec, states *Word, scores []Vec) bool {
	if vector {
		bestVector(&top[0], &states[0], &scores[0][0], len(scores))
	}
	return vector
}

func traceFast(path []Word, before *Word, choices []Word, width int) bool {
	if vector {
		traceVector(&path[0][0], len(path), &before[0], &choices[0][0], width)
	}
	return vector
}

func tallyFast(totals *Totals, lanes int, before *Word, path []Word, states []Quad, stride int, transitions []Quad, width int) bool {
	for l := 0; vector && l < lanes; {
		count := 1
		if lanes-l >= 4 {
			count = 4
		}
		tallyVector(&totals.States[l][0], &totals.Transitions[l][0], count, &before[l], &path[0][l], len(path),
			&states[0][0], stride, &transitions[0][0], width)
		l += count
	}
	return vector
}
