package fit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/learn"
)

// parseRange reads "3" or "2..6" as the numbers that it covers.
func parseRange(text string, most int) (values []int, err error) {
	first, last, isRange := strings.Cut(text, "..")
	if !isRange {
		last = first
	}
	low, errLow := strconv.Atoi(strings.TrimSpace(first))
	high, errHigh := strconv.Atoi(strings.TrimSpace(last))
	if errLow != nil || errHigh != nil || low < 1 || high < low || high > most {
		return nil, fmt.Errorf("%q is neither a number from 1 to %d nor a range of them, such as 2..6", text, most)
	}
	for n := low; n <= high; n++ {
		values = append(values, n)
	}
	return values, nil
}

// axis is one size that may vary.
type axis struct {
	// name is the label whose hidden states it counts. It is empty for every label that has no axis of its own.
	name   string
	values []int
}

// grid is the sizes that the flags ask for.
type grid struct {
	states     []axis
	components []int // nil if not given
}

func (o *Options) grid() (g grid, err error) {
	if o.Components != "" {
		if g.components, err = parseRange(o.Components, segment.MaxComponents); err != nil {
			return g, fmt.Errorf("--components: %w", err)
		}
	}
	flag, items := "--states", []string{o.States}
	if o.Substates != "" {
		flag, items = "--substates", strings.Split(o.Substates, ",")
	} else if o.States == "" {
		items = nil
	}
	count := max(len(g.components), 1)
	for _, item := range items {
		var a axis
		if at := strings.LastIndex(item, "="); at >= 0 && o.Substates != "" {
			a.name, item = strings.TrimSpace(item[:at]), item[at+1:]
		}
		if a.values, err = parseRange(item, segment.MaxStates); err != nil {
			return g, fmt.Errorf("%s: %w", flag, err)
		}
		if slices.ContainsFunc(g.states, func(other axis) bool { return other.name == a.name }) {
			return g, fmt.Errorf("%s gives two numbers for one label", flag)
		}
		g.states, count = append(g.states, a), min(count*len(a.values), learn.MaxSizes+1)
	}
	if count > learn.MaxSizes {
		return g, fmt.Errorf("the ranges make more than %d sizes to compare; narrow them", learn.MaxSizes)
	}
	return g, nil
}

// sizes lists every point of the grid, for some labels or none. components is the default.
func (g grid) sizes(labels []string, components int) (sizes []learn.Size, err error) {
	points := [][]int{slices.Repeat([]int{1}, max(len(labels), 1))}
	// The axis of all labels goes first, so that a label's own overrides it.
	for _, a := range slices.SortedStableFunc(slices.Values(g.states), func(a, b axis) int { return strings.Compare(a.name, b.name) }) {
		label := slices.Index(labels, a.name)
		if label < 0 && a.name != "" {
			return nil, fmt.Errorf("--substates: there is no label %q; the labels are %s", a.name, listed(labels))
		}
		var next [][]int
		for _, point := range points {
			for _, n := range a.values {
				if point = slices.Clone(point); label < 0 {
					point = slices.Repeat([]int{n}, len(point))
				} else {
					point[label] = n
				}
				next = append(next, point)
			}
		}
		points = next
	}
	if g.components == nil {
		g.components = []int{components}
	}
	for _, point := range points {
		for _, m := range g.components {
			sizes = append(sizes, learn.Size{States: point, Components: m})
		}
	}
	return sizes, nil
}
