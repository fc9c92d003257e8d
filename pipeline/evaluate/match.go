package evaluate

import (
	"math"
	"slices"
)

// matchStates returns a label for each state, given counts[label][state]. It pairs states and labels one to one so
// that the most observations agree. A state left over takes the label that it has most often.
func matchStates(counts [][]int64) []int {
	labels, states := len(counts), len(counts[0])
	owner := assign(states, max(labels, states), func(state, label int) int64 {
		if label >= labels {
			return 0
		}
		return -counts[label][state]
	})
	match := make([]int, states)
	for state := range match {
		if match[state] = slices.Index(owner[:labels], state); match[state] >= 0 {
			continue
		}
		match[state] = 0
		for label := range counts {
			if counts[label][state] > counts[match[state]][state] {
				match[state] = label
			}
		}
	}
	return match
}

// assign gives each row a column of its own at the least total cost, by the Hungarian method. There are at least as
// many columns as rows. It returns each column's row, or -1.
func assign(rows, columns int, cost func(row, column int) int64) []int {
	// Each row enters through a spare last column, and pushes others along the cheapest path to a free one.
	owner := slices.Repeat([]int{-1}, columns+1)
	rowPrice, columnPrice := make([]int64, rows), make([]int64, columns+1)
	for row := range rows {
		slack := slices.Repeat([]int64{math.MaxInt64}, columns)
		previous, reached := make([]int, columns), make([]bool, columns+1)
		at := columns
		for owner[at] = row; owner[at] >= 0; {
			reached[at] = true
			next := -1
			for j := range columns {
				if reached[j] {
					continue
				}
				if c := cost(owner[at], j) - rowPrice[owner[at]] - columnPrice[j]; c < slack[j] {
					slack[j], previous[j] = c, at
				}
				if next < 0 || slack[j] < slack[next] {
					next = j
				}
			}
			step := slack[next]
			for j, isReached := range reached {
				if isReached {
					rowPrice[owner[j]] += step
					columnPrice[j] -= step
				} else {
					slack[j] -= step
				}
			}
			at = next
		}
		for ; at != columns; at = previous[at] {
			owner[at] = owner[previous[at]]
		}
	}
	return owner[:columns]
}
