package main

import (
	"image/color"
	"math"
	"os"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/mixseg/mixseg/bench/internal/measure"
	"github.com/mixseg/mixseg/bench/internal/mixtures"
	"github.com/mixseg/mixseg/segment"
)

// colours is Okabe and Ito's palette, which colour-blind readers can tell apart.
var colours = []color.RGBA{
	{230, 159, 0, 255}, {86, 180, 233, 255}, {0, 158, 115, 255}, {200, 190, 40, 255},
	{204, 121, 167, 255}, {0, 114, 178, 255}, {213, 94, 0, 255}, {0, 0, 0, 255},
}

func newPanel(title, y string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, "α", y
	p.Legend.TextStyle.Font.Size = 9
	return p
}

// addCurve draws a value of each rung, where it is finite. The curve is in the legend if it has a name.
func addCurve(p *plot.Plot, name string, colour int, rungs []segment.Rung, value func(n int) float64) {
	var points plotter.XYs
	for n, rung := range rungs {
		if y := value(n); !math.IsInf(y, 0) {
			points = append(points, plotter.XY{X: rung.Alpha, Y: y})
		}
	}
	line := measure.Must(plotter.NewLine(points))
	if line.Color, line.Width = colours[colour], 1.2; colour == len(colours)-1 {
		line.Dashes = []vg.Length{4, 2}
	}
	if p.Add(line); name != "" {
		p.Legend.Add(name, line)
	}
}

// panels draws one mixture's row of the figure.
func (l ladders) panels() []*plot.Plot {
	objective := newPanel("Mixture "+l.mixture+": objective, by start", "F")
	shortfall := newPanel("Distance below the optimum", "nats")
	terms := newPanel("The optimum's two terms", "nats")
	iterations := newPanel("EM steps, by start (lines set apart)", "steps")
	for i, s := range l.starts {
		addCurve(objective, s.name, i, s.rungs, func(n int) float64 { return s.rungs[n].Objective })
		addCurve(shortfall, "", i, s.rungs, func(n int) float64 { return l.optimum[n].Objective - s.rungs[n].Objective })
		addCurve(iterations, "", i, s.rungs, func(n int) float64 { return float64(s.rungs[n].Iterations) + 0.05*(float64(i)-3.5) })
	}
	addCurve(terms, "V = ln p(y|x)", 5, l.optimum, func(n int) float64 { return l.optimum[n].LogPath })
	addCurve(terms, "P = Σ ln γ", 6, l.optimum, func(n int) float64 { return l.optimum[n].LogPointwise })
	iterations.Y.Tick.Marker = plot.ConstantTicks(mixtures.List(int(iterations.Y.Max)+2, func(n int) plot.Tick {
		return plot.Tick{Value: float64(n), Label: strconv.Itoa(n)}
	}))
	terms.Y.Min -= (terms.Y.Max - terms.Y.Min) / 4 // room for the legend
	return []*plot.Plot{objective, shortfall, terms, iterations}
}

func drawLadders(path string, rows ...ladders) {
	var panels [][]*plot.Plot
	for _, l := range rows {
		panels = append(panels, l.panels())
	}
	image := vgimg.NewWith(vgimg.UseWH(14*vg.Inch, vg.Length(len(rows))*3.4*vg.Inch), vgimg.UseDPI(110))
	tiles := draw.Tiles{Rows: len(rows), Cols: len(panels[0]), PadX: 14, PadY: 14, PadTop: 6, PadRight: 8, PadLeft: 4, PadBottom: 4}
	for i, row := range plot.Align(panels, tiles, draw.New(image)) {
		for j, canvas := range row {
			panels[i][j].Draw(canvas)
		}
	}
	file := measure.Must(os.Create(path))
	measure.Must(vgimg.PngCanvas{Canvas: image}.WriteTo(file))
	measure.Check(file.Close())
}
