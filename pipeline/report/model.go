package report

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"html/template"
	"image"
	"image/color"
	"image/png"
	"math"
	"slices"
	"strings"

	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/emission"
)

// Bounds on the model's part of the page.
const (
	maxTableStates = 20    // above this, a transition matrix is a picture
	maxModelRows   = 2048  // states, over all components
	maxModelCells  = 12288 // of emissions, and of transitions
	maxModelWidth  = 24    // columns of emissions
	shades         = 9
)

// A component is the tables of one of the model's components.
type component struct {
	Name   string
	Weight float64
	Rows   []modelRow
	// Picture is the transition matrix, if the rows don't have it.
	Picture template.URL
	// Columns heads the rows' emissions. Hidden counts those that there is no room for.
	Columns  []string
	Hidden   int
	Families string
}

// A modelRow is one hidden state.
type modelRow struct {
	State                  int // index of its name
	Name, Initial, Stay    string
	Transitions, Emissions []cell
}

type cell struct{ Class, Text, Spread string }

// describeModel takes the components with the most sequences first, as far as there is room.
func (p *page) describeModel() {
	model, names := p.Model.Model, p.Model.Mixture.Components()
	order := make([]int, len(names))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(p.Census.components[names[j]], p.Census.components[names[i]]) })
	order = order[:min(len(order), maxModelRows/len(model.States))]

	var hidden []int
	var rows []modelRow
	for _, name := range p.Palette.Order {
		first := len(rows)
		for k, state := range model.States {
			if state == p.States[name] {
				hidden, rows = append(hidden, k), append(rows, modelRow{State: name, Name: clip(24, state)})
			}
		}
		for i := first; i < len(rows) && len(rows)-first > 1; i++ {
			rows[i].Name += fmt.Sprintf(" (%d)", i-first+1)
		}
	}
	for _, i := range order {
		c := component{Name: names[i], Weight: model.Components[i].Weight, Rows: slices.Clone(rows)}
		p.describeChain(&c, model.Components[i], hidden, len(rows) <= maxTableStates && len(order)*len(rows)*len(rows) <= maxModelCells)
		c.describeEmissions(model.Components[i].Emissions, hidden, min(maxModelCells/(len(order)*len(rows)), maxModelWidth))
		p.Components = append(p.Components, c)
	}
}

// shade places a probability on a logarithmic scale from 1 in 100,000, and keeps 0 for the impossible.
func shade(probability float64) int {
	if probability == 0 {
		return 0
	}
	return int(min(max(math.Round(shades+math.Log10(probability)*(shades-1)/5), 1), shades))
}

// probability keeps the digits that tell a value near 1 from 1.
func probability(x float64) string {
	if x > 0.99 && x < 1 {
		return significant(x, min(2-int(math.Log10(1-x)), 9))
	}
	return significant(x, 2)
}

func (p *page) describeChain(c *component, chain segment.Component, hidden []int, asTable bool) {
	m, rowSize := p.lengths()
	var blues color.Palette
	for i := range uint8(shades + 1) {
		blues = append(blues, color.RGBA{255 - 27*i, 255 - 19*i, 255 - 11*i, 255})
	}
	picture := image.NewPaletted(image.Rect(0, 0, len(hidden), len(hidden)), blues)
	for y, from := range hidden {
		row := &c.Rows[y]
		row.Initial, row.Stay = probability(chain.Initial[from]), m.format(rowSize/max(1-chain.Transition[from][from], 0))
		for x, to := range hidden {
			value := chain.Transition[from][to]
			if picture.SetColorIndex(x, y, uint8(shade(value))); asTable {
				row.Transitions = append(row.Transitions, cell{Class: fmt.Sprint("p", shade(value)), Text: probability(value)})
			}
		}
	}
	if !asTable {
		var encoded bytes.Buffer
		_ = png.Encode(&encoded, picture) // It fails only for an empty picture, or with its writer.
		c.Picture = template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(encoded.Bytes()))
	}
}

// describeEmissions shades each mean by where it lies among the states.
func (c *component) describeEmissions(blocks []emission.Block, hidden []int, width int) {
	var families []string
	summaries := make([][]emission.Summary, len(hidden))
	for _, block := range blocks {
		if family := strings.ReplaceAll(block.Family(), "_", " "); !slices.Contains(families, family) {
			families = append(families, family)
		}
		for y, k := range hidden {
			all := block.Describe(k)
			n := min(len(all), width-len(summaries[y]))
			if summaries[y] = append(summaries[y], all[:n]...); y == 0 {
				c.Hidden += len(all) - n
			}
		}
	}
	c.Families = strings.Join(families, ", ")
	for x, head := range summaries[0] {
		c.Columns = append(c.Columns, clip(24, strings.TrimSuffix(head.Column+" = "+head.Symbol, " = ")))
		scale, spread := span{head.Mean, head.Mean}, 0.0
		for _, row := range summaries {
			scale, spread = span{min(scale.low, row[x].Mean), max(scale.high, row[x].Mean)}, spread+row[x].Spread/float64(len(hidden))
		}
		// Means that differ by little beside their spread stay pale.
		middle, half := (scale.low+scale.high)/2, max(scale.high-scale.low, spread, 1e-300)/2
		for y, row := range summaries {
			entry := cell{Class: fmt.Sprint("d", int(math.Round(3+3*(row[x].Mean-middle)/half))), Text: percent(row[x].Mean)}
			if head.Symbol == "" {
				entry.Text, entry.Spread = number(row[x].Mean), significant(row[x].Spread, 2)
			}
			c.Rows[y].Emissions = append(c.Rows[y].Emissions, entry)
		}
	}
}
