package kernel

import "math"

// padded extends x over its padding, and panics if it has none.
func padded(x []float64, n int) []float64 { return x[:n][:Padded(n)] }

// asPlanes views x as one row.
func asPlanes(x []float64, n int) Planes { return Planes{Data: padded(x, n), Stride: Padded(n)} }

// Exp sets dst[t] = exp(src[t]). Results below the normal numbers become 0.
func Exp(dst, src []float64) {
	if n := len(dst); n > 0 {
		ExpPlanes(asPlanes(dst, n), asPlanes(src, n), n, expLow)
	}
}

// Log sets dst[t] = ln src[t], for finite src. It gives -Inf for zero and for
// anything else below the normal numbers.
func Log(dst, src []float64) {
	if n := len(dst); n > 0 {
		LogPlanes(asPlanes(dst, n), asPlanes(src, n), n, math.Inf(-1))
	}
}

// LogAdd sets dst[t] = ln(exp(dst[t]) + exp(src[t])), for finite values.
func LogAdd(dst, src []float64) {
	if n := len(dst); !logAddFast(padded(dst, n), padded(src, n)) {
		for t, a := range dst {
			high, low := greater(a, src[t]), lesser(a, src[t])
			dst[t] = high + log(1+exp(low-high, expLow), Floor)
		}
	}
}

// AddScaled adds a·src[t] to dst[t].
func AddScaled(dst []float64, a float64, src []float64) {
	if n := len(dst); !addScaledFast(padded(dst, n), a, padded(src, n)) {
		for t, x := range src[:n] {
			dst[t] = fma(a, x, dst[t])
		}
	}
}

// Shift sets dst[t] = src[t] + a.
func Shift(dst, src []float64, a float64) {
	if n := len(dst); !shiftFast(padded(dst, n), a, padded(src, n)) {
		for t, x := range src[:n] {
			dst[t] = x + a
		}
	}
}

// Mul sets dst[t] = a[t]·b[t].
func Mul(dst, a, b []float64) {
	if n := len(dst); !mulFast(padded(dst, n), padded(a, n), padded(b, n)) {
		for t := range dst {
			dst[t] = a[t] * b[t]
		}
	}
}

// Div sets dst[t] = a[t]/b[t].
func Div(dst, a, b []float64) {
	if n := len(dst); !divFast(padded(dst, n), padded(a, n), padded(b, n)) {
		for t := range dst {
			dst[t] = a[t] / b[t]
		}
	}
}

// Dot returns Σ a[t]·b[t]. It needs no padding.
func Dot(a, b []float64) float64 {
	whole := len(a) &^ (Pad - 1)
	var sums [Pad]float64
	if whole > 0 && !dotFast(&sums, a[:whole], b[:whole]) {
		for t, x := range a[:whole] {
			sums[t%Pad] = fma(x, b[t], sums[t%Pad])
		}
	}
	total := fold(&sums, whole)
	for t := whole; t < len(a); t++ {
		total += float64(a[t] * b[t])
	}
	return total
}

// Sum returns Σ a[t]. It needs no padding.
func Sum(a []float64) float64 {
	whole := len(a) &^ (Pad - 1)
	var sums [Pad]float64
	if whole > 0 && !sumFast(&sums, a[:whole]) {
		for t, x := range a[:whole] {
			sums[t%Pad] += x
		}
	}
	total := fold(&sums, whole)
	for _, x := range a[whole:] {
		total += x
	}
	return total
}

// fold adds up the partial sums of n values.
func fold(sums *[Pad]float64, n int) (total float64) {
	if n > 0 {
		for l := range Lanes {
			total += (sums[l] + sums[l+Lanes]) + (sums[l+2*Lanes] + sums[l+3*Lanes])
		}
	}
	return total
}
