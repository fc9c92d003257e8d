package plan

import (
	"maps"
	"slices"

	"github.com/mixseg/mixseg/pipeline/usage"
	"github.com/mixseg/mixseg/schemas"
)

const (
	// Linked files stay in one unit unless there are more than fewFiles of them.
	fewFiles = 4
	// With neighbours, a sequence is decoded once for each of its files, so none may have more than mostRepeats.
	mostRepeats = 3
)

// group joins the files that share ids.
func group(looks []look, options Options) ([]schemas.Unit, error) {
	ids := 0
	for _, l := range looks {
		ids += len(l.ids)
	}
	first := make(map[string]int, ids) // the first file of each id
	shared := map[string][]int{}       // all the files of each id that has several
	for i, l := range looks {
		for _, id := range l.ids {
			j, seen := first[id]
			switch {
			case !seen:
				first[id] = i
			case options.Scope != DatasetScope:
				return nil, usage.Errorf("the id %q is in both %s and %s. Add --id-scope file if these are two sequences, "+
					"or --id-scope dataset if they are parts of one", id, looks[j].unit.Name(), l.unit.Name())
			case shared[id] == nil:
				shared[id] = []int{j, i}
			default:
				shared[id] = append(shared[id], i)
			}
		}
	}

	sets := make(partition, len(looks))
	for i := range sets {
		sets[i] = i
	}
	for _, files := range shared {
		for _, i := range files[1:] {
			sets.join(files[0], i)
		}
	}
	members := make([][]int, len(looks)) // by the first of them
	for i := range looks {
		members[sets.find(i)] = append(members[sets.find(i)], i)
	}

	var units []schemas.Unit
	for _, files := range members {
		if chain := chained(looks, files, shared); options.Neighbours && chain != nil {
			units = append(units, chain...)
		} else if files != nil {
			units = append(units, merge(looks, files, func(int) bool { return false }))
		}
	}
	return units, nil
}

// chained makes a unit of each linked file with its neighbours, or returns nil if that would repeat too much work.
func chained(looks []look, files []int, shared map[string][]int) []schemas.Unit {
	if len(files) <= fewFiles {
		return nil
	}
	var units []schemas.Unit
	for _, i := range files {
		near := map[int]bool{}
		for _, id := range looks[i].ids {
			for _, j := range shared[id] {
				near[j] = true
			}
			if len(shared[id]) > mostRepeats || len(near) >= 2*mostRepeats {
				return nil
			}
		}
		units = append(units, merge(looks, slices.Sorted(maps.Keys(near)), func(j int) bool { return j != i }))
	}
	return units
}

// merge makes one unit of several files' units.
func merge(looks []look, files []int, neighbour func(int) bool) schemas.Unit {
	if len(files) == 1 {
		return looks[files[0]].unit
	}
	var unit schemas.Unit
	for _, i := range files {
		part := looks[i].unit
		file := part.Files[0]
		if neighbour(i) {
			file.Neighbour, file.Outputs = true, nil
		} else {
			unit.Work += part.Work
		}
		unit.Memory += part.Memory
		unit.Files = append(unit.Files, file)
	}
	return unit
}

// A partition is a union-find forest, in which the least member of each set is its root.
type partition []int

func (p partition) find(i int) int {
	for p[i] != i {
		p[i] = p[p[i]]
		i = p[i]
	}
	return i
}

func (p partition) join(i, j int) {
	i, j = p.find(i), p.find(j)
	p[max(i, j)] = min(i, j)
}
