package batch

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/mixseg/mixseg/pipeline/discover"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/schemas"
)

// differ says how the settings of one batch differ from those of a later one, if they do.
func differ(old, later *schemas.BatchHeader) string {
	decode := func(data json.RawMessage) (fields map[string]any) {
		_ = json.Unmarshal(data, &fields) // What is not an object has no fields.
		return fields
	}
	if old.Kind != later.Kind {
		return "the results of submit " + old.Kind
	}
	if !reflect.DeepEqual(decode(old.Model), decode(later.Model)) {
		return "another model"
	}
	was, now := decode(old.Options), decode(later.Options)
	names := slices.Concat(slices.Collect(maps.Keys(was)), slices.Collect(maps.Keys(now)))
	slices.Sort(names)
	var changes []string
	for _, name := range slices.Compact(names) {
		if !reflect.DeepEqual(was[name], now[name]) {
			changes = append(changes, fmt.Sprintf("%s was %s", strings.ReplaceAll(name, "_", "-"), describe(was[name])))
		}
	}
	// Without a scope no id was in two files, so choosing one changes no result.
	if old.IDScope != "" && old.IDScope != later.IDScope {
		changes = append(changes, "id-scope was "+old.IDScope)
	}
	if changes == nil {
		return ""
	}
	return fmt.Sprintf("other options (%s)", strings.Join(changes, "; "))
}

func describe(option any) string {
	if option == nil {
		return "not set"
	}
	return fmt.Sprint(option)
}

// resume returns the old jobs that still count, the units that need new jobs, and the outputs that must go first.
func (p *planner) resume(set *discover.Set, units []schemas.Unit, present outputs) (kept []schemas.BatchJob, todo []schemas.Unit, obsolete []string) {
	wanted := make(map[string]schemas.Unit, len(units))
	for _, unit := range units {
		wanted[unit.Name()] = unit
	}
	changed := func(unit schemas.Unit) bool {
		return !p.resumes || p.old.Parent != set.Parent || !sameUnit(unit, wanted[unit.Name()])
	}

	obsolete = slices.Clone(p.old.Obsolete)
	done := 0
	for _, job := range p.old.Jobs {
		keep := schemas.BatchJob{ID: job.ID}
		unfinished := p.old.records[job.ID] == nil && !slices.ContainsFunc(job.Units, changed)
		for _, unit := range job.Units {
			result, finished := p.old.result(job, unit)
			if good := finished && result.OK() && !changed(unit) && present.complete(unit, result); good || unfinished {
				keep.Units = append(keep.Units, unit)
				delete(wanted, unit.Name())
				if good {
					done += len(slices.Collect(unit.Own()))
				}
			} else {
				obsolete = append(obsolete, unit.Outputs()...)
			}
		}
		if keep.Units != nil {
			kept = append(kept, keep)
		}
	}
	for _, unit := range units {
		if _, ok := wanted[unit.Name()]; ok {
			todo = append(todo, unit)
		}
	}
	if p.resumes {
		p.notes = append(p.notes, fmt.Sprintf("resuming: %d of %d inputs are already done", done, len(set.Files)))
	}
	return kept, todo, obsolete
}

func sameUnit(a, b schemas.Unit) bool {
	return a.Error == b.Error && slices.Equal(a.Extra, b.Extra) && slices.EqualFunc(a.Files, b.Files, func(a, b schemas.UnitFile) bool {
		return a.InputFile == b.InputFile && a.Neighbour == b.Neighbour && maps.Equal(a.Outputs, b.Outputs) &&
			slices.Equal(a.Numbers, b.Numbers) && slices.Equal(a.Texts, b.Texts)
	})
}

// retired returns the names of the units whose jobs were given up.
func (b *Batch) retired() map[string]bool {
	names := map[string]bool{}
	for _, record := range b.records {
		for name, result := range record.Results {
			if result.Retired {
				names[name] = true
			}
		}
	}
	return names
}

// gone lists the old inputs that have outputs, but are not in the set.
func (b *Batch) gone(set *discover.Set, present outputs) []string {
	if len(b.Jobs) == 0 {
		return nil
	}
	named := make(map[string]bool, len(set.Files))
	for _, file := range set.Files {
		named[store.Join(set.Parent, file.Path)] = true
	}
	var gone []string
	for unit := range b.Units() {
		for file := range unit.Own() {
			if !named[store.Join(b.Parent, file.Path)] && slices.ContainsFunc(slices.Collect(maps.Values(file.Outputs)), present.has) {
				gone = append(gone, store.Join(b.Parent, file.Path))
			}
		}
	}
	slices.Sort(gone)
	return gone
}
