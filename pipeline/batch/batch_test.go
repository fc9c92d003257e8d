package batch

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mixseg/mixseg/pipeline/queue"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/usage"
	"github.com/mixseg/mixseg/schemas"
)

func (b *bed) fill(n int) map[string]string {
	inputs := map[string]string{}
	for i := range n {
		name := fmt.Sprintf("%02d.csv", i)
		inputs[name] = "x"
		b.write(name, "x")
	}
	return inputs
}

func TestResumeRedoesOnlyWhatItMust(t *testing.T) {
	onBoth(t, func(b *bed) {
		inputs := b.fill(16) // in jobs of four
		set := func(name, column string) { inputs[name] = column; b.write(name, column) }
		set("01.csv", "bad")
		if s := b.finish(b.mustStart(1, false)); s.State != Failed || s.InputsDone != 15 || s.FailedInputs[0] != (InputFailure{"01.csv", "bad column"}) {
			b.Fatalf("the status is %+v", s)
		}
		b.holds(1, inputs)

		set("01.csv", "mended")
		set("02.csv", "changed")
		set("sub/new.csv", "new")
		b.check(b.store.Remove(b.Context(), store.Join(b.out, "copies/07.csv")))
		b.check(b.store.WriteFile(b.Context(), store.Join(b.out, "copies/08.csv"), []byte("cut")))
		b.ran = nil
		s := b.finish(b.mustStart(1, false))
		if slices.Sort(b.ran); strings.Join(b.ran, " ") != "01.csv 02.csv 07.csv 08.csv sub/new.csv" || s.Sequences != 17 {
			b.Fatalf("it ran %v, and counts %d sequences", b.ran, s.Sequences)
		}
		b.holds(1, inputs)

		b.check(b.store.Remove(b.Context(), store.Join(b.in, "03.csv")))
		delete(inputs, "03.csv")
		if _, err := b.start(1, false); !usage.Is(err) || !strings.Contains(err.Error(), "03.csv") {
			b.Fatalf("with an input gone, the error is %v", err)
		}
		b.ran = nil
		if b.finish(b.mustStart(1, true)); b.ran != nil {
			b.Fatalf("dropping an input ran %v", b.ran)
		}
		b.holds(1, inputs)
	})
}

// Whatever happens to the inputs and the options, and whenever old jobs
// turn up again, a batch that is run to its end holds its own results alone.
func TestRandomHistories(t *testing.T) {
	onBoth(t, func(b *bed) {
		random := rand.New(rand.NewPCG(3, 4))
		inputs, n := b.fill(9), 0
		var issued []schemas.BatchJob
		for step := range 60 {
			name := fmt.Sprintf("%02d.csv", 1+random.IntN(11))
			switch random.IntN(5) {
			case 0:
				n++
			case 1:
				b.check(b.store.Remove(b.Context(), store.Join(b.in, name)))
				delete(inputs, name)
			case 2, 3:
				inputs[name] = []string{"bad", "a", "b"}[random.IntN(3)] + strings.Repeat("x", step)
				b.write(name, inputs[name])
			}
			batch := b.mustStart(n, true)
			issued = append(issued, batch.unfinished()...)
			for range random.IntN(4) {
				b.check(b.do(issued[len(issued)-1-random.IntN(min(len(issued), 12))]))
			}
			switch random.IntN(3) {
			case 0:
				b.check(batch.Cancel(b.Context(), nil))
			case 1:
				b.finish(batch)
				b.holds(n, inputs)
			}
		}
	})
}

func TestJobOfReplacedBatchCommitsNothing(t *testing.T) {
	onBoth(t, func(b *bed) {
		inputs := b.fill(1)
		old := b.mustStart(1, false)
		b.during = func(string) {
			b.during = nil
			b.finish(b.mustStart(2, true))
		}
		b.check(b.do(old.Jobs[0]))
		b.holds(2, inputs)
	})
}

// On S3 a worker can be held up after its last check. What it then overwrites is reported, and redone.
func TestLateUploadIsRetracted(t *testing.T) {
	onBoth(t, func(b *bed) {
		if b.lake == nil {
			b.Skip("on a disk, the staged file is swept away")
		}
		inputs := b.fill(1)
		old := b.mustStart(1, false)
		var held atomic.Bool
		b.lake.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
			if r.Method == http.MethodPut && strings.Contains(r.URL.Path, "copies/") && !held.Swap(true) {
				b.finish(b.mustStart(2, true))
			}
			return false
		})
		b.check(b.do(old.Jobs[0]))
		b.holds(2, map[string]string{"00.csv": "bad"})
		if s := b.status(); s.State != Failed {
			b.Errorf("the batch is %s", s.State)
		}
		b.finish(b.mustStart(2, false))
		b.holds(2, inputs)
	})
}

func TestNewInputLeavesRunningJobAlone(t *testing.T) {
	onBoth(t, func(b *bed) {
		inputs := b.fill(1)
		b.during = func(string) {
			b.during, inputs["new.csv"] = nil, "x"
			b.write("new.csv", "x")
			b.mustStart(1, false)
		}
		b.check(b.do(b.mustStart(1, false).Jobs[0]))
		if b.finish(b.mustStart(1, false)); len(b.ran) != 2 {
			b.Errorf("it ran %v", b.ran)
		}
		b.holds(1, inputs)
	})
}

func TestSubmitsAtOnce(t *testing.T) {
	for name, settings := range map[string][]int{"same": {1, 1, 1}, "different": {1, 2, 3}} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(b *bed) {
				inputs := b.fill(20)
				errs := make([]error, len(settings))
				var all sync.WaitGroup
				for i, n := range settings {
					q := b.queue()
					all.Go(func() {
						var batch *Batch
						if batch, errs[i] = b.start(n, false); errs[i] == nil {
							errs[i] = batch.Run(b.Context(), q, quiet{})
						}
					})
				}
				all.Wait()
				winner := settings[max(0, slices.Index(errs, nil))]
				for i, err := range errs {
					if settings[i] == winner && err != nil || settings[i] != winner && !usage.Is(err) {
						b.Errorf("submit %d of %v: %v", i, settings, err)
					}
				}
				b.holds(winner, inputs)
			})
		})
	}
}

func TestCancelAndResume(t *testing.T) {
	onBoth(t, func(b *bed) {
		inputs := b.fill(4)
		batch := b.mustStart(1, false)
		b.check(b.do(batch.Jobs[0]))
		if s := b.status(); s.State != Stopped || s.InputsDone != 1 || s.InputsPending != 3 || s.Progress != 0.25 {
			b.Errorf("the status is %+v", s)
		}
		b.check(batch.Cancel(b.Context(), nil))
		if s := b.finish(batch); s.State != Cancelled || len(b.ran) != 1 {
			b.Errorf("after the cancel, the batch is %s, and ran %v", s.State, b.ran)
		}
		if s := b.finish(b.mustStart(1, false)); s.State != Done || len(b.ran) != 4 {
			b.Errorf("after the resume, the batch is %s, and ran %v", s.State, b.ran)
		}
		b.holds(1, inputs)
	})
}

func TestInputsOfRetiredJobRunAloneNextTime(t *testing.T) {
	b := newBed(t, t.TempDir(), nil)
	b.fill(16)
	batch := b.mustStart(1, false)
	spec := schemas.BatchFinishSpec{Place: b.out, Revision: batch.Revision, Jobs: []string{batch.Jobs[0].ID}}
	b.check(batch.conclude(t.Context(), spec, []queue.Outcome{{Job: 0, Error: "it kills its worker"}}))
	if s := b.finish(batch); s.InputsFailed != 4 || s.FailedInputs[0].Message != "it kills its worker" {
		t.Fatalf("the status is %+v", s)
	}
	if jobs := b.mustStart(1, false).unfinished(); len(jobs) != 4 {
		t.Errorf("the four inputs are in %d jobs", len(jobs))
	}
}

// A submit may die after it has replaced the plan, and before it has removed the old outputs.
func TestInterruptedOverwriteIsCompleted(t *testing.T) {
	onBoth(t, func(b *bed) {
		inputs := b.fill(2)
		batch := b.mustStart(1, false)
		b.finish(batch)
		b.check(b.store.WriteFile(b.Context(), store.Join(b.out, "copies/old.csv"), nil))
		batch.Obsolete, batch.Planned = []string{"copies/old.csv"}, time.Time{}
		b.check(batch.writePlan(b.Context()))
		b.finish(b.mustStart(1, false))
		b.holds(1, inputs)
	})
}
