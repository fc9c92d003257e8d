package worker_test

import (
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/mixseg/mixseg/pipeline/queue"
	"github.com/mixseg/mixseg/pipeline/testbed"
	"github.com/mixseg/mixseg/pipeline/worker"
	"github.com/mixseg/mixseg/schemas"
)

func TestMain(m *testing.M) {
	testbed.Widen()
	goleak.VerifyTestMain(m)
}

// call is one run of a job, which the test ends by sending to end.
type call struct {
	*worker.Task
	ctx  context.Context
	name string
	end  chan error
}

// rig is a real broker, a submitter's connection, and workers whose jobs do
// what the test says.
type rig struct {
	*queue.Queue
	t        *testing.T
	broker   *testbed.Broker
	log      testbed.Output
	calls    chan call
	failed   chan string
	finished chan []queue.Outcome
}

// newRig makes the test parallel: it mostly waits for leases.
func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{t: t, broker: testbed.NATS(t), calls: make(chan call, 100), failed: make(chan string, 100), finished: make(chan []queue.Outcome, 100)}
	r.Queue = r.connect()
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(r.log.String())
		}
	})
	return r
}

func (r *rig) connect() *queue.Queue {
	q := must(queue.Connect(r.t.Context(), r.broker.URL, queue.Options{Lease: 2 * time.Second}))
	r.t.Cleanup(q.Close)
	return q
}

// hand is a worker of the rig. Closing its queue is, to the broker, its death.
type hand struct {
	*worker.Worker
	queue *queue.Queue
	stop  func()
}

func (r *rig) hire(c worker.Config) hand {
	c.Log = slog.New(slog.NewTextHandler(&r.log, nil))
	c.Kinds = worker.Kinds{"test": {
		Run: func(ctx context.Context, t *worker.Task) ([]byte, error) {
			c := call{Task: t, ctx: ctx, end: make(chan error, 1)}
			if err := t.Decode(&c.name); err != nil {
				return nil, err
			}
			r.calls <- c
			stop := ctx.Done()
			if c.name == "deaf" {
				stop = r.t.Context().Done()
			}
			select {
			case err := <-c.end:
				if c.name == "panic" {
					panic("broken")
				}
				return []byte(c.name), err
			case <-stop:
				return nil, ctx.Err()
			}
		},
		Failed: func(_ context.Context, _ *worker.Task, cause error) error { r.failed <- cause.Error(); return nil },
		Finish: func(_ context.Context, _ *worker.Task, all []queue.Outcome) error { r.finished <- all; return nil },
	}}
	q := r.connect()
	w := must(worker.New(q, c))
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = w.Run(ctx) })
	h := hand{w, q, func() { cancel(); running.Wait() }}
	r.t.Cleanup(h.stop)
	return h
}

func job(name string, memory int64) schemas.Job {
	return schemas.Job{Kind: "test", Spec: []byte(strconv.Quote(name)), Work: 10, Memory: memory}
}

func jobs(prefix string, n int) (all []schemas.Job) {
	for i := range n {
		all = append(all, job(fmt.Sprint(prefix, i), 0))
	}
	return all
}

func (r *rig) submit(place string, all ...schemas.Job) *queue.Batch {
	return must(r.Submit(r.t.Context(), place, "", all, schemas.Job{Kind: "test"}))
}

func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(testbed.Patience):
		t.Fatal("gave up waiting")
		panic("unreachable")
	}
}

// next waits for a job to start, which must be the one named.
func (r *rig) next(name string) call {
	r.t.Helper()
	c := receive(r.t, r.calls)
	if name != "" && c.name != name {
		r.t.Fatalf("%s started, not %s", c.name, name)
	}
	return c
}

// none lets some time pass in which no job may start.
func (r *rig) none(during time.Duration) {
	r.t.Helper()
	select {
	case c := <-r.calls:
		r.t.Fatalf("%s started", c.name)
	case <-time.After(during):
	}
}

// outcomes follows a batch to its end, and returns its outcomes by index.
func (r *rig) outcomes(b *queue.Batch) []queue.Outcome {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), testbed.Patience)
	defer cancel()
	all, count := make([]queue.Outcome, b.Jobs), 0
	if err := b.Follow(ctx, func(o queue.Outcome) { all[o.Job] = o; count++ }, nil); err != nil || count != b.Jobs {
		r.t.Fatalf("%d outcomes of %d: %v", count, b.Jobs, err)
	}
	return all
}
