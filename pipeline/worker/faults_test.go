package worker_test

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/mixseg/mixseg/pipeline/queue"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/testbed"
	"github.com/mixseg/mixseg/pipeline/worker"
	"github.com/mixseg/mixseg/schemas"
)

func TestPassingFaultsAreRetriedAndOthersAreNot(t *testing.T) {
	r := newRig(t)
	r.hire(worker.Config{Cores: 1, Attempts: 3})
	full := store.Passing(errors.New("disk full"))
	for _, c := range []struct {
		name string
		ends []error
		want string
	}{
		{"mends", []error{full, nil}, ""},
		{"stays", []error{full, full, full}, "disk full (attempt 3 of 3)"},
		{"permanent", []error{errors.New("damaged")}, "damaged"},
		{"panic", []error{nil}, "internal error, please report it: broken"},
	} {
		b := r.submit(c.name, job(c.name, 0))
		for _, err := range c.ends {
			r.next(c.name).end <- err
		}
		if got := r.outcomes(b)[0].Error; got != c.want || got != "" && receive(t, r.failed) != got {
			t.Errorf("%s: %q", c.name, got)
		}
	}
	if log := r.log.String(); !strings.Contains(log, "delay=1s") || !strings.Contains(log, "delay=2s") {
		t.Error("the delay does not grow")
	}
}

func TestAnUnknownKindFailsByName(t *testing.T) {
	r := newRig(t)
	r.hire(worker.Config{Attempts: 1})
	if got := r.outcomes(r.submit("out", schemas.Job{Kind: "later"}))[0].Error; !strings.Contains(got, `no "later" jobs`) {
		t.Error(got)
	}
}

func TestALongJobRunsOnceEvenWhenTheBrokerIsAway(t *testing.T) {
	r := newRig(t)
	r.hire(worker.Config{Cores: 1})
	b := r.submit("out", job("long", 0))
	c := r.next("long")
	r.hire(worker.Config{Cores: 1})
	r.none(5 * time.Second)
	r.broker.Kill()
	r.none(3 * time.Second) // the lease runs out
	r.broker.Restart()
	r.none(5 * time.Second)
	c.end <- nil
	if o := r.outcomes(b)[0]; o.Error != "" || len(r.calls) > 0 {
		t.Errorf("%+v", o)
	}
}

func TestStoppingFinishesOrHandsBack(t *testing.T) {
	r := newRig(t)
	b := r.submit("out", jobs("j", 2)...)
	patient := r.hire(worker.Config{Cores: 1, Grace: time.Hour})
	c := r.next("j0")
	time.AfterFunc(300*time.Millisecond, func() { c.end <- nil })
	patient.stop()
	for range 7 { // more often than a job may lose its worker
		hasty := r.hire(worker.Config{Cores: 1, Attempts: 1})
		r.next("j1")
		hasty.stop()
	}
	r.hire(worker.Config{Cores: 1})
	r.next("j1").end <- nil
	if all := r.outcomes(b); all[0].Error+all[1].Error != "" {
		t.Errorf("%+v", all)
	}
}

func TestAJobThatKillsWorkersIsRetiredAndItsNeighbourIsNot(t *testing.T) {
	r := newRig(t)
	b := r.submit("out", job("poison", 0), job("innocent", 0))
	for deaths := range 5 {
		h := r.hire(worker.Config{Cores: 2})
		c := r.next("")
		if deaths < 2 {
			r.next("")
		} else if r.none(200 * time.Millisecond); c.name == "innocent" { // suspects run alone
			c.end <- nil
			r.next("poison")
			testbed.Until(t, "the innocent job is done", func() bool { return len(must(b.Outcomes(t.Context()))) == 1 })
		}
		h.queue.Close()
		h.stop()
	}
	r.hire(worker.Config{Cores: 2})
	if len(must(b.Outcomes(t.Context()))) == 0 || must(b.Outcomes(t.Context()))[0].Job != 1 {
		r.next("innocent").end <- nil
	}
	if all := r.outcomes(b); !strings.HasPrefix(all[0].Error, "retired") || all[1].Error != "" || receive(t, r.failed) != all[0].Error {
		t.Errorf("%+v", all)
	}
}

func TestAJobWithoutProgressIsStopped(t *testing.T) {
	r := newRig(t)
	h := r.hire(worker.Config{Cores: 3, Attempts: 1, Stall: 2 * time.Second, Roots: []string{t.TempDir()}})
	b := r.submit("out", job("slow", 0), job("hung", 0), job("deaf", 0))
	var slow call
	for range 3 {
		if c := r.next(""); c.name == "slow" {
			slow = c
		}
	}
	testbed.Until(t, "both have failed", func() bool {
		slow.Advance(0)
		return len(r.failed) == 2
	})
	slow.end <- nil
	all := r.outcomes(b)
	if all[0].Error != "" || !strings.Contains(all[1].Error, "no progress") || all[2].Error != all[1].Error || h.Stats().Stuck != 1 {
		t.Errorf("%+v, %+v", all, h.Stats())
	}
}

func TestALostStoreIsReportedAndWorkersCarryOn(t *testing.T) {
	r := newRig(t)
	r.hire(worker.Config{Cores: 1})
	b := r.submit("out", job("before", 0))
	c := r.next("before")
	r.broker.Kill()
	if err := os.RemoveAll(r.broker.Store); err != nil {
		t.Fatal(err)
	}
	r.broker.Restart()
	if err := b.Follow(t.Context(), nil, nil); !errors.Is(err, queue.ErrLost) {
		t.Errorf("follow: %v", err)
	}
	receive(t, c.ctx.Done())
	b = r.submit("out", job("after", 0))
	r.next("after").end <- nil
	r.outcomes(b)
}

func TestAWorkerLeavesABatchOutsideItsRootsToOthers(t *testing.T) {
	r := newRig(t)
	r.hire(worker.Config{Cores: 1, Memory: gib})
	b := r.submit("out", jobs("j", 4)...)
	c := r.next("j0")
	r.hire(worker.Config{Cores: 1})
	r.next("j1").end <- store.ErrOutside
	r.none(time.Second)
	for range 3 {
		c.end <- nil
		c = r.next("")
	}
	c.end <- store.ErrOutside // from the last worker that might have done it
	if all := r.outcomes(b); len(r.failed) != 1 || all[1].Error != "" || !strings.Contains(all[3].Error, "--root") {
		t.Errorf("%+v", all)
	}
}
