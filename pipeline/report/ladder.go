package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/pipeline/batch"
	"github.com/mixseg/mixseg/pipeline/results"
	"github.com/mixseg/mixseg/schemas"
)

const maxRungs, maxDots = 128, 33

// A rung has the path term, the pointwise term and the number of segments at one α.
type rung struct {
	alpha  float64
	values [3]float64
}

var rungTitles = [3]string{"Path term, ln p(y | x)", "Pointwise term, Σ ln p(yₜ | x)", "Segments"}

func (p *page) drawLadders(ctx context.Context, only map[string][]string, panels map[results.Key]*panel) error {
	files := slices.DeleteFunc(p.Batch.Files(schemas.Diagnostics), func(f batch.File) bool { return only[f.Source] == nil })
	columns := []string{"sequence_id", "alpha", "log_path", "log_pointwise", "segments"}
	err := p.Census.scan(ctx, files, columns, func(source string, b *codec.Batch) error {
		var key results.Key
		var current *panel
		for v, row := b.Vectors, 0; row < b.Rows; row++ {
			if id := v[0].Text(row); row == 0 || id != key.ID {
				key = results.Key{Source: source, ID: id}
				current = panels[key]
			}
			if current != nil && !v[1].IsNull(row) {
				current.rungs = append(current.rungs, rung{v[1].Floats[row], [3]float64{v[2].Floats[row], v[3].Floats[row], float64(v[4].Ints[row])}})
			}
		}
		return nil
	})
	for _, panel := range panels {
		slices.SortFunc(panel.rungs, func(a, b rung) int { return cmp.Compare(a.alpha, b.alpha) })
		for i := 0; i < len(rungTitles) && panel.rungs != nil; i++ {
			panel.Ladder = append(panel.Ladder, panel.drawTerm(i))
		}
	}
	return err
}

// drawTerm draws one of the rungs' values against α, and rings the rung behind the state column.
func (p *panel) drawTerm(term int) *drawing {
	d, area := &drawing{Width: 350, Height: 176, Label: rungTitles[term] + " against α"}, box{74, 32, 264, 104}
	scale := span{math.Inf(1), math.Inf(-1)}
	for _, r := range p.rungs {
		if x := r.values[term]; !math.IsInf(x, 0) {
			scale = span{min(scale.low, x), max(scale.high, x)}
		}
	}
	scale = scale.widened()
	room := (scale.high - scale.low) / 12
	scale = span{scale.low - room, scale.high + room}
	y := func(value float64) float64 { return area.bottom() - area.height*scale.share(value) }

	d.text("heading", area.x, 14, rungTitles[term])
	values, labels := scale.ticks(5)
	for i, value := range values {
		if term < 2 || value == math.Trunc(value) {
			d.line("grid", area.x, y(value), area.width, 0)
			d.text("label small", area.x-8, y(value), labels[i])
		}
	}
	d.axisBelow(area, span{0, 1}, 5)
	d.text("tick", area.x+area.width/2, area.bottom()+30, "α")

	var dots []shape
	line, command, stride := "", "M", (len(p.rungs)+maxRungs-1)/maxRungs
	for i, r := range p.rungs {
		if i%stride != 0 && i < len(p.rungs)-1 && r.alpha != p.Alpha {
			continue
		}
		point := fmt.Sprintf("%.1f %.1f", area.x+area.width*r.alpha, y(r.values[term]))
		dot := shape{Class: "dot", Path: "M" + point + "h0", Title: fmt.Sprintf("α = %s: %s", number(r.alpha), significant(r.values[term], 6))}
		if r.alpha == p.Alpha {
			dots = append(dots, shape{Class: "dot chosen", Path: dot.Path})
		}
		if math.IsInf(r.values[term], 0) {
			p.Impossible, command = true, "M"
			d.text("cross", area.x+area.width*r.alpha, area.bottom()-6, "×")
			continue
		}
		if line, command = line+command+point, "L"; len(p.rungs) <= maxDots || r.alpha == p.Alpha {
			dots = append(dots, dot)
		}
	}
	d.Shapes = append(append(d.Shapes, shape{Class: "term", Path: line}), dots...)
	return d
}
