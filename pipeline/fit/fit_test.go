package fit

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mixseg/mixseg/codec/codectest"
	"github.com/mixseg/mixseg/codec/modelfile"
	"github.com/mixseg/mixseg/pipeline/queue"
	"github.com/mixseg/mixseg/pipeline/simulate"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/usage"
	"github.com/mixseg/mixseg/pipeline/worker"
	"github.com/mixseg/mixseg/schemas"
	"github.com/mixseg/mixseg/segment/learn"
)

const twoStates = `{"version": 1, "states": ["a", "b"], "components": [{"initial": [0.5, 0.5], "transition": [[0.9, 0.1], [0.1, 0.9]],
	"emissions": [{"family": "gaussian", "columns": ["x"], "mean": [[0], [1]], "variance": [[1], [1]]}]}]}`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// bed runs fits of the files in a folder on an embedded queue, and watches them.
type bed struct {
	*testing.T
	Request
	in string

	mu        sync.Mutex
	notes     []string
	steps     int
	stopAfter int
	stop      func()
	jobs      int
}

func newBed(t *testing.T) *bed {
	b := &bed{T: t, in: t.TempDir()}
	b.Request = Request{Inputs: []string{b.in}, Out: filepath.Join(t.TempDir(), "model.json"), Cores: 1, Watcher: b,
		Options: Options{Search: learn.DefaultSearch(false), States: "2", Scope: "file"}}
	b.Restarts, b.Iterations, b.Tolerance = 1, 6, 0
	b.Queue = func(roots []string) (*queue.Queue, func(), error) {
		kind := Kind()
		return worker.Open(t.Context(), "", worker.Config{Roots: roots, Cores: b.Cores, Kinds: worker.Kinds{KindName: {
			Run: func(ctx context.Context, task *worker.Task) ([]byte, error) {
				b.mu.Lock()
				b.jobs++
				b.mu.Unlock()
				return kind.Run(ctx, task)
			}}}})
	}
	return b
}

func (b *bed) Note(text string) { b.notes = append(b.notes, text) }

func (b *bed) Update(_ float64, detail string) {
	if strings.Contains(detail, "iteration") {
		if b.steps++; b.steps == b.stopAfter {
			b.stop()
		}
	}
}

func (b *bed) simulate(name string, sequences, length int, seed uint64) {
	must(0, simulate.Run(b.T.Context(), store.Unconfined(), simulate.Request{Model: must(modelfile.Parse([]byte(twoStates))),
		Out: filepath.Join(b.in, name), Sequences: sequences, Length: length, Seed: seed, Progress: func(int64) {}}))
}

// run interrupts the fit after some steps, unless that is 0.
func (b *bed) run(steps int) (*Summary, error) {
	ctx, cancel := context.WithCancel(b.T.Context())
	defer cancel()
	b.notes, b.steps, b.jobs, b.stopAfter, b.stop = nil, 0, 0, steps, cancel
	return Run(ctx, store.Unconfined(), b.Request)
}

// model fits, requires that nothing is left but the model, and takes that away.
func (b *bed) model() string {
	b.Helper()
	if _, err := b.run(0); err != nil {
		b.Fatal(err)
	}
	data := codectest.ReadFile(b.T, b.Out)
	must(0, os.Remove(b.Out))
	if left := must(os.ReadDir(filepath.Dir(b.Out))); len(left) > 0 {
		b.Errorf("the fit left %v", left)
	}
	return string(data)
}

func (b *bed) noted(text string) {
	b.Helper()
	if !slices.ContainsFunc(b.notes, func(note string) bool { return strings.Contains(note, text) }) {
		b.Errorf("no note says %q: %q", text, b.notes)
	}
}

func TestCoresDoNotChangeTheModel(t *testing.T) {
	b := newBed(t)
	for i, name := range []string{"a.parquet", "b.parquet", "c.parquet"} {
		b.simulate(name, 40, 1000+300*i, uint64(i))
	}
	b.States, b.Components, b.Iterations = "1..2", "2", 2
	want := b.model()
	if b.Cores = 5; b.model() != want {
		t.Error("five cores give another model than one")
	}
}

func TestAnInterruptedFitResumes(t *testing.T) {
	b := newBed(t)
	b.simulate("a.parquet", 10, 500, 1)
	want, all := b.model(), b.jobs
	interrupt := func() {
		if _, err := b.run(5); !errors.Is(err, context.Canceled) {
			t.Fatalf("the interruption gave %v", err)
		}
	}

	interrupt()
	b.States, b.Labels, b.Substates = "", schemas.TrueStateColumn, "mistyped=2"
	if _, err := b.run(0); !usage.Is(err) {
		t.Errorf("a wrong call, which must leave the checkpoint alone, gave %v", err)
	}
	b.States, b.Labels, b.Substates = "2", "", ""
	if b.model() != want || b.jobs != all-5 {
		t.Errorf("the resumed fit differs, or took %d jobs of %d", b.jobs, all)
	}
	b.noted("resuming")

	hidden := filepath.Join(filepath.Dir(b.Out), ".model.json.unfinished")
	for name, change := range map[string]func(){
		"option": func() { b.Seed++ },
		"input":  func() { b.simulate("a.parquet", 10, 501, b.Seed+2) },
		"damage": func() {
			data := codectest.ReadFile(t, hidden)
			data[len(data)/2]++
			must(0, os.WriteFile(hidden, data, 0o600))
		},
	} {
		interrupt()
		change()
		got := b.model()
		if b.noted("afresh"); got != b.model() {
			t.Errorf("a stale checkpoint was used after a change of %s", name)
		}
	}
}

func TestAModelThatAppearsMeanwhileIsKept(t *testing.T) {
	b := newBed(t)
	b.simulate("a.parquet", 2, 100, 1)
	b.stopAfter, b.stop = 1, func() { must(0, os.WriteFile(b.Out, []byte("theirs"), 0o600)) }
	if _, err := Run(t.Context(), store.Unconfined(), b.Request); err == nil || string(codectest.ReadFile(t, b.Out)) != "theirs" {
		t.Errorf("the other file was replaced; the error is %v", err)
	}
}

func TestALargeFileIsSharedWithoutLoss(t *testing.T) {
	b := newBed(t)
	const sequences, length = 330, 10_007
	b.simulate("a.parquet", sequences, length, 1)
	b.States, b.Labels, b.Iterations = "", schemas.TrueStateColumn, 1
	s := must(b.run(0))
	if rounds := 4; s.Sequences != sequences || s.Observations != sequences*length || b.jobs < 2*rounds {
		t.Errorf("%d sequences and %d observations, in %d jobs", s.Sequences, s.Observations, b.jobs)
	}
	if math.Abs(s.States[0].Share-0.5) > 0.01 {
		t.Errorf("the states are %v", s.States)
	}
}

func TestSequencesAreKeptOnlyForOneFitAndWithinTheBudget(t *testing.T) {
	b := newBed(t)
	for budget, kept := range map[int64]bool{1 << 30: true, 50_000: false} {
		b.simulate("a.parquet", 10, 500, 1)
		name, kind := filepath.Join(b.in, "a.parquet"), Kind()
		file := schemas.UnitFile{InputFile: schemas.InputFile{Path: "a.parquet", Size: must(os.Stat(name)).Size()}}
		expect := func(fit string) ([]byte, error) {
			job := must(schemas.NewJob(KindName, spec{Step: expectStep, Fit: fit, Parent: b.in, Model: []byte(twoStates),
				Parts: []part{{Unit: schemas.Unit{Files: []schemas.UnitFile{file}}}}}))
			return kind.Run(t.Context(), worker.NewTask(job, store.Unconfined(), 2, budget))
		}
		first := must(expect("one"))
		if !slices.Equal(first, must(expect("one"))) {
			t.Errorf("budget %d: the second round differs", budget)
		}
		must(0, os.Remove(name))
		if _, err := expect("one"); (err == nil) != kept {
			t.Errorf("budget %d: without the file, the error is %v", budget, err)
		}
		if _, err := expect("another"); err == nil {
			t.Errorf("budget %d: another fit was given the first one's sequences", budget)
		}
	}
}
