package fit

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/mixseg/mixseg/codec/modelfile"
	"github.com/mixseg/mixseg/pipeline/align"
	"github.com/mixseg/mixseg/pipeline/plan"
	"github.com/mixseg/mixseg/pipeline/queue"
	"github.com/mixseg/mixseg/schemas"
	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/learn"
)

const (
	// coreWork is the fewest rows for which another core is planned.
	coreWork = 1 << 20
	// jobMemory is what a job takes beside its sequences.
	jobMemory = 16 << 20
)

// fleet is a fit's data, as jobs on a queue. It implements learn.Data.
type fleet struct {
	rounds *queue.Rounds
	common spec
	jobs   [][]part
	// failed hears of what cannot be used, and advanced of each job that is done.
	failed   *Failures
	advanced func(done, total int)
}

// divide packs units into jobs. The order of the sums follows from that, so it must
// not depend on the cores at hand.
func (f *fleet) divide(units []schemas.Unit, seed uint64, cut func(unit schemas.Unit, total int64) ([]align.Shard, error)) error {
	total, _ := plan.Cost(units)
	seeds := rand.New(rand.NewPCG(seed, 0))
	newPart := func(unit schemas.Unit, shard *align.Shard) part {
		if shard != nil {
			unit.Work = shard.Rows
		}
		return part{Unit: unit, Shard: shard, Seed: seeds.Uint64(), Share: float64(unit.Work+1) / float64(total+1)}
	}
	var whole []schemas.Unit
	for _, unit := range units {
		shards, err := cut(unit, total)
		if err != nil {
			return err
		} else if shards == nil {
			whole = append(whole, unit)
		}
		for _, shard := range shards {
			f.jobs = append(f.jobs, []part{newPart(unit, &shard)})
		}
	}
	for _, units := range plan.Pack(whole, int(min(total/coreWork, plan.FleetCores)), plan.S3Units) { // wherever they are, for the same sums
		var parts []part
		for _, unit := range units {
			parts = append(parts, newPart(unit, nil))
		}
		f.jobs = append(f.jobs, parts)
	}
	return nil
}

// run gives s to every job, and passes on the results in the jobs' order.
func (f *fleet) run(ctx context.Context, s spec, model *segment.Model, each func(job int, r *result) error) (err error) {
	if model != nil {
		if s.Model, err = modelfile.Marshal(model, nil); err != nil {
			return err
		}
	}
	jobs := make([]schemas.Job, len(f.jobs))
	for i := range jobs {
		s.Parts = f.jobs[i]
		if jobs[i], err = schemas.NewJob(KindName, s); err != nil {
			return err
		}
		var units []schemas.Unit
		for _, p := range s.Parts {
			units = append(units, p.Unit)
		}
		jobs[i].Work, jobs[i].Memory = plan.Cost(units)
		jobs[i].Memory += plan.Buffers(s.Parent, units)
	}
	return f.rounds.Run(ctx, jobs, func(i int, data []byte) error {
		var r result
		if err := decode(data, &r); err != nil {
			return fmt.Errorf("a worker's result cannot be read; is it of this release? %w", err)
		}
		f.advanced(i+1, len(jobs))
		return each(i, &r)
	})
}

// look runs a step that has findings. It reports and drops the parts that fail, and visits the others.
func (f *fleet) look(ctx context.Context, s spec, model *segment.Model, each func(*result), visit func(*part, finding)) error {
	err := f.run(ctx, s, model, func(job int, r *result) error {
		if len(r.Findings) != len(f.jobs[job]) {
			return fmt.Errorf("a worker answered for %d inputs of %d", len(r.Findings), len(f.jobs[job]))
		}
		var usable []part
		for i, p := range f.jobs[job] {
			if p.Error = r.Findings[i].Error; !f.failed.addUnit(p.Unit) {
				visit(&p, r.Findings[i])
				usable = append(usable, p)
			}
		}
		f.jobs[job] = usable
		each(r)
		return nil
	})
	f.jobs = slices.DeleteFunc(f.jobs, func(parts []part) bool { return len(parts) == 0 })
	return err
}

// survey counts the texts of some columns in all the data.
func (f *fleet) survey(ctx context.Context, columns []textColumn) (map[string]map[string]int64, error) {
	s, counts := f.common, map[string]map[string]int64{}
	if s.Step, s.Texts = surveyStep, columns; len(columns) == 0 {
		return nil, nil
	}
	for _, c := range columns {
		counts[c.Name] = map[string]int64{}
	}
	return counts, f.look(ctx, s, nil, func(*result) {}, func(_ *part, found finding) {
		for i, texts := range found.Texts {
			for text, n := range texts {
				counts[columns[i].Name][text] += n
			}
		}
	})
}

// sample checks and numbers the sequences of a model's columns, and draws from them.
func (f *fleet) sample(ctx context.Context, model *segment.Model, strict bool, rowBytes int64) (*learn.Sample, error) {
	s, sample, first := f.common, new(learn.Sample), 0
	s.Step, s.Strict = sampleStep, strict
	return sample, f.look(ctx, s, model, func(r *result) { sample.Merge(r.Sample) }, func(p *part, found finding) {
		p.First, p.Memory = first, jobMemory+2*int64(found.Longest)*rowBytes
		first += found.Sequences
		f.failed.addSequences(found.Summary)
	})
}

// Expect runs an E-step on the workers.
func (f *fleet) Expect(ctx context.Context, round learn.Round) (*learn.Tally, error) {
	s, total := f.common, new(learn.Tally)
	s.Step, s.Subset, s.Blind = expectStep, round.Subset, round.Blind
	return total, f.run(ctx, s, round.Model, func(_ int, r *result) error { return total.Add(r.Tally) })
}
