// Package worker runs jobs from the queue within a budget of cores and memory,
// and decides what follows from each attempt: done, try again, or give up.
//
// The worker command and the workers embedded in submit are the same code.
package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/mixseg/mixseg/pipeline/queue"
	"github.com/mixseg/mixseg/pipeline/store"
)

// The defaults of Config.
const (
	DefaultAttempts = 12 // about 18 minutes of delays
	DefaultStall    = 30 * time.Minute
)

// Config describes a worker. Only Kinds and Roots are required.
type Config struct {
	Kinds Kinds
	Roots []string // the only places that jobs may read and write

	Cores    int           // default: all
	Memory   int64         // the budget in bytes; default: from the machine or its cgroup
	Attempts int           // of a job that meets passing faults
	Stall    time.Duration // without progress, after which a job counts as hung
	Grace    time.Duration // for the jobs in hand to finish, once told to stop
	Log      *slog.Logger  // default: none
}

// Worker takes jobs from a queue.
type Worker struct {
	config Config
	name   string
	queue  *queue.Queue
	store  *store.Store
	slots  *slots
	counts counts

	intake  *queue.Intake
	end     context.CancelFunc // of the intake and every delivery
	retract func()             // its announcement

	mu      sync.Mutex
	running map[string]int // by batch
}

// New joins the fleet, and sets the process's soft memory limit to the budget.
// Run must follow.
func New(q *queue.Queue, c Config) (*Worker, error) {
	st, err := store.Confined(c.Roots...)
	if err != nil {
		return nil, err
	}
	if c.Memory == 0 {
		c.Memory = defaultBudget()
	}
	limitMemory(c.Memory)
	c.Cores = cmp.Or(c.Cores, runtime.GOMAXPROCS(0))
	c.Attempts, c.Stall = cmp.Or(c.Attempts, DefaultAttempts), cmp.Or(c.Stall, DefaultStall)
	c.Log = cmp.Or(c.Log, slog.New(slog.DiscardHandler))
	w := &Worker{
		config: c, name: Name(), queue: q, store: st,
		slots: newSlots(c.Cores, c.Memory), running: map[string]int{},
	}
	life, end := context.WithCancel(context.Background())
	w.end = end
	if w.intake, err = q.Intake(life); err == nil {
		w.retract, err = q.Announce(w.describe)
	}
	return w, err
}

// Name is what a worker in this process is called: its host and its process id.
func Name() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("%s/%d", host, os.Getpid())
}

func (w *Worker) describe() queue.Worker {
	w.mu.Lock()
	defer w.mu.Unlock()
	return queue.Worker{Name: w.name, Cores: w.config.Cores, Memory: w.config.Memory, Running: maps.Clone(w.running), Barred: w.intake.Barred()}
}

// countRunning notes that a job of a batch has started or ended.
func (w *Worker) countRunning(batch string, change int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.running[batch] += change; w.running[batch] == 0 {
		delete(w.running, batch)
	}
}

var errStopping = errors.New("the worker is stopping")

// windDown is how long a stopped job has to clean up, and then how long the
// broker has to hear of it.
const windDown = 2 * time.Second

// Run works until ctx is done. It then takes no more jobs, gives those in hand
// Config.Grace to finish, and hands back the rest.
func (w *Worker) Run(ctx context.Context) error {
	defer w.end()
	c := w.config
	c.Log.Info("worker started", "name", w.name, "cores", c.Cores, "memory", c.Memory, "roots", c.Roots)
	taking, stopTaking := context.WithCancel(ctx)
	working, stopWorking := context.WithCancel(context.Background())
	defer stopWorking()
	var jobs sync.WaitGroup
	err := w.intake.Serve(taking, w.slots.room, func(d *queue.Delivery) {
		a := &attempt{Worker: w, Delivery: d, drop: w.slots.take()}
		jobs.Go(func() { a.handle(taking, working) })
	})
	stopTaking()
	w.retract()
	defer time.AfterFunc(c.Grace, stopWorking).Stop()
	defer time.AfterFunc(c.Grace+2*windDown, w.end).Stop()
	jobs.Wait()
	c.Log.Info("worker stopped")
	return err
}

// Open gives a submitter its queue: that at natsURL, which needs nothing of c,
// or, if natsURL is empty, an embedded one with a worker of its own. Stop waits
// for that worker's jobs to clean up.
func Open(ctx context.Context, natsURL string, c Config) (q *queue.Queue, stop func(), err error) {
	if natsURL != "" {
		if q, err = queue.Connect(ctx, natsURL, queue.Options{Log: c.Log}); err != nil {
			return nil, nil, err
		}
		return q, q.Close, nil
	}
	if q, err = queue.Embed(); err != nil {
		return nil, nil, err
	}
	c.Attempts = cmp.Or(c.Attempts, 3)       // somebody is waiting, and can run the command again
	c.Stall = cmp.Or(c.Stall, math.MaxInt64) // no other worker could take a job over
	w, err := New(q, c)
	if err != nil {
		q.Close()
		return nil, nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { _ = w.Run(ctx) }) // it fails only when the queue is closed
	return q, func() { cancel(); running.Wait(); q.Close() }, nil
}
