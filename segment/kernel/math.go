package kernel

import (
	"math"
	"runtime"

	"golang.org/x/sys/cpu"
)

// Floor stands for the logarithm of zero inside the recursions. Unlike -Inf it
// gives 0 when multiplied by 0, and 2³² of them still add up to a finite number.
const Floor = -1e290

// IsZero reports whether a sum of logarithms took in a Floor.
func IsZero(logarithm float64) bool { return logarithm < Floor/1e10 }

const (
	// expLow is where exp would leave the normal numbers; below it, it gives 0.
	expLow  = -708
	expHigh = 709
	// rounder, added to a small number, leaves it as an integer in the low bits.
	rounder = 0x1.8p52
	ln2Hi   = 0x1.62e42feep-1 // short enough that k·ln2Hi is exact
	ln2Lo   = math.Ln2 - ln2Hi
	// sqrtHalfBits is √½, where log cuts the mantissa's range.
	sqrtHalfBits = 0x3fe6a09e667f3bcd
	oneBits      = 0x3ff << 52
	exponentBits = 0x7ff << 52
	smallest     = 0x1p-1022
)

// expSeries is Taylor's series of exp, highest power first. On |r| ≤ ½ ln 2 its
// error is under 2⁻⁵⁷.
var expSeries = [...]float64{
	1. / 6227020800, 1. / 479001600, 1. / 39916800, 1. / 3628800, 1. / 362880, 1. / 40320, 1. / 5040,
	1. / 720, 1. / 120, 1. / 24, 1. / 6, 1. / 2, 1, 1,
}

// logSeries is the series in s² of ln((1+s)/(1-s))/s, highest power first.
var logSeries = [...]float64{2. / 19, 2. / 17, 2. / 15, 2. / 13, 2. / 11, 2. / 9, 2. / 7, 2. / 5, 2. / 3, 2}

// exp returns eˣ to within an ulp or two, and 0 for x < low.
func exp(x, low float64) float64 {
	if !(x >= low) {
		return 0
	}
	x = lesser(x, expHigh)
	shifted := fma(x, math.Log2E, rounder)
	k := shifted - rounder
	r := fma(k, -ln2Lo, fma(k, -ln2Hi, x))
	c := &expSeries
	p := fma(fma(fma(fma(c[0], r, c[1]), r, c[2]), r, c[3]), r, c[4])
	p = fma(fma(fma(fma(p, r, c[5]), r, c[6]), r, c[7]), r, c[8])
	p = fma(fma(fma(fma(fma(p, r, c[9]), r, c[10]), r, c[11]), r, c[12]), r, c[13])
	return math.Float64frombits(math.Float64bits(p) + math.Float64bits(shifted)<<52)
}

// log returns ln x to within a few ulps, and zero for x below the normal numbers.
func log(x, zero float64) float64 {
	if !(x >= smallest) {
		return zero
	}
	biased := (math.Float64bits(x) + (oneBits - sqrtHalfBits)) >> 52
	m := math.Float64frombits(math.Float64bits(x) + oneBits - biased<<52)
	k := float64(int64(biased) - 1023)
	s := (m - 1) / (m + 1)
	z := s * s
	p := logSeries[0]
	for _, c := range logSeries[1:] {
		p = fma(p, z, c)
	}
	return fma(k, math.Ln2, float64(s*p))
}

// fma returns a·b+c with one rounding, as the vector kernels do; or with two on
// an x86 that would have to emulate that at ten times the cost.
func fma(a, b, c float64) float64 {
	if runtime.GOARCH == "amd64" && !cpu.X86.HasFMA {
		return a*b + c
	}
	return math.FMA(a, b, c)
}

// greater and lesser are max and min as the vector instructions define them:
// where the two do not compare, the second wins.
func greater(a, b float64) float64 {
	if a > b {
		return a
	}
	return b
}

func lesser(a, b float64) float64 {
	if a < b {
		return a
	}
	return b
}
