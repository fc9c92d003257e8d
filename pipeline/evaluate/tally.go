package evaluate

import (
	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/pipeline/results"
)

// A tally counts agreement and segments over the labelled observations. A segment ends at a gap, and runs on across
// unlabelled observations, in the truth and in the paths alike.
type tally struct {
	labelOf []int // by value of the truth column; -1 is none

	sequences, labelled, unlabelled int64
	counts                          [][][]int64 // by path, label and state
	segments                        [][]int64   // by path and state
	trueSegments                    []int64     // by label

	// The label and the states of the last labelled observation. The label is -1 at a start or after a gap.
	label  int
	states []uint16
}

func newTally(labelOf []int, labels, states, paths int) *tally {
	t := &tally{labelOf: labelOf, segments: newMatrix(paths, states), trueSegments: make([]int64, labels), states: make([]uint16, paths)}
	for range paths {
		t.counts = append(t.counts, newMatrix(labels, states))
	}
	return t
}

func (t *tally) add(p *results.Piece) {
	if p.Start == 0 {
		t.sequences, t.label = t.sequences+1, -1
	}
	p.Runs(p.Truth, func(from, to int, afterGap bool) {
		if afterGap {
			t.label = -1
		}
		if p.Truth[from] == codec.NoLabel || t.labelOf[p.Truth[from]] < 0 {
			t.unlabelled += int64(to - from)
			return
		}
		label := t.labelOf[p.Truth[from]]
		if t.labelled += int64(to - from); label != t.label {
			t.trueSegments[label]++
		}
		for i, path := range p.Paths {
			for at := from; at < to; {
				state, n := path[at], codec.RunLength(path[at:to])
				if state != t.states[i] || at == from && t.label < 0 {
					t.segments[i][state]++
				}
				t.counts[i][label][state] += int64(n)
				t.states[i], at = state, at+n
			}
		}
		t.label = label
	})
}

func (t *tally) merge(other *tally) {
	add := func(sums, terms []int64) {
		for i, n := range terms {
			sums[i] += n
		}
	}
	t.sequences, t.labelled, t.unlabelled = t.sequences+other.sequences, t.labelled+other.labelled, t.unlabelled+other.unlabelled
	add(t.trueSegments, other.trueSegments)
	for i := range t.counts {
		add(t.segments[i], other.segments[i])
		for label := range t.counts[i] {
			add(t.counts[i][label], other.counts[i][label])
		}
	}
}
