package edf

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/dsp/fourier"
)

// A transform returns the first n/2+1 Fourier coefficients of n samples, valid until its next call.
// Only their magnitudes are defined.
type transform func(samples []float64) []complex128

// newTransform returns a transform whose time is about n log n for every n. gonum's FFT alone takes n times
// the largest prime factor of n, and segments do have such lengths: 2.56 s at 1,024 Hz is the prime 2,621.
func newTransform(n int) transform {
	if smooth(n) {
		fft, coefficients := fourier.NewFFT(n), make([]complex128, n/2+1)
		return func(samples []float64) []complex128 { return fft.Coefficients(coefficients, samples) }
	}
	// Bluestein's identity, 2jk = j² + k² - (k-j)², makes the transform a convolution of any greater length.
	size := 4
	for size < n+n/2 {
		size *= 4
	}
	chirp, filter, work := make([]complex128, n), make([]complex128, size), make([]complex128, size)
	for j := range chirp {
		chirp[j] = cmplx.Rect(1, -math.Pi*float64(j*j%(2*n))/float64(n))
	}
	for lag := 1 - n; lag <= n/2; lag++ {
		filter[(lag+size)%size] = cmplx.Conj(chirp[max(lag, -lag)]) / complex(float64(size), 0)
	}
	fourier.CoefficientsRadix4(filter)
	return func(samples []float64) []complex128 {
		for j, x := range samples {
			work[j] = complex(x, 0) * chirp[j]
		}
		clear(work[n:])
		for k, c := range fourier.CoefficientsRadix4(work) {
			work[k] = c * filter[k]
		}
		return fourier.SequenceRadix4(work)[:n/2+1]
	}
}

// smooth reports whether n has no prime factor above 100, from where the convolution is faster.
func smooth(n int) bool {
	for factor := 2; factor <= 100; factor++ {
		for n%factor == 0 {
			n /= factor
		}
	}
	return n == 1
}
