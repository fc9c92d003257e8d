package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// A stateRow sums up one state over the batch.
type stateRow struct {
	State         int
	Name          string
	Share         float64
	Total, Median string
	Segments      int64
	Dwell         *drawing
}

// lengths returns how to measure a number of rows, and the size of one row.
func (p *page) lengths() (measure, float64) {
	if row := cmp.Or(p.epoch, p.RowSeconds()); row > 0 {
		return seconds, row
	}
	// Otherwise only the drawn sequences tell, so they must be all there are, and agree.
	if int64(len(p.Panels)) == p.Aligned() && len(p.Panels) > 0 {
		if row := p.Panels[0].rowSeconds; row > 0 && !slices.ContainsFunc(p.Panels, func(q *panel) bool { return q.rowSeconds != row }) {
			return seconds, row
		}
	}
	if p.nucleotides() {
		return bases, 1
	}
	return plain, 1
}

func (p *page) nucleotides() bool {
	alphabet := p.Model.Mixture.Inputs()[0].Alphabet
	return alphabet != nil && alphabet.Nucleotide()
}

// InRows reports whether lengths are given in observations, for want of a unit.
func (p *page) InRows() bool {
	m, _ := p.lengths()
	return m[0].name == ""
}

func (p *page) describeStates() {
	var total int64
	longest := 2
	for k, name := range p.States {
		total += p.Status.States[name]
		for length := range p.Census.dwells[k] {
			longest = max(longest, length)
		}
	}
	if total == 0 {
		return
	}
	m, row := p.lengths()
	area, scale := box{20, 4, 340, 14}, span{0, math.Log(float64(longest))}
	x := func(rows float64) float64 { return area.x + area.width*scale.share(math.Log(rows)) }

	for _, k := range p.Palette.Order {
		n := p.Status.States[p.States[k]]
		r := stateRow{State: k, Name: p.States[k], Share: float64(n) / float64(total), Total: m.format(float64(n) * row), Median: "–"}
		var lengths, weights []float64
		for _, length := range slices.Sorted(maps.Keys(p.Census.dwells[k])) {
			n := p.Census.dwells[k][length]
			lengths, weights, r.Segments = append(lengths, float64(length)), append(weights, float64(n)), r.Segments+n
		}
		if r.Segments > 0 {
			q := func(share float64) float64 { return stat.Quantile(share, stat.Empirical, lengths, weights) }
			r.Median = m.format(q(0.5) * row)
			label := fmt.Sprintf("Shortest %s, quartiles %s to %s, longest %s", m.format(q(0)*row), m.format(q(0.25)*row), m.format(q(0.75)*row), m.format(q(1)*row))
			r.Dwell = &drawing{Width: area.right() + area.x, Height: 22, Label: label}
			r.Dwell.line("axis", x(q(0)), 11, x(q(1))-x(q(0)), 0)
			r.Dwell.rectangle(fmt.Sprint("fill s", k), box{x(q(0.25)) - 2, area.y, x(q(0.75)) - x(q(0.25)) + 4, area.height}, label)
			r.Dwell.line("median", x(q(0.5)), 1, 0, 20)
			p.DwellAxis = &drawing{Width: r.Dwell.Width, Height: 22, Label: "Scale of dwell times"}
		}
		p.StateRows = append(p.StateRows, r)
	}
	if p.DwellAxis == nil {
		return
	}
	p.DwellAxis.line("axis", area.x, 1, area.width, 0)
	previous := math.Inf(-1)
	for i, u := range m {
		for value := u.size; value <= float64(longest)*row && (i+1 == len(m) || value < m[i+1].size); value *= 10 {
			for _, tick := range []float64{value, 3 * value} {
				// A tick between two powers of ten needs room for the next one too.
				at, spacious := x(tick/row), tick == value || x(2)-x(1) > 36 && m.unit(tick).size == u.size
				if tick >= row && tick <= float64(longest)*row && at-previous > 48 && spacious {
					p.DwellAxis.tick(at, 1, number(tick/u.size)+" "+u.name)
					previous = at
				}
			}
		}
	}
}

// A componentRow says how many sequences a component is the likeliest for.
type componentRow struct {
	Name      string
	Sequences int64
	Weight    float64
}

// ComponentRows lists the components of a mixture, if the diagnostics say how the sequences divide among them.
func (p *page) ComponentRows() (rows []componentRow) {
	if names := p.Model.Mixture.Components(); len(names) > 1 && len(p.Census.components) > 0 {
		for i, name := range names {
			rows = append(rows, componentRow{name, p.Census.components[name], p.Model.Model.Components[i].Weight})
		}
	}
	return rows
}

// FitHistogram draws the log-likelihood per observation of every sequence.
func (c *census) FitHistogram() *drawing { return histogram(c.fits, "log-likelihood per observation") }

// ConfidenceHistogram draws the mean confidence of every sequence.
func (c *census) ConfidenceHistogram() *drawing { return histogram(c.confidences, "mean confidence") }

// histogram returns nil for so few values that a ranking lists them all. Its end bars take in the outliers.
func histogram(values []float64, what string) *drawing {
	if len(values) <= rankingSize {
		return nil
	}
	slices.Sort(values)
	s := span{values[len(values)/500], values[len(values)-1-len(values)/500]}.widened()
	counts := make([]int, min(max(len(values)/2, 16), 40))
	for _, x := range values {
		counts[min(int(s.share(x)*float64(len(counts))), len(counts)-1)]++
	}
	d, area := &drawing{Width: 330, Height: 76, Label: "Histogram of the sequences' " + what}, box{20, 4, 290, 50}
	width, most := area.width/float64(len(counts)), float64(slices.Max(counts))
	for i, n := range counts {
		if height := max(area.height*float64(n)/most, 1.5); n > 0 {
			d.rectangle("bar", box{area.x + width*float64(i), area.bottom() - height, width - 1, height}, count(n, "sequence"))
		}
	}
	d.axisBelow(area, s, 5)
	return d
}
