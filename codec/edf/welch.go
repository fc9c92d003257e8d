package edf

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mixseg/mixseg/schemas"
)

// MaxSegment limits the samples in one segment of Welch's method.
const MaxSegment = 1 << 17

// A welch estimates band powers at one sample rate. Its spectrum is that of scipy.signal.welch with
// that function's defaults: a periodic Hann window, each segment's mean removed, a one-sided density.
type welch struct {
	fft     transform
	window  []float64
	hop     int
	scale   float64  // from a squared coefficient to a density
	bins    [][2]int // each band's range of coefficients, half-open
	segment []float64
	density []float64
}

func newWelch(recipe schemas.Recipe, rate float64) (*welch, error) {
	n := min(int(math.Round(recipe.Welch.SegmentSeconds*rate)), count(recipe.EpochSeconds*rate))
	if n < 2 || n > MaxSegment {
		return nil, fmt.Errorf("a Welch segment of %g s would have %d samples; it needs from 2 to %d",
			recipe.Welch.SegmentSeconds, n, MaxSegment)
	}
	w := &welch{
		fft: newTransform(n), window: make([]float64, n), hop: n - count(recipe.Welch.Overlap*float64(n)),
		segment: make([]float64, n), density: make([]float64, n/2+1),
	}
	for i := range w.window {
		w.window[i] = 0.5 - 0.5*math.Cos(2*math.Pi*float64(i)/float64(n))
	}
	w.scale = 1 / (rate * floats.Dot(w.window, w.window))
	step := rate / float64(n)
	for _, band := range recipe.Bands {
		if band.High > rate/2+1e-9 {
			return nil, fmt.Errorf("band %s ends at %g Hz, above half the sample rate; choose other channels or bands",
				band.Name, band.High)
		}
		bins := [2]int{int(math.Ceil(band.Low/step - 1e-6)), count(band.High/step) + 1}
		if bins[0] >= bins[1] {
			return nil, fmt.Errorf("band %s lies between two frequencies of the spectrum, which are %.3g Hz apart; "+
				"widen it or lengthen the Welch segment", band.Name, step)
		}
		w.bins = append(w.bins, bins)
	}
	return w, nil
}

// logPowers sets powers to log10 of each band's mean density in an epoch.
// They are NaN for an epoch that is flat or touches a gap.
func (w *welch) logPowers(epoch, powers []float64) {
	clear(w.density)
	n, segments := len(w.window), 0
	varies := slices.ContainsFunc(epoch, func(x float64) bool { return x != epoch[0] })
	if varies && !floats.HasNaN(epoch) {
		for ; len(epoch) >= n; epoch = epoch[w.hop:] {
			w.addPeriodogram(epoch[:n])
			segments++
		}
	}
	// Fold in the negative frequencies, which 0 Hz and the Nyquist frequency don't have.
	floats.Scale(2, w.density[1:(n+1)/2])
	for i, bins := range w.bins {
		powers[i] = math.NaN()
		if sum := floats.Sum(w.density[bins[0]:bins[1]]); sum > 0 {
			powers[i] = math.Log10(sum * w.scale / float64(segments*(bins[1]-bins[0])))
		}
	}
}

func (w *welch) addPeriodogram(samples []float64) {
	mean := floats.Sum(samples) / float64(len(samples))
	for i, x := range samples {
		w.segment[i] = (x - mean) * w.window[i]
	}
	for i, c := range w.fft(w.segment) {
		w.density[i] += real(c)*real(c) + imag(c)*imag(c)
	}
}
