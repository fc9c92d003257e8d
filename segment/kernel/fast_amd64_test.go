//go:build !purego

package kernel

import (
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"testing"
)

// trial runs kernels on random input and returns everything that they produce.
type trial func(r *rand.Rand, rows, n int) []float64

const sentinel = 12345.678

// random returns misaligned planes of values from draw, with NaN in the padding
// and a sentinel past it.
func random(r *rand.Rand, rows, n int, draw func() float64) Planes {
	stride := Padded(n) + 3
	p := Planes{Data: make([]float64, rows*stride+Lanes)[r.IntN(Lanes):][:rows*stride], Stride: stride}
	for i := range p.Data {
		switch t := i % stride; {
		case t < n:
			p.Data[i] = draw()
		case t < Padded(n):
			p.Data[i] = math.NaN()
		default:
			p.Data[i] = sentinel
		}
	}
	return p
}

// contents lists the values of p and the sentinels that follow each row.
func contents(p Planes, n int) (values []float64) {
	for k := range p.Rows() {
		values = append(append(values, p.Row(k, n)...), p.Data[k*p.Stride+Padded(n):(k+1)*p.Stride]...)
	}
	return values
}

func flatten[T Vec | Quad](vectors []T) (values []float64) {
	for _, v := range vectors {
		for i := range len(v) {
			values = append(values, v[i])
		}
	}
	return values
}

// logarithms draws log-probabilities with ties, outliers and zeros among them.
func logarithms(r *rand.Rand) func() float64 {
	return func() float64 {
		return [...]float64{Floor, -1, -2, -800 * r.Float64(), -r.ExpFloat64(), -9 * r.ExpFloat64(), -r.Float64(), 0}[r.IntN(8)]
	}
}

func probabilities(r *rand.Rand) func() float64 {
	return func() float64 { return [...]float64{0, 1, r.Float64(), math.Exp(-30 * r.Float64())}[r.IntN(4)] }
}

func positive(r *rand.Rand) func() float64 { return func() float64 { return 0.01 + r.Float64() } }

func rowTrial(f func(dst, a, b []float64)) trial {
	return func(r *rand.Rand, _, n int) []float64 {
		p := random(r, 3, n, func() float64 { return 30 * r.NormFloat64() })
		f(p.Row(0, n), p.Row(1, n), p.Row(2, n))
		return contents(p, n)
	}
}

func chainTrial(logs bool) trial {
	return func(r *rand.Rand, k, n int) (values []float64) {
		draw, chains, width := probabilities(r), make([]Chain, 1+r.IntN(3)), Width(k)
		for i := range chains {
			matrix := random(r, k, k, draw)
			c := Chain{Matrix: NewMatrix(k, func(from, to int) float64 { return matrix.Row(from, k)[to] }), Backward: r.IntN(2) == 0}
			c.Emission, c.Rows = random(r, k, n, draw), random(r, 1, (n+1)*width, positive(r)).Data
			if logs {
				c.Emission = random(r, k, n, logarithms(r))
				AdvanceLogs(&c, n)
			}
			chains[i] = c
		}
		if !logs {
			Advance(chains, n)
		}
		for _, c := range chains {
			for t := range n + 1 {
				values = append(values, c.Rows[t*width:][:k]...)
			}
			values = append(values, c.LogScale, c.Least, c.Rows[len(c.Rows)-3])
		}
		return values
	}
}

func viterbiTrial(r *rand.Rand, k, n int) []float64 {
	width, terms := PairWidth(k), make([]Term, 1+r.IntN(3))
	draw := logarithms(r)
	if r.IntN(2) == 0 { // without zeros, states are pruned
		draw = func() float64 { return -float64(r.IntN(12)) }
	}
	for i := range terms {
		terms[i].States = random(r, k, n, draw)
		terms[i].Transitions = NewTransitions(k, func(_, _ int) float64 { return math.Exp(draw()) })
		for l := range Lanes {
			terms[i].Weight[l] = float64(r.IntN(4)) / 3
		}
	}
	tr, ahead, here := NewTrellis(k), make([]Vec, width), make([]Vec, k)
	choices, path := make([]Word, n*width), make([]Word, n)
	tr.Mix(terms)
	tr.Viterbi(terms, n, ahead, here, choices)
	tr.Trace(path, Best(&ahead[0], here), choices)

	planes := [4]Planes{terms[0].States, random(r, k, n, draw), random(r, k, n, draw), random(r, k, n, draw)}
	states, transitions := make([]Quad, len(planes[0].Data)), make([]Quad, k*width)
	for i := range transitions {
		transitions[i] = Quad{draw(), draw(), draw(), draw()}
	}
	var totals Totals
	Interleave(states, &planes, n)
	Tally(&totals, 1+r.IntN(Lanes), Word{uint8(k - 1)}, path, states, planes[0].Stride, transitions, k)

	values := append(flatten(append(ahead[:k], here...)), flatten(append(totals.States[:], totals.Transitions[:]...))...)
	for _, word := range path {
		for _, state := range word {
			values = append(values, float64(state))
		}
	}
	return values
}

var trials = map[string]trial{
	"Exp":       rowTrial(func(dst, a, _ []float64) { Exp(dst, a) }),
	"Log":       rowTrial(func(dst, a, _ []float64) { Log(dst, a) }),
	"LogAdd":    rowTrial(func(dst, a, _ []float64) { LogAdd(dst, a) }),
	"AddScaled": rowTrial(func(dst, a, b []float64) { AddScaled(dst, b[0], a) }),
	"Shift":     rowTrial(func(dst, a, b []float64) { Shift(dst, a, b[0]) }),
	"Mul":       rowTrial(Mul),
	"Div":       rowTrial(Div),
	"Dot":       rowTrial(func(dst, a, b []float64) { dst[0] = Dot(a, b) }),
	"Sum":       rowTrial(func(dst, a, _ []float64) { dst[0] = Sum(a) }),
	"Planes": func(r *rand.Rand, rows, n int) []float64 {
		p, q, top := random(r, rows, n, logarithms(r)), random(r, rows, n, r.Float64), random(r, 1, n, r.Float64)
		least := Relative(p, top.Row(0, n))
		values := append(contents(p, n), contents(top, n)...)
		ExpPlanes(p, p, n, -400)
		Normalize(q, p, q, n, 0.3)
		LogPlanes(p, q, n, Floor)
		best := make([]uint8, n, Padded(n))
		values = append(values, least, ArgMax(best, p))
		for _, state := range best {
			values = append(values, float64(state))
		}
		return append(append(values, contents(p, n)...), contents(q, n)...)
	},
	"SumSquares": func(r *rand.Rand, rows, n int) []float64 {
		x, dst, form := random(r, rows, n, r.NormFloat64), random(r, 1, n, r.Float64), Form{Base: 3, Scale: -0.5}
		for range r.IntN(5) {
			first := r.IntN(rows)
			form.AddSquare(first, r.NormFloat64(), random(r, 1, rows, r.NormFloat64).Data[:1+r.IntN(rows-first)]...)
		}
		SumSquares(dst.Row(0, n), x, &form)
		return contents(dst, n)
	},
	"Lookup": func(r *rand.Rand, rows, n int) []float64 {
		dst, codes := random(r, rows, n, r.Float64), make([]uint16, n)
		for t := range codes {
			codes[t] = uint16(r.IntN(SmallTable))
		}
		Lookup(dst, codes, random(r, 1, rows*SmallTable, r.Float64).Data, SmallTable)
		return contents(dst, n)
	},
	"Transpose": func(r *rand.Rand, rows, n int) []float64 {
		dst, width := random(r, (rows+3)&^3, n, r.Float64), Width(rows)
		a, b := random(r, 1, (n+3)*width, r.Float64).Data, random(r, 1, (n+3)*width, r.Float64).Data
		if r.IntN(2) == 0 {
			b = nil
		}
		Transpose(dst, a, b, width, n)
		return contents(dst, n)
	},
	"Advance":     chainTrial(false),
	"AdvanceLogs": chainTrial(true),
	"Viterbi":     viterbiTrial,
}

// agree checks that each level that this processor has gives the plain kernels' bits.
func agree(t *testing.T, seed uint64, rows, n int) {
	hasVector, hasWide := vector, wide
	if !hasVector {
		t.Skip("this processor has no AVX2")
	}
	defer func() { vector, wide = hasVector, hasWide }()
	for name, run := range trials {
		vector, wide = false, false
		want := run(rand.New(rand.NewPCG(seed, 0)), rows, n)
		for _, level := range []bool{false, hasWide} {
			vector, wide = true, level
			for i, got := range run(rand.New(rand.NewPCG(seed, 0)), rows, n) {
				if got != want[i] {
					t.Fatalf("%s on %s, seed %d, %d rows of %d: value %d is %v, want %v", name, Level(), seed, rows, n, i, got, want[i])
				}
			}
		}
	}
}

func TestVectorKernelsGiveThePlainBits(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for seed := range uint64(300) {
		agree(t, seed, 1+int(seed)%[...]int{9, 9, 41, 71}[seed%4], 1+r.IntN(100))
	}
	agree(t, 0, 256, 5)
}

func FuzzVectorKernels(f *testing.F) {
	f.Add(uint64(1), uint8(4), uint8(32))
	f.Fuzz(func(t *testing.T, seed uint64, rows, n uint8) { agree(t, seed, 1+int(rows)%70, 1+int(n)) })
}

// The generator would hand out registers that only AVX-512 has if an AVX2 body ran short.
func TestAVX2BodiesKeepToSixteenRegisters(t *testing.T) {
	assembly, err := os.ReadFile("vector_amd64.s")
	if err != nil {
		t.Fatal(err)
	}
	if found := regexp.MustCompile(`.*\b[XY](1[6-9]|[23]\d)\b.*`).Find(assembly); found != nil {
		t.Errorf("found %s", found)
	}
}
