package report

import (
	"fmt"
	"html/template"
	"image/color"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

var functions = template.FuncMap{
	"whole": whole, "count": count, "number": number, "percent": percent, "clip": clip,
	"share":   func(part, all int64) float64 { return float64(part) / float64(all) },
	"hundred": func(x float64) float64 { return 100 * x },
	"fixed":   func(x float64) string { return significant(x, 4) },
	"hex":     func(c color.RGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) },
}

// whole writes an int or an int64 with commas.
func whole(n any) string {
	if small, ok := n.(int); ok {
		n = int64(small)
	}
	return humanize.Comma(n.(int64))
}

func count(n any, noun string) string {
	if whole(n) != "1" {
		noun += "s"
	}
	return whole(n) + " " + noun
}

// number writes three significant digits, or all those before the point.
func number(x float64) string { return significant(x, 3) }

func significant(x float64, digits int) string {
	var text string
	switch size := math.Abs(x); {
	case math.IsNaN(x):
		return "–"
	case math.IsInf(x, 0):
		text = strings.NewReplacer("Inf", "∞", "+", "").Replace(fmt.Sprint(x))
	case size == 0:
		return "0"
	case size < 1e-4 || size >= 1e12:
		text = strings.Replace(strconv.FormatFloat(x, 'g', digits, 64), "e-0", "e-", 1)
	default:
		scale := math.Pow(10, max(0, float64(digits-1)-math.Floor(math.Log10(size))))
		text = humanize.Commaf(math.Round(x*scale) / scale)
	}
	return strings.ReplaceAll(text, "-", "−")
}

// percent never rounds a part to nothing or to the whole.
func percent(share float64) string {
	switch {
	case math.IsNaN(share):
		return "–"
	case share > 0 && share < 0.0005:
		return "<0.1%"
	case share >= 0.9995 && share < 1:
		return ">99.9%"
	case share == 0 || share == 1:
		return fmt.Sprintf("%.0f%%", 100*share)
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}

// clip shortens a user's text in the middle, since ids often differ at the end.
func clip(most int, text string) string {
	runes := []rune(text)
	if len(runes) <= most {
		return string(runes)
	}
	return string(runes[:most/2]) + "…" + string(runes[len(runes)-(most-1)/2:])
}

// A unit measures lengths and positions. It serves from `from` on.
type unit struct {
	name       string
	size, from float64
}

// A measure is some units in rising order.
type measure []unit

var (
	plain   = measure{{"", 1, 0}}
	seconds = measure{{"ms", 1e-3, 0}, {"s", 1, 1}, {"min", 60, 120}, {"h", 3600, 7200}}
	bases   = measure{{"bp", 1, 0}, {"kb", 1e3, 1e4}, {"Mb", 1e6, 2e6}, {"Gb", 1e9, 1e9}}
)

func (m measure) unit(x float64) unit {
	for len(m) > 1 && x >= m[1].from {
		m = m[1:]
	}
	return m[0]
}

func (m measure) format(x float64) string {
	u := m.unit(x)
	return strings.TrimSpace(number(x/u.size) + " " + u.name)
}
