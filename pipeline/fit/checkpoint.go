package fit

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io/fs"
	"time"

	"github.com/mixseg/mixseg/codec/modelfile"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/segment/learn"
)

// A checkpoint is written at most every saveEvery, and so as to take at most one
// part in saveShare of the time.
const (
	saveEvery = time.Second
	saveShare = 20
)

// checkpoint keeps the stages of an unfinished fit in a hidden file beside its model.
type checkpoint struct {
	store  *store.Store
	place  string
	key    [sha256.Size]byte // of all that decides the model
	stages map[string]learn.Climb
	due    time.Time
	// stale says that the file was another fit's. It stays until this one has something to save.
	stale bool
}

// saved is the file. It is only read by the release that wrote it, which the key sees to.
type saved struct {
	Key    [sha256.Size]byte
	Stages map[string]savedStage
}

// savedStage is a Climb with its models as model files.
type savedStage struct {
	Model, Plain []byte
	Tally        *learn.Tally
	Objectives   []float64
	Converged    bool
	Run          int
}

// openCheckpoint reads what an earlier fit left, if that had the same identity. With nothing
// there it writes at once, which shows that the model can be written later.
func openCheckpoint(ctx context.Context, st *store.Store, out string, identity ...any) (*checkpoint, error) {
	text, err := json.Marshal(identity)
	if err != nil {
		return nil, err
	}
	c := &checkpoint{store: st, place: store.Join(store.Dir(out), "."+store.Base(out)+".unfinished"),
		key: sha256.Sum256(text), stages: map[string]learn.Climb{}}
	data, err := st.ReadFile(ctx, c.place)
	if errors.Is(err, fs.ErrNotExist) {
		return c, c.save(ctx)
	}
	if c.stale = !c.load(data); c.stale {
		clear(c.stages)
	}
	return c, err
}

// load reports whether data is a sound checkpoint of this fit.
func (c *checkpoint) load(data []byte) bool {
	var file saved
	body, sum := data[:max(len(data)-sha256.Size, 0)], data[max(len(data)-sha256.Size, 0):]
	if want := sha256.Sum256(body); string(sum) != string(want[:]) || decode(body, &file) != nil || file.Key != c.key {
		return false
	}
	for name, stage := range file.Stages {
		model, err := modelfile.Parse(stage.Model)
		plain, errPlain := modelfile.Parse(stage.Plain)
		if err != nil || errPlain != nil {
			return false
		}
		c.stages[name] = learn.Climb{Model: model.Model, Plain: plain.Model,
			Tally: stage.Tally, Objectives: stage.Objectives, Converged: stage.Converged, Run: stage.Run}
	}
	return true
}

// note takes in a step, and saves if that is due.
func (c *checkpoint) note(ctx context.Context, stage string, climb learn.Climb) error {
	if c.stages[stage] = climb; time.Now().Before(c.due) {
		return nil
	}
	return c.save(ctx)
}

func (c *checkpoint) save(ctx context.Context) error {
	start, file := time.Now(), saved{Key: c.key, Stages: map[string]savedStage{}}
	defer func() { c.due = time.Now().Add(max(saveEvery, saveShare*time.Since(start))) }()
	for name, climb := range c.stages {
		model, err := modelfile.Marshal(climb.Model, nil)
		plain, errPlain := modelfile.Marshal(climb.Plain, nil)
		if err := errors.Join(err, errPlain); err != nil {
			return err
		}
		file.Stages[name] = savedStage{model, plain, climb.Tally, climb.Objectives, climb.Converged, climb.Run}
	}
	data, err := encode(file)
	if err != nil {
		return err
	}
	sum := sha256.Sum256(data)
	return c.store.WriteFile(ctx, c.place, append(data, sum[:]...))
}

// close removes the file, unless the fit is unfinished and has something to resume from.
func (c *checkpoint) close(ctx context.Context, finished bool) error {
	const patience = 10 * time.Second
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	switch {
	case !finished && len(c.stages) > 0:
		return c.save(ctx)
	case !finished && c.stale:
		return nil
	}
	return c.store.Remove(ctx, c.place)
}
