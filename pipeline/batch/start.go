package batch

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/pipeline/discover"
	"github.com/mixseg/mixseg/pipeline/plan"
	"github.com/mixseg/mixseg/pipeline/queue"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/usage"
	"github.com/mixseg/mixseg/schemas"
)

// A Request asks for a batch. The first group of fields belongs to the kind of job, the second to the command.
type Request struct {
	Kind string
	// Model and Options are stored for the workers. A batch resumes only if both are the same again.
	Model, Options json.RawMessage
	// Plan's Inspect must set each file's Outputs.
	Plan plan.Options
	// Folders, below the place, must hold no tables but the batch's.
	Folders []string
	// Roots are the places that the jobs read, beside the inputs.
	Roots []string
	// Cut, if not nil, divides a huge file into shards of about so many rows, or returns none.
	Cut func(ctx context.Context, source codec.Source, rows int64) ([]json.RawMessage, error)

	// Inputs and Place are as the user typed them.
	Inputs    []string
	Place     string
	Overwrite bool
	// Fleet says that the jobs go to a broker. Otherwise they run on Cores cores.
	Fleet bool
	Cores int
	// Version is that of the program.
	Version string
	// Note, if not nil, is told what the user should know.
	Note func(text string)
}

// attempts bounds the repetition of a step that another submit can upset.
const attempts = 5

// Start plans a batch and writes its _batch.json. If the place holds the same batch already, it keeps what is
// finished or under way, and plans only what is missing, failed, changed or new. No job runs until [Batch.Queue].
func Start(ctx context.Context, st *store.Store, r Request) (b *Batch, err error) {
	place, err := store.Resolve(r.Place)
	if err != nil {
		return nil, usage.Errorf("--out: %w", err)
	}
	if info, err := st.Stat(ctx, place); err == nil && !info.Dir {
		return nil, usage.Errorf("--out %s is a file; it must be a folder", r.Place)
	} else if store.IsPassing(err) {
		return nil, err
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, usage.Errorf("--out: %w", err)
	}
	for range attempts {
		p := &planner{Request: r, old: &Batch{Place: place, store: st}}
		if err := p.old.settle(ctx); errors.Is(err, fs.ErrNotExist) {
			p.old.Batch = &schemas.Batch{}
		} else if err != nil {
			return nil, err
		}
		if b, err = p.start(ctx); err != nil && p.overtaken(ctx, err) {
			continue
		}
		if err == nil && r.Note != nil {
			for _, note := range p.notes {
				r.Note(note)
			}
		}
		break
	}
	if !store.IsPassing(err) {
		err = usage.Wrap(err) // such as a place that cannot be written to
	}
	return b, err
}

// A planner makes one attempt at a plan.
type planner struct {
	Request
	old     *Batch // without a Revision if the place has no batch
	resumes bool   // old has the same settings
	notes   []string
}

// overtaken reports whether an error may come from another submit that is working on the same place.
func (p *planner) overtaken(ctx context.Context, err error) bool {
	return errors.Is(err, store.ErrConflict) || store.IsPassing(err) || p.old.replanned(ctx)
}

func (p *planner) start(ctx context.Context) (*Batch, error) {
	header := schemas.BatchHeader{
		Version: schemas.BatchVersion, Mixseg: p.Version, Kind: p.Kind, Revision: rand.Text(),
		Fleet: p.Fleet, Model: p.Model, Options: p.Options, IDScope: p.Plan.Scope,
	}
	if p.old.Revision != "" {
		difference := differ(&p.old.BatchHeader, &header)
		if p.resumes = difference == ""; !p.resumes && !p.Overwrite {
			return nil, usage.Errorf("%s holds a batch with %s. Choose another --out, or add --overwrite to replace it", p.Place, difference)
		}
	}
	set, err := p.findInputs(ctx)
	if err != nil {
		return nil, err
	}
	units, err := p.units(ctx, set)
	if err != nil {
		return nil, err
	}
	present, err := p.checkOutputs(ctx, set, units)
	if err != nil {
		return nil, err
	}

	jobs, todo, obsolete := p.resume(set, units, present)
	if err := p.spareInputs(set, obsolete); err != nil {
		return nil, err
	}
	fresh, err := p.newJobs(ctx, set.Parent, todo)
	if err != nil {
		return nil, err
	}
	old := p.old
	old.Roots = slices.Concat(set.Roots, p.Roots, []string{old.Place})
	if len(fresh)+len(obsolete) == 0 && slices.Equal(set.Files, old.Inputs) &&
		!old.Cancelled && old.Fleet == p.Fleet && old.IDScope == p.Plan.Scope {
		return old, nil
	}
	b := *old
	header.Parent, header.Planned = set.Parent, time.Now().UTC()
	b.Batch = &schemas.Batch{BatchHeader: header, Inputs: set.Files, Jobs: append(jobs, fresh...), Obsolete: obsolete}
	return &b, b.install(ctx)
}

func (p *planner) units(ctx context.Context, set *discover.Set) ([]schemas.Unit, error) {
	units := slices.Collect(p.old.Units())
	// What the jobs read beside the inputs may have changed.
	if p.resumes && len(p.Roots) == 0 && p.old.Parent == set.Parent && p.old.IDScope == p.Plan.Scope && slices.Equal(p.old.Inputs, set.Files) &&
		!slices.ContainsFunc(units, func(unit schemas.Unit) bool { return unit.Error != "" }) {
		return units, nil // No file needs another look.
	}
	if !p.Fleet {
		p.Plan.Measure = nil // A whole machine has room for the guess.
	}
	return plan.Units(ctx, p.old.store, set, p.Plan)
}

// newJobs gives each group of units an ID, after packing those that need not run alone.
func (p *planner) newJobs(ctx context.Context, parent string, todo []schemas.Unit) ([]schemas.BatchJob, error) {
	if err := p.cut(ctx, parent, todo); err != nil {
		return nil, err
	}
	suspects := p.old.retired()
	var groups [][]schemas.Unit
	var rest []schemas.Unit
	for _, unit := range todo {
		if unit.Shards != nil || suspects[unit.Name()] {
			groups = append(groups, []schemas.Unit{unit})
		} else {
			rest = append(rest, unit)
		}
	}
	most := plan.DiskUnits
	if store.IsS3(parent) || store.IsS3(p.old.Place) {
		most = plan.S3Units
	}
	var jobs []schemas.BatchJob
	for _, units := range append(groups, plan.Pack(rest, p.Cores, most)...) {
		jobs = append(jobs, schemas.BatchJob{ID: rand.Text(), Units: units})
	}
	return jobs, nil
}

// settle is Refresh, after giving a submit that is removing obsolete outputs some time to finish.
// It would otherwise remove the new outputs of the same names, which would then have to be done again.
func (b *Batch) settle(ctx context.Context) error {
	const patience = 5 * time.Second
	for {
		if err := b.Refresh(ctx); err != nil || b.Obsolete == nil || time.Since(b.Planned).Abs() > patience {
			return err
		}
		if err := queue.Sleep(ctx, pollEvery); err != nil {
			return err
		}
	}
}

// install puts a new plan in place of the old one, and removes the obsolete outputs.
//
// A worker stages its outputs, checks that its job is still listed, and then commits them. So after the plan is
// replaced and the staged files are swept away, no dropped job can add anything.
func (b *Batch) install(ctx context.Context) error {
	success := b.at(schemas.SuccessFile)
	if err := b.store.Remove(ctx, success); err != nil {
		return err
	}
	replaces := b.raw != nil
	if err := b.writePlan(ctx); err != nil || !replaces {
		return err
	}
	// A report would describe results that are no longer these.
	if page, _ := b.store.ReadFile(ctx, b.at(schemas.ReportFile)); bytes.Contains(page, []byte(schemas.ReportMark)) {
		if err := b.store.Remove(ctx, b.at(schemas.ReportFile)); err != nil {
			return err
		}
	}
	// The old plan may have finished in between.
	if err := b.store.Remove(ctx, success); err != nil || len(b.Obsolete) == 0 {
		return err
	}
	if err := cmp.Or(b.sweep(ctx), b.remove(ctx, b.Obsolete)); err != nil {
		return err
	}
	b.Obsolete = nil
	return b.writePlan(ctx)
}
