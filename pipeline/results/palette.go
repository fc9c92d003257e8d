package results

import (
	"cmp"
	"image/color"
	"math"
	"slices"
	"strings"

	"github.com/mixseg/mixseg/codec/labels"
)

// A Palette says how to show a model's states, so that a genome browser and the report agree.
type Palette struct {
	// Colours is indexed by state.
	Colours []color.RGBA
	// Order lists the states from the top of a chart down.
	Order []int
	// Sleep says that the states are sleep stages, in the order of a hypnogram.
	Sleep bool
}

// The colours of Okabe and Ito, which colour-blind readers can tell apart, with indigo for their black.
var (
	blue, orange, green, vermilion = rgb(0x0072b2), rgb(0xe69f00), rgb(0x009e73), rgb(0xd55e00)
	sky, purple, yellow, indigo    = rgb(0x56b4e9), rgb(0xcc79a7), rgb(0xf0e442), rgb(0x332288)
	grey                           = rgb(0xb4bac2)
)

func rgb(hex uint32) color.RGBA {
	return color.RGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 255}
}

// NewPalette gives sleep stages their usual order, with deeper sleep darker. Other states keep the model's order,
// and one named "background" is grey.
func NewPalette(states []string) Palette {
	p := Palette{Colours: make([]color.RGBA, len(states))}
	hypnogram, stageColours := []string{"W", "REM", "N1", "N2", "N3"}, []color.RGBA{orange, purple, sky, blue, indigo}
	ranks, stages := make([]int, len(states)), 0
	for k, name := range states {
		stage, _ := labels.Stage(name)
		if ranks[k] = slices.Index(hypnogram, stage); ranks[k] >= 0 {
			stages++
		} else {
			ranks[k] = len(hypnogram)
		}
		p.Order = append(p.Order, k)
	}
	if p.Sleep = stages >= 2 && 2*stages > len(states); p.Sleep {
		slices.SortStableFunc(p.Order, func(a, b int) int { return cmp.Compare(ranks[a], ranks[b]) })
	}

	free := []color.RGBA{blue, orange, green, vermilion, sky, purple, yellow, indigo, grey}
	for _, k := range p.Order {
		at := -1
		if p.Sleep && ranks[k] < len(hypnogram) {
			at = slices.Index(free, stageColours[ranks[k]])
		} else if strings.EqualFold(states[k], "background") {
			at = slices.Index(free, grey)
		}
		if at >= 0 {
			p.Colours[k] = free[at]
			free = slices.Delete(free, at, at+1)
		}
	}
	for k := range states {
		switch {
		case p.Colours[k].A != 0:
		case len(free) > 0:
			p.Colours[k], free = free[0], free[1:]
		default:
			p.Colours[k] = spread(k)
		}
	}
	return p
}

// spread returns colours whose neighbours differ in both hue and lightness.
func spread(k int) color.RGBA {
	const goldenAngle = 2.399963
	sin, cos := math.Sincos(goldenAngle * float64(k))
	r, g, b := color.YCbCrToRGB(uint8(90+45*(k%3)), uint8(128+48*sin), uint8(128+48*cos))
	return color.RGBA{r, g, b, 255}
}
