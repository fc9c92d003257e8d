package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/mixseg/mixseg/pipeline/results"
)

const (
	tracksWidth, labelWidth = 1100, 128
	labelLength             = 18 // characters that fit labelWidth
	maxLanes                = 20
	maxGaps                 = 200
	levels                  = 9 // the heights that a share is rounded to
)

// A stack lays tracks out from the top down, over one axis.
type stack struct {
	*drawing
	*page
	bins *bins
	y    float64
}

// next returns the box of a track, and labels it.
func (s *stack) next(label string, height, space float64) box {
	b := box{labelWidth, s.y, screenBins, height}
	s.text("label", b.x-10, b.y+height/2, clip(labelLength, label))
	s.y += height + space
	return b
}

func (s *stack) heading(title string) {
	s.text("heading", labelWidth, s.y+14, title)
	s.y += 26
}

func (p *page) drawTracks(panel *panel, q *results.Sequence, b *bins) {
	s := &stack{drawing: &drawing{Width: tracksWidth, Label: "Observations, states and confidence along the sequence"}, page: p, bins: b}
	s.heading("Observations")
	s.drawObservations()
	if p.Palette.Sleep {
		s.heading("Hypnogram")
	} else {
		s.heading("State")
	}
	s.drawLanes()
	s.y += 8
	s.drawCurve(s.next("confidence", 38, 4), b.confidence.means(0), nil, nil, span{0, 1}, "confidence")
	if len(b.paths) > 1 {
		s.heading("Paths")
		s.drawPaths(panel.Alpha)
	}

	previous := -1
	for _, t := range q.Gaps {
		if at := t * maxGaps / q.Length; at != previous {
			s.line("gap", labelWidth+screenBins*float64(t)/float64(q.Length), 26, 0, s.y-26)
			previous = at
		}
	}
	s.drawAxis(q)
	s.Height = s.y
	panel.Tracks, panel.Binned, panel.Hidden, panel.Gaps = s.drawing, b.fine.bins < q.Length, b.hidden, len(q.Gaps)
	_, panel.rowSeconds = q.Clock(p.epoch)
}

// drawLanes gives each state a lane. A bar's height is the state's share of its bin, and never rounds to nothing.
func (s *stack) drawLanes() {
	b := s.bins
	used, sizes := make([]int, b.states), make([]int, b.fine.bins)
	for bin := range sizes {
		for k, n := range b.at(0, bin) {
			used[k], sizes[bin] = used[k]+n, sizes[bin]+n
		}
	}
	lanes := s.Palette.Order
	if len(lanes) > maxLanes {
		lanes = slices.SortedStableFunc(slices.Values(lanes), func(j, k int) int { return cmp.Compare(used[k], used[j]) })[:maxLanes]
		lanes = slices.DeleteFunc(lanes, func(k int) bool { return used[k] == 0 })
		slices.Sort(lanes)
		s.Texts[len(s.Texts)-1].Text += fmt.Sprintf(": the %d commonest here, of %d", len(lanes), b.states)
	}
	const space = 8
	height := min(max(110/float64(len(lanes))-space, 7), 22)
	all := box{labelWidth, s.y - space/2, screenBins, float64(len(lanes)) * (height + space)}

	// A hypnogram's line joins the commonest stages. It lies under the bars.
	if s.Palette.Sleep && b.states <= maxLanes {
		rows := make([]int, len(sizes))
		for bin := range rows {
			counts := b.at(0, bin)
			rows[bin] = 2*(len(lanes)-slices.Index(lanes, slices.Index(counts, slices.Max(counts)))) - 1
		}
		s.Shapes = append(s.Shapes, shape{Class: "stairs", Path: fmt.Sprint("M0 ", rows[0], steps(rows, rows[0])), Transform: all.grid(len(rows), 2*len(lanes))})
	}
	heights := make([]int, len(sizes))
	for _, k := range lanes {
		lane := s.next(s.States[k], height, space)
		for bin, size := range sizes {
			heights[bin] = level(b.at(0, bin)[k], size)
		}
		share := percent(float64(used[k]) / float64(b.fine.length))
		s.rectangle("lane", lane, "")
		s.skyline(fmt.Sprint("fill s", k), lane, heights, levels, clip(60, s.States[k])+", "+share)
		s.text("scale", lane.right()+6, lane.y+height/2, share)
	}
}

func level(part, all int) int {
	if part == 0 {
		return 0
	}
	return max((part*levels+all/2)/all, 1)
}

// drawPaths gives each α a strip in the colour of each bin's commonest state, with the second commonest at its foot.
func (s *stack) drawPaths(chosen float64) {
	b, paths := s.bins, s.Paths()
	alpha := func(i int) float64 { return *cmp.Or(paths[b.paths[i]].Alpha, &chosen) }
	order := make([]int, len(b.paths))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(alpha(i), alpha(j)) })
	order = slices.CompactFunc(order, func(i, j int) bool { return alpha(i) == alpha(j) })

	sizes := make([]int, b.fine.bins)
	for _, i := range order {
		name := cmp.Or(map[float64]string{0: "PMAP", 1: "Viterbi"}[alpha(i)], "hybrid") + ", α = " + number(alpha(i))
		if i == 0 && paths[0].Alpha == nil && !s.Has("diagnostics") {
			name = "chosen α"
		}
		strip := s.next(name, 15, 4)
		layers := make([][]int, 2*b.states) // the heights of each state, behind and in front
		for bin := range sizes {
			counts, first, second := b.at(i, bin), 0, -1
			sizes[bin] = counts[0]
			for k := 1; k < len(counts); k++ {
				if sizes[bin] += counts[k]; counts[k] > counts[first] {
					first, second = k, first
				} else if second < 0 || counts[k] > counts[second] {
					second = k
				}
			}
			raise := func(layer, height int) {
				if layers[layer] == nil {
					layers[layer] = make([]int, len(sizes))
				}
				layers[layer][bin] = height
			}
			if raise(first, levels); second >= 0 && counts[second] > 0 {
				raise(b.states+second, level(counts[second], sizes[bin]))
			}
		}
		for layer, heights := range layers {
			s.skyline(fmt.Sprint("fill s", layer%b.states), strip, heights, levels, clip(labelLength, s.States[layer%b.states]))
		}
	}

	strip, differing := s.next("where they differ", 9, 4), 0
	for bin, n := range b.differ {
		sizes[bin], differing = level(n, sizes[bin]), differing+n
	}
	s.rectangle("lane", strip, "")
	s.skyline("differ", strip, sizes, levels, "")
	s.text("scale", strip.right()+6, strip.y+4, percent(float64(differing)/float64(b.fine.length)))
}

// drawAxis marks round positions. Observations are evenly spaced on the page, so a gap takes no room.
func (s *stack) drawAxis(q *results.Sequence) {
	m, name := plain, cmp.Or(clip(40, q.Order.Name), "observation")
	scale, _ := q.Clock(s.epoch)
	switch {
	case q.Timed():
		m, name = seconds, "time from the first observation"
	case scale > 0:
		m, name = seconds, "time from the start of the recording"
	case s.nucleotides():
		m, scale, name = bases, 1, "position"
	default:
		scale = 1
	}
	step := cmp.Or(q.Step, 1)
	first, last := q.At(0), q.At(q.Length-1)+step
	u := m.unit((last - first) * scale)
	if scale /= u.size; u.name != "" {
		name += ", " + u.name
	}

	s.line("axis", labelWidth, s.y, screenBins, 0)
	values, labels := span{first * scale, last * scale}.widened().ticks(min(12, q.Length))
	previous := math.Inf(-1)
	for i, value := range values {
		t := max(sort.Search(q.Length, func(t int) bool { return q.At(t) > value/scale })-1, 0)
		within := (value/scale - q.At(t)) / step
		if x := labelWidth + screenBins*(float64(t)+min(within, 1))/float64(q.Length); within <= 1.5 && x-previous > 8*float64(len(labels[i])) {
			s.tick(x, s.y, labels[i])
			previous = x
		}
	}
	s.text("tick", labelWidth+screenBins/2, s.y+32, name)
	s.y += 42
}
