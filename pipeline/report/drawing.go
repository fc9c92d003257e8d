package report

import (
	"fmt"
	"math"
	"strconv"
)

// A drawing is an SVG picture. Its looks are in the style sheet, by class.
type drawing struct {
	Width, Height float64
	// Label describes it to those who can't see it.
	Label  string
	Shapes []shape
	Texts  []text
}

type shape struct{ Class, Path, Transform, Title string }

type text struct {
	Class string
	X, Y  float64
	Text  string
}

// size estimates the bytes that the drawing, which may be nil, takes in the page.
func (d *drawing) size() (n int) {
	const markup = 60
	if d == nil {
		return 0
	}
	for _, s := range d.Shapes {
		n += markup + len(s.Path) + len(s.Transform) + 2*len(s.Title)
	}
	return n + 2*markup*len(d.Texts)
}

// A box is a part of a drawing.
type box struct{ x, y, width, height float64 }

func (b box) right() float64  { return b.x + b.width }
func (b box) bottom() float64 { return b.y + b.height }

// grid returns the transform under which the box is columns wide and rows high, from its lower left corner.
func (b box) grid(columns, rows int) string {
	return fmt.Sprintf("matrix(%.6g 0 0 %.6g %.6g %.6g)", b.width/float64(columns), -b.height/float64(rows), b.x, b.bottom())
}

func (d *drawing) line(class string, x, y, right, down float64) {
	d.Shapes = append(d.Shapes, shape{Class: class, Path: fmt.Sprintf("M%.1f %.1fl%.1f %.1f", x, y, right, down)})
}

func (d *drawing) rectangle(class string, b box, title string) {
	d.Shapes = append(d.Shapes, shape{Class: class, Title: title, Path: fmt.Sprintf("M%.1f %.1fh%.1fv%.1fH%.1[1]fz", b.x, b.y, b.width, b.height)})
}

func (d *drawing) text(class string, x, y float64, content string) {
	d.Texts = append(d.Texts, text{class, math.Round(x), math.Round(y), content})
}

// skyline fills a box with columns of the given heights, out of top.
func (d *drawing) skyline(class string, b box, heights []int, top int, title string) {
	if path := steps(heights, 0); path != "" {
		d.Shapes = append(d.Shapes, shape{class, "M0 0" + path + "V0z", b.grid(len(heights), top), title})
	}
}

// steps returns the path along the tops of columns from a start at height at, or nothing if it never leaves that.
func steps(heights []int, at int) string {
	var path []byte
	from := 0
	for i, height := range heights {
		if height != at {
			path = appendMove(appendMove(path, 'h', i-from), 'V', height)
			from, at = i, height
		}
	}
	if path == nil {
		return ""
	}
	return string(appendMove(path, 'h', len(heights)-from))
}

func appendMove(path []byte, command byte, n int) []byte {
	return strconv.AppendInt(append(path, command), int64(n), 10)
}

// A span is the range of values along an axis.
type span struct{ low, high float64 }

// widened gives a range of one value, or of none, some room.
func (s span) widened() span {
	size := max(math.Abs(s.low), math.Abs(s.high))
	switch {
	case s.low > s.high || math.IsNaN(size):
		return span{0, 1}
	case s.high-s.low <= 1e-9*size:
		return span{s.low - max(size/10, 0.5), s.high + max(size/10, 0.5)}
	}
	return s
}

// share says where x lies, from 0 at low to 1 at high, and no further.
func (s span) share(x float64) float64 { return min(max((x-s.low)/(s.high-s.low), 0), 1) }

// ticks returns at most about n round values in the range, with their labels.
func (s span) ticks(n int) (values []float64, labels []string) {
	rough := (s.high - s.low) / float64(n)
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if step*factor >= rough {
			step *= factor
			break
		}
	}
	digits := int(math.Log10(max(math.Abs(s.low), math.Abs(s.high))/step)) + 2
	for i := range n + 1 {
		if x := (math.Ceil(s.low/step-1e-9) + float64(i)) * step; x <= s.high+1e-9*step {
			values, labels = append(values, x), append(labels, significant(x, digits))
		}
	}
	return values, labels
}

// axisBelow draws a scale under a box.
func (d *drawing) axisBelow(b box, s span, n int) {
	d.line("axis", b.x, b.bottom(), b.width, 0)
	values, labels := s.ticks(n)
	for i, value := range values {
		d.tick(b.x+b.width*s.share(value), b.bottom(), labels[i])
	}
}

func (d *drawing) tick(x, y float64, label string) {
	d.line("axis", x, y, 0, 4)
	d.text("tick", x, y+14, label)
}
