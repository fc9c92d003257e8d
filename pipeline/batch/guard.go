package batch

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/mixseg/mixseg/codec/format"
	"github.com/mixseg/mixseg/pipeline/discover"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/usage"
	"github.com/mixseg/mixseg/schemas"
)

// The checks in this file keep a batch from reading its own outputs, and from replacing what is not its own.

// findInputs lists the inputs, without the outputs of the batch when those lie among them.
func (p *planner) findInputs(ctx context.Context) (*discover.Set, error) {
	named := false // an argument lies in the place
	for _, arg := range p.Inputs {
		place, _ := store.Resolve(arg)
		rel, inside := store.Rel(p.old.Place, place)
		if inside && slices.Contains(p.Folders, topFolder(rel)) {
			return nil, usage.Errorf("input %s lies where the results would go. Choose another --out", arg)
		}
		named = named || inside
	}
	recorded := p.old.recorded()
	set, err := discover.Find(ctx, p.old.store, p.Inputs, func(place string) bool {
		if p.old.Kind != p.Kind {
			return false
		}
		rel, inside := store.Rel(p.old.Place, place)
		return inside && (!named || recorded[rel])
	})
	if err != nil {
		return nil, err
	}
	p.notes = append(p.notes, set.Notes...)
	if _, among := store.Rel(set.Parent, p.old.Place); among && !named {
		for _, file := range set.Files {
			if _, inside := store.Rel(p.old.Place, store.Join(set.Parent, file.Path)); inside {
				return nil, usage.Errorf("--out %s holds the input %s. Choose another --out", p.Place, file.Path)
			}
		}
	}
	return set, nil
}

// checkOutputs refuses a plan that would lose or mix up files. It returns what the output folders hold.
func (p *planner) checkOutputs(ctx context.Context, set *discover.Set, units []schemas.Unit) (outputs, error) {
	owners := make(map[string]string, len(units))
	for _, unit := range units {
		for file := range unit.Own() {
			for _, name := range file.Outputs {
				if other, taken := owners[name]; taken {
					return nil, usage.Errorf("%s and %s would have the same output. Rename one, or leave it out", other, file.Path)
				}
				owners[name] = file.Path
			}
		}
	}
	recorded := p.old.recorded()
	present, err := p.old.listOutputs(ctx, slices.Concat(slices.Collect(maps.Keys(owners)), slices.Collect(maps.Keys(recorded)), p.Folders))
	if err != nil {
		return nil, err
	}

	var foreign []string
	for name := range present {
		_, needed := owners[name]
		isTable := slices.Contains(p.Folders, topFolder(name)) && !strings.HasPrefix(path.Base(name), ".") &&
			(format.Of(name) == format.Parquet || format.Of(name) == format.Arrow)
		switch {
		case recorded[name]:
		case needed:
			return nil, usage.Errorf("%s is in the way, and no batch has recorded it as its own. Choose another --out, or move it", p.old.at(name))
		case isTable:
			foreign = append(foreign, name)
		}
	}
	slices.Sort(foreign)
	gone := p.old.gone(set, present)
	switch {
	case foreign != nil && !p.Overwrite:
		return nil, usage.Errorf("%s holds tables of no recorded batch, which readers would mix with the results: %s. "+
			"Choose another --out, or move them", p.Place, discover.Some(foreign))
	case gone != nil && !p.Overwrite:
		return nil, usage.Errorf("%s holds results of files that are no longer among the inputs: %s. "+
			"Add --overwrite to remove those results and keep the rest, or choose another --out", p.Place, discover.Some(gone))
	}
	if foreign != nil {
		p.notes = append(p.notes, "left tables of no recorded batch, which readers will mix with the results: "+discover.Some(foreign))
	}
	if gone != nil && p.resumes {
		p.notes = append(p.notes, "removed the results of files that are no longer among the inputs: "+discover.Some(gone))
	}
	return present, nil
}

// spareInputs refuses to remove an old output that is now an input, even through a link.
func (p *planner) spareInputs(set *discover.Set, obsolete []string) error {
	if len(obsolete) == 0 {
		return nil
	}
	doomed, top := make(map[string]bool, len(obsolete)), store.RealPath(p.old.Place)
	for _, name := range obsolete {
		doomed[store.Join(top, name)] = true
	}
	for _, file := range set.Files {
		if place := store.Join(set.Parent, file.Path); doomed[store.RealPath(place)] {
			return usage.Errorf("input %s is a result of the batch that would be replaced. Choose another --out", place)
		}
	}
	return nil
}
