package evaluate

import (
	"maps"
	"slices"
	"strings"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/pipeline/discover"
	"github.com/mixseg/mixseg/pipeline/usage"
)

// nameLabels returns the distinct labels behind the truth's values, and each value's label or -1 for none.
// A value that differs from one state's name only in case and outer spaces takes that name.
func nameLabels(values, states []string, request Request) (labels []string, labelOf []int, err error) {
	for _, value := range slices.Sorted(maps.Keys(request.Rename)) {
		if !slices.Contains(values, value) {
			return nil, nil, usage.Errorf("--rename: column %q has no label %q; it has %s", request.Truth, value, discover.Some(values))
		}
	}
	for _, value := range values {
		name, renamed := request.Rename[value]
		if !renamed {
			name = value
		}
		if name = strings.TrimSpace(name); name == "" || slices.Contains(request.Ignore, strings.TrimSpace(value)) {
			labelOf = append(labelOf, -1)
			continue
		}
		alike := slices.DeleteFunc(slices.Clone(states), func(state string) bool { return !codec.SameName(state, name) })
		if len(alike) == 1 {
			name = alike[0]
		}
		if !slices.Contains(labels, name) {
			labels = append(labels, name)
		}
		labelOf = append(labelOf, slices.Index(labels, name))
	}
	return labels, labelOf, nil
}

// classify decides the result's classes. It returns the class of each label, or -1 if it was never seen, and that of
// each state.
func (r *Result) classify(t *tally, labels, states []string, match bool) (labelClass, stateClass []int) {
	var seen []string
	var counts [][]int64
	for label, name := range labels {
		if t.trueSegments[label] > 0 {
			seen, counts = append(seen, name), append(counts, t.counts[0][label])
		}
	}
	names := states // the class that each state stands for
	if match || !slices.ContainsFunc(seen, func(name string) bool { return slices.Contains(states, name) }) {
		names, r.Matching = nil, map[string]string{}
		for state, label := range matchStates(counts) {
			names, r.Matching[states[state]] = append(names, seen[label]), seen[label]
		}
		r.Classes = slices.Clone(seen)
	} else {
		r.Classes = slices.Clone(states)
	}
	r.UnknownLabels = []string{}
	for _, name := range seen {
		if !slices.Contains(names, name) {
			r.UnknownLabels = append(r.UnknownLabels, name)
		}
		if !slices.Contains(r.Classes, name) {
			r.Classes = append(r.Classes, name)
		}
	}
	for _, name := range labels {
		labelClass = append(labelClass, slices.Index(r.Classes, name))
	}
	for _, name := range names {
		stateClass = append(stateClass, slices.Index(r.Classes, name))
	}
	return labelClass, stateClass
}

// regroup adds up counts by class.
func regroup(counts []int64, classOf []int, classes int) []int64 {
	sums := make([]int64, classes)
	for i, class := range classOf {
		if class >= 0 {
			sums[class] += counts[i]
		}
	}
	return sums
}
