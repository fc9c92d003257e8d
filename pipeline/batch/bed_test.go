package batch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/pipeline/plan"
	"github.com/mixseg/mixseg/pipeline/queue"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/testbed"
	"github.com/mixseg/mixseg/pipeline/worker"
	"github.com/mixseg/mixseg/schemas"
)

// A bed is a folder of CSV inputs and a place, with a kind of batch that
// writes its options and the input's one column name to a file for each input.
type bed struct {
	*testing.T
	store   *store.Store
	in, out string
	lake    *testbed.Lake // nil on disk
	kind    worker.Kind

	mu     sync.Mutex
	ran    []string
	during func(source string) // is called in the middle of each unit
}

// onBoth runs a test on disk and on S3.
func onBoth(t *testing.T, test func(*bed)) {
	t.Run("disk", func(t *testing.T) { test(newBed(t, t.TempDir(), nil)) })
	t.Run("s3", func(t *testing.T) {
		lake := testbed.S3(t)
		testbed.Setenv(t, lake.Env...)
		test(newBed(t, lake.Place, lake))
	})
}

func newBed(t *testing.T, top string, lake *testbed.Lake) *bed {
	b := &bed{T: t, store: store.Unconfined(), in: store.Join(top, "in"), out: store.Join(top, "out"), lake: lake}
	b.kind = Kind(func(header *schemas.BatchHeader) (*Work, error) {
		return &Work{Run: func(_ context.Context, task *Task) (schemas.Summary, error) {
			source := task.Sources[0]
			column := source.Table.Columns()[0].Name
			fmt.Fprint(task.Outputs[0]["copies"], string(header.Options), column)
			b.mu.Lock()
			b.ran = append(b.ran, source.Name)
			during := b.during
			b.mu.Unlock()
			if during != nil {
				during(source.Name)
			}
			if strings.HasPrefix(column, "bad") {
				return schemas.Summary{}, errors.New("bad column")
			}
			return schemas.Summary{Sequences: 1}, nil
		}}, nil
	})
	return b
}

func (b *bed) check(err error) {
	if b.Helper(); err != nil {
		b.Fatal(err)
	}
}

func (b *bed) write(name, column string) {
	b.check(b.store.WriteFile(b.Context(), store.Join(b.in, name), []byte(column+"\n1\n")))
}

func options(n int) string { return fmt.Sprintf(`{"n":%d}`, n) }

func (b *bed) start(n int, overwrite bool) (*Batch, error) {
	return Start(b.Context(), b.store, Request{
		Kind: "test", Options: json.RawMessage(options(n)), Inputs: []string{b.in}, Place: b.out, Overwrite: overwrite, Cores: 1,
		Plan: plan.Options{Scope: plan.FileScope, Inspect: func(source codec.Source, unit *schemas.Unit) error {
			unit.Files[0].Outputs = map[string]string{"copies": "copies/" + source.Name}
			return nil
		}},
	})
}

func (b *bed) mustStart(n int, overwrite bool) *Batch {
	b.Helper()
	batch, err := b.start(n, overwrite)
	b.check(err)
	return batch
}

// do runs one job as a worker would, without a queue.
func (b *bed) do(job schemas.BatchJob) error {
	message, err := schemas.NewJob("test", schemas.BatchJobSpec{Place: b.out, BatchJob: job})
	if err == nil {
		_, err = b.kind.Run(b.Context(), worker.NewTask(message, b.store, 1, 1<<30))
	}
	return err
}

// finish does a batch's remaining jobs, and returns its status.
func (b *bed) finish(batch *Batch) *Status {
	b.Helper()
	for _, job := range batch.unfinished() {
		b.check(b.do(job))
	}
	b.check(batch.seal(b.Context()))
	return b.status()
}

func (b *bed) status() *Status {
	b.Helper()
	batch, err := Open(b.Context(), b.store, b.out)
	b.check(err)
	status, err := batch.Status(b.Context())
	b.check(err)
	return status
}

func (b *bed) queue() *queue.Queue {
	q, stop, err := worker.Open(b.Context(), "", worker.Config{Kinds: worker.Kinds{"test": b.kind}, Roots: []string{b.in, b.out}, Cores: 2})
	b.check(err)
	b.Cleanup(stop)
	return q
}

// holds requires that the place has exactly the outputs of these inputs, by their columns, and no stray file.
func (b *bed) holds(n int, inputs map[string]string) {
	b.Helper()
	batch, err := Open(b.Context(), b.store, b.out)
	b.check(err)
	want := map[string]string{schemas.SuccessFile: ""}
	for name, column := range inputs {
		if strings.HasPrefix(column, "bad") {
			delete(want, schemas.SuccessFile)
		} else {
			want["copies/"+name] = options(n) + column
		}
	}
	files, err := batch.list(b.Context(), ".", nil)
	b.check(err)
	delete(files, schemas.BatchFile)
	for _, job := range batch.Jobs {
		delete(files, recordName(job.ID))
	}
	got := map[string]string{}
	for name, info := range files {
		data, err := b.store.ReadFile(b.Context(), info.Place)
		b.check(err)
		got[name] = string(data)
	}
	if !maps.Equal(got, want) {
		b.Fatalf("the place holds\n%v, want\n%v", got, want)
	}
}

type quiet struct{}

func (quiet) Update(float64, string) {}
func (quiet) Note(string)            {}
