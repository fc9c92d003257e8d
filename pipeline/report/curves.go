package report

import (
	"math"
	"slices"
	"strconv"
)

const (
	curveLevels = 99
	// rateWindow is the fewest symbols over which a long sequence's rates are taken.
	rateWindow = 50
)

func (s *stack) drawObservations() {
	b := s.bins
	if b.letters != nil {
		row := s.next(b.inputs[0].Column, 14, 6)
		width := row.width / float64(len(b.letters))
		for t, letter := range b.letters {
			runes := []rune(letter)
			s.text("letter", row.x+width*(float64(t)+0.5), row.y+7, string(runes[:min(len(runes), max(int(width/8), 1))]))
		}
	}
	height := min(max(150/float64(len(b.series)), 24), 96)
	for _, series := range b.series {
		if series.column == 0 && b.letters != nil {
			continue
		}
		var reach int
		if series.rate != nil {
			reach = min(rateWindow, b.coarse.length/10) * b.coarse.bins / b.coarse.length / 2
		}
		means := series.means(reach)
		low, high := series.low, series.high
		// A band behind the mean shows the range of each bin, once bins are wide enough to have one.
		if series.rate != nil || b.coarse.length <= exactLength {
			low, high = nil, nil
		}
		s.drawCurve(s.next(series.name, height, 5), means, low, high, reachOf(means, low, high), "curve")
	}
}

// reachOf returns the range of some values, short of any that lie so far out that they would flatten the rest.
func reachOf(lists ...[]float64) span {
	all := slices.DeleteFunc(slices.Concat(lists...), func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) })
	if len(all) == 0 {
		return span{0, 1}
	}
	slices.Sort(all)
	last := len(all) - 1
	low, high := all[last/50], all[last-last/50]
	room := 3 * (high - low)
	if room == 0 {
		room = math.Inf(1)
	}
	return span{max(all[0], low-room), min(all[last], high+room)}.widened()
}

// drawCurve draws means as a line, over a band from low to high unless those are nil. NaN leaves a hole.
func (s *stack) drawCurve(b box, means, low, high []float64, scale span, class string) {
	y := func(x float64) int { return int(math.Round(curveLevels * scale.share(x))) }
	var line, band []byte
	for from := 0; from < len(means); from++ {
		to := from
		for to < len(means) && !math.IsNaN(means[to]) {
			to++
		}
		if to == from {
			continue
		}
		line = appendCurve(appendMove(line, 'M', 2*from), means[from:to], 1, y)
		if low != nil {
			back := slices.Clone(low[from:to])
			slices.Reverse(back)
			band = appendCurve(appendMove(band, 'M', 2*from), high[from:to], 1, y)
			band = append(appendCurve(appendMove(band, 'L', 2*to), back, -1, y), 'z')
		}
		from = to
	}
	grid := b.grid(2*len(means), curveLevels)
	s.rectangle("lane", b, "")
	if band != nil {
		s.Shapes = append(s.Shapes, shape{Class: "band", Path: string(band), Transform: grid})
	}
	s.Shapes = append(s.Shapes, shape{Class: class, Path: string(line), Transform: grid})
	s.text("scale", b.right()+6, b.y+5, number(scale.high))
	s.text("scale", b.right()+6, b.bottom()-4, number(scale.low))
}

// appendCurve continues a command that has its x, through the middles of bins that are 2 wide, in a direction of ±1.
func appendCurve(path []byte, values []float64, direction int, y func(float64) int) []byte {
	number := func(n int) {
		if n >= 0 {
			path = append(path, ' ')
		}
		path = strconv.AppendInt(path, int64(n), 10)
	}
	number(y(values[0]))
	path = appendMove(path, 'l', direction)
	number(0)
	for i := 1; i < len(values); i++ {
		number(2 * direction)
		number(y(values[i]) - y(values[i-1]))
	}
	return appendMove(path, 'h', direction)
}
