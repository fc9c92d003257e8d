package segment

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// Method is a way to climb the ladder of α.
type Method string

const (
	// Full runs hybrid-EM at each rung from the path of the rung below and from
	// each component's best path, and bounds the optimum from above.
	Full Method = "full"
	// Continuation is the published method: hybrid-EM from the rung below alone.
	Continuation Method = "continuation"
	// BestComponent decodes with the likeliest component as if there were no other.
	BestComponent Method = "best-component"
)

// The limits on Options.
const (
	MaxSteps   = 10000
	MaxKeep    = 64
	MaxSamples = 1000
	// LeastAlpha is the least α above 0. Much below it, V is lost in the rounding of P.
	LeastAlpha = 1e-9
)

// DefaultCache is what Options.Cache is when it is 0.
const DefaultCache = 256 << 20

// Options says what a Decoder computes. The zero value decodes with Full on a
// ladder of 8 steps and chooses α = 0.
type Options struct {
	Method Method
	// Steps makes the ladder 0, 1/Steps, …, 1. Alpha and Keep are added to it.
	Steps int
	// Alpha is the rung of Chunk.State, unless AutoAlpha chooses for each sequence
	// the rung that balances expected accuracy against V.
	Alpha     float64
	AutoAlpha bool
	// Keep lists the rungs of Chunk.Kept.
	Keep []float64
	// Prove searches on, within a budget, until the chosen and the kept paths are
	// proven optimal. It needs Full.
	Prove bool
	// Posteriors and Samples ask for Chunk's fields of those names.
	Posteriors bool
	Samples    int
	// Cache is the most bytes kept to save computing blocks of time again.
	Cache int64
}

// Validate reports the first field that is wrong.
func (o Options) Validate() error {
	switch method := cmp.Or(o.Method, Full); {
	case method != Full && method != Continuation && method != BestComponent:
		return fmt.Errorf("method is %q, not %s, %s or %s", o.Method, Full, Continuation, BestComponent)
	case o.Prove && method != Full:
		return fmt.Errorf("prove needs the method %s, not %s", Full, method)
	case o.Steps < 0 || o.Steps > MaxSteps:
		return fmt.Errorf("steps is %d, not between 1 and %d", o.Steps, MaxSteps)
	case o.Samples < 0 || o.Samples > MaxSamples:
		return fmt.Errorf("samples is %d, not between 0 and %d", o.Samples, MaxSamples)
	case len(o.Keep) > MaxKeep:
		return fmt.Errorf("keep-alphas has %d values; the limit is %d", len(o.Keep), MaxKeep)
	case !validAlpha(o.Alpha):
		return fmt.Errorf("alpha is %v, neither 0 nor between %v and 1", o.Alpha, LeastAlpha)
	}
	for _, alpha := range o.Keep {
		if !validAlpha(alpha) {
			return fmt.Errorf("keep-alphas has %v, which is neither 0 nor between %v and 1", alpha, LeastAlpha)
		}
	}
	return nil
}

func validAlpha(alpha float64) bool { return alpha == 0 || alpha >= LeastAlpha && alpha <= 1 }

// fallbackAlpha is AutoAlpha's choice when the rungs give it nothing to choose by.
const fallbackAlpha = 0.5

// alpha is the α of the chosen rung, before AutoAlpha has its say.
func (o Options) alpha() float64 {
	if o.AutoAlpha {
		return fallbackAlpha
	}
	return o.Alpha
}

// ladder lists the rungs' α in rising order.
func (o Options) ladder() []float64 {
	steps := cmp.Or(o.Steps, 8)
	alphas := append([]float64{o.alpha()}, o.Keep...)
	for n := 0; n <= steps; n++ {
		alphas = append(alphas, float64(n)/float64(steps))
	}
	slices.Sort(alphas)
	alphas[0] = math.Abs(alphas[0]) // not −0
	return slices.Compact(alphas)
}

func (o Options) cache() int64 { return cmp.Or(o.Cache, DefaultCache) }
