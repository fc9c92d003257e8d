package segment

import (
	"math"
	"slices"
)

// ladder is the decoder's workspace for the rungs.
type ladder struct {
	rungs []rung
	// standard is the rung of Options.Alpha, and keep those of Options.Keep.
	standard int
	keep     []int
	// The lanes of the passes in hand, in order; those passes; and the ones worth scoring.
	tasks         []task
	round, scored []*pass
}

// rung is the search at one α.
type rung struct {
	alpha      float64
	best       *path
	objective  float64
	bar        float64 // what another objective must exceed to improve on it
	iterations int

	// The rest serves Full.
	upper  float64
	bounds []float64 // G_i or more, by component
	own    []*path   // the path that reaches G_i, where it was traced
	starts []*path   // for EM; it has been run from the first iterated of them
	seen   int       // how many of the paths found have been offered
	// iterated counts the starts that are dealt with.
	iterated int
	searched bool // by prove
}

// task is what a lane is for.
type task struct {
	rung      *rung
	component int   // in a pure lane
	start     *path // in an EM step
}

func (l *ladder) setRungs(o Options) {
	alphas := o.ladder()
	for _, alpha := range alphas {
		l.rungs = append(l.rungs, rung{alpha: alpha})
	}
	l.standard = slices.Index(alphas, o.alpha())
	for _, alpha := range o.Keep {
		l.keep = append(l.keep, slices.Index(alphas, alpha))
	}
}

func (r *rung) reset() { r.best, r.objective, r.bar, r.iterations = nil, math.Inf(-1), math.Inf(-1), 0 }

// Tolerance is the largest gap that counts as rounding, for a given objective.
func Tolerance(objective float64) float64 { return 1e-9 + 1e-12*math.Abs(objective) }

// improves reports whether one objective is above another by more than rounding.
func improves(objective, on float64) bool { return objective > bar(on) }

func bar(objective float64) float64 {
	if objective < -math.MaxFloat64 {
		return objective
	}
	return objective + Tolerance(objective)
}

// offer makes p the rung's path if it is the first or a better one.
func (r *rung) offer(p *path) bool {
	objective := p.objective(r.alpha)
	if objective <= r.bar && r.best != nil {
		return false
	}
	r.best, r.objective, r.bar = p, objective, bar(objective)
	return true
}

// closed reports whether the rung's path is proven optimal.
func (r *rung) closed() bool { return r.upper <= r.bar }

// choose returns the rung of the state column. For AutoAlpha it scales expected
// accuracy and V each to [0,1] over the possible paths, and takes the rung where
// they are closest; of several, the one nearest the fallback.
func (d *Decoder) choose() int {
	if !d.options.AutoAlpha {
		return d.standard
	}
	low, high := [2]float64{math.Inf(1), math.Inf(1)}, [2]float64{math.Inf(-1), math.Inf(-1)}
	for _, r := range d.rungs {
		if !math.IsInf(r.best.logPath, -1) {
			for n, x := range [2]float64{r.best.expected, r.best.logPath} {
				low[n], high[n] = min(low[n], x), max(high[n], x)
			}
		}
	}
	if !improves(high[0], low[0]) || !improves(high[1], low[1]) {
		return d.standard
	}
	chosen, least := d.standard, math.Inf(1)
	for n, r := range d.rungs {
		distance := math.Abs((r.best.expected-low[0])/(high[0]-low[0]) - (r.best.logPath-low[1])/(high[1]-low[1]))
		nearer := math.Abs(r.alpha-fallbackAlpha) < math.Abs(d.rungs[chosen].alpha-fallbackAlpha)
		if distance < least || distance == least && nearer {
			chosen, least = n, distance
		}
	}
	return chosen
}
