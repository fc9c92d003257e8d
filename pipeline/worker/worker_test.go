package worker_test

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/mixseg/mixseg/pipeline/queue"
	"github.com/mixseg/mixseg/pipeline/testbed"
	"github.com/mixseg/mixseg/pipeline/worker"
	"github.com/mixseg/mixseg/schemas"
)

const gib = 1 << 30

func TestABatchFinishesWithoutItsSubmitter(t *testing.T) {
	r := newRig(t)
	ctx := t.Context()
	if fleet := must(r.Workers(ctx)); fleet != nil {
		t.Errorf("workers: %v", fleet)
	}
	const place = "s3://lake/a.b *>\n"
	if _, err := r.Find(ctx, place); !errors.Is(err, queue.ErrNoBatch) {
		t.Errorf("find: %v", err)
	}
	r.submit(place, jobs("j", 2)...)
	r.Close()
	r.hire(worker.Config{Cores: 1})
	r.next("j0").end <- nil
	last := r.next("j1")

	r.Queue = r.connect()
	b := must(r.Find(ctx, place))
	testbed.Until(t, "one outcome is there", func() bool { return len(must(b.Outcomes(ctx))) == 1 })
	if fleet := must(r.Workers(ctx)); b.Ended || b.Work != 20 || len(fleet) != 1 || fleet[0].Running[b.ID] != 1 {
		t.Errorf("batch %+v, workers %+v", b, fleet)
	}
	err := b.Follow(ctx, func(o queue.Outcome) { last.Advance(7) }, func(p queue.Progress) {
		if p == (queue.Progress{Job: 1, Done: 7}) {
			last.end <- errors.New("damaged")
		}
	})
	all := receive(t, r.finished)
	if err != nil || string(all[0].Result) != "j0" || all[1].Error != "damaged" || !must(r.Find(ctx, place)).Ended {
		t.Errorf("%+v, %v", all, err)
	}
}

func TestOnlyFreeCoresTakeJobs(t *testing.T) {
	r := newRig(t)
	b := r.submit("out", jobs("j", 3)...)
	r.hire(worker.Config{Cores: 2})
	first, second := r.next(""), r.next("")
	r.none(300 * time.Millisecond)
	r.hire(worker.Config{Cores: 1})
	for _, c := range []call{r.next("j2"), first, second} {
		c.end <- nil
	}
	if r.outcomes(b); strings.Contains(r.log.String(), "handed back") {
		t.Error("a job waited at a busy worker")
	}
}

func TestASmallBatchIsNotStuckBehindALargeOne(t *testing.T) {
	r := newRig(t)
	r.submit("large", jobs("large", 2000)...)
	r.hire(worker.Config{Cores: 1})
	c := r.next("large0")
	r.submit("small", jobs("small", 3)...)
	var order []string // from the first small job on
	for c.name != "small2" {
		c.end <- nil
		if c = r.next(""); order != nil || c.name == "small0" {
			order = append(order, c.name)
		}
		if c.name == "large1999" {
			t.Fatal("the small batch had to wait")
		}
	}
	c.end <- nil
	if len(order) > 10 {
		t.Errorf("the batches do not take turns: %q", order)
	}
}

func TestJobsKeepWithinTheMemoryBudget(t *testing.T) {
	r := newRig(t)
	r.hire(worker.Config{Cores: 3, Memory: 4 * gib, Attempts: 1})
	b := r.submit("out", job("a", 3*gib), job("b", 3*gib))
	first := r.next("")
	if _, ok := first.Borrow(2 * gib); ok {
		t.Error("borrowed past the budget")
	}
	r.none(1500 * time.Millisecond)
	first.end <- nil
	r.next("").end <- nil
	r.outcomes(b)

	if o := r.outcomes(r.submit("out", job("huge", 9*gib)))[0]; !strings.Contains(o.Error, "9.0 GiB") || !strings.Contains(o.Error, "--memory") {
		t.Errorf("with no worker large enough: %q", o.Error)
	}
	large := r.hire(worker.Config{Cores: 1, Memory: 16 * gib})
	must(large.queue.Workers(t.Context())) // by now the broker knows of it
	b = r.submit("out", job("huge1", 9*gib), job("huge2", 9*gib))
	for range 2 {
		c := r.next("")
		if c.Budget() != 16*gib {
			t.Error("the small worker took it")
		}
		c.end <- nil
	}
	r.outcomes(b)
}

func TestAJobBorrowsIdleCores(t *testing.T) {
	r := newRig(t)
	r.hire(worker.Config{Cores: 2})
	r.submit("one", job("a", 0))
	a := r.next("a")
	giveBack, ok := a.Borrow(0)
	if _, again := a.Borrow(0); !ok || again {
		t.Fatalf("borrowed %v, then %v", ok, again)
	}
	r.submit("two", job("b", 0))
	r.next("b")
	giveBack()
	if _, ok := a.Borrow(0); ok {
		t.Error("borrowed the other job's core")
	}
}

func TestJobsThatWaitForStorageLetAFewOthersRun(t *testing.T) {
	r := newRig(t)
	w := r.hire(worker.Config{Cores: 1})
	b := r.submit("out", jobs("j", 5)...)
	var calls []call
	var resumes []func()
	for range 4 {
		c := r.next("")
		calls, resumes = append(calls, c), append(resumes, c.Yield())
	}
	r.none(300 * time.Millisecond)
	if s := w.Stats(); s.Running != 4 || s.BusyCores != 0 {
		t.Errorf("%d jobs on %d cores", s.Running, s.BusyCores)
	}
	for i, c := range calls {
		resumes[i]()
		c.end <- nil
	}
	last := r.next("j4")
	if _, ok := last.Borrow(0); ok {
		t.Error("the worker has gained a core")
	}
	last.end <- nil
	r.outcomes(b)
}

func TestAJobThatWaitsForStorageKeepsItsMemory(t *testing.T) {
	r := newRig(t)
	r.hire(worker.Config{Cores: 1, Memory: 4 * gib})
	b := r.submit("out", job("a", 3*gib), job("b", 3*gib))
	first := r.next("a")
	resume := first.Yield()
	r.none(300 * time.Millisecond)
	resume()
	first.end <- nil
	r.next("b").end <- nil
	r.outcomes(b)
}

func TestCancelStopsRunningAndWaitingJobs(t *testing.T) {
	r := newRig(t)
	r.hire(worker.Config{Cores: 1})
	b := r.submit("out", jobs("j", 5)...)
	c := r.next("j0")
	if err := b.Cancel(t.Context()); err != nil {
		t.Fatal(err)
	}
	receive(t, c.ctx.Done())
	r.none(300 * time.Millisecond)
	if err := b.Follow(t.Context(), nil, nil); !errors.Is(err, queue.ErrCancelled) || len(r.failed)+len(r.finished) > 0 {
		t.Errorf("follow: %v", err)
	}
}

func TestSubmittingAgainKeepsOnlyEqualJobsRunning(t *testing.T) {
	r := newRig(t)
	r.hire(worker.Config{Cores: 2})
	old := r.submit("out", job("kept", 0), job("stale", 0))
	kept, stale := r.next(""), r.next("")
	if kept.name != "kept" {
		kept, stale = stale, kept
	}
	b := r.submit("out", job("kept", 0), job("new", 0))
	receive(t, stale.ctx.Done())
	r.next("new").end <- nil
	if err := old.Follow(t.Context(), nil, nil); !errors.Is(err, queue.ErrReplaced) || kept.ctx.Err() != nil {
		t.Errorf("follow: %v; the equal job: %v", err, kept.ctx.Err())
	}
	r.none(0)
	kept.end <- nil
	r.next("kept").end <- nil // a real handler would find its work done
	r.outcomes(b)
}

func TestRoundsCarryLargeMessagesInOrder(t *testing.T) {
	echo := worker.Config{Cores: 3, Kinds: worker.Kinds{"test": {Run: func(_ context.Context, t *worker.Task) ([]byte, error) {
		if string(t.Job.Spec) == `"bad"` {
			return nil, errors.New("no good")
		}
		return t.Job.Spec, nil
	}}}}
	r := newRig(t)
	ctx := t.Context()
	remote := must(worker.New(r.connect(), echo))
	go remote.Run(ctx) //nolint:errcheck // it ends with the test
	for _, url := range []string{"", r.broker.URL} {
		q, stop, err := worker.Open(ctx, url, echo)
		if err != nil {
			t.Fatal(err)
		}
		rounds := must(q.Rounds(ctx, "model"))
		for _, size := range []int{0, 3 << 20, 200 << 10, 5} {
			all, seen := append([]schemas.Job{job(strings.Repeat("x", size), 0)}, jobs("j", 300)...), 0
			err := rounds.Run(ctx, all, func(i int, result []byte) error {
				if seen++; i != seen-1 || !bytes.Equal(result, all[i].Spec) {
					t.Errorf("result %d came as number %d, with %d bytes", i, seen, len(result))
				}
				return nil
			})
			if err != nil || seen != len(all) {
				t.Fatalf("%d results: %v", seen, err)
			}
		}
		if err := rounds.Run(ctx, []schemas.Job{job("bad", 0)}, nil); err == nil || err.Error() != "no good" {
			t.Errorf("a failed job gives %v", err)
		}
		rounds.Close()
		stop()
	}
}
