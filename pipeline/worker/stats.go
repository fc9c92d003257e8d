package worker

import "sync/atomic"

type counts struct{ done, failed, retried, returned, dropped, work, stuck atomic.Int64 }

// Stats is a worker's state, and its totals since it started.
type Stats struct {
	Attempts map[string]int64 // by how they ended: done, failed, retried, returned or dropped
	Work     int64            // as its jobs reported it

	Running, Stuck     int // jobs; a stuck one was told to stop and has not
	Cores, BusyCores   int
	Budget, UsedMemory int64 // in bytes, by the jobs' estimates
	Connected          bool
}

// Stats returns the worker's present state.
func (w *Worker) Stats() Stats {
	c, s := &w.counts, w.slots
	s.mu.Lock()
	defer s.mu.Unlock()
	return Stats{
		Attempts: map[string]int64{
			"done": c.done.Load(), "failed": c.failed.Load(), "retried": c.retried.Load(),
			"returned": c.returned.Load(), "dropped": c.dropped.Load(),
		},
		Work: c.work.Load(), Running: s.running, Stuck: int(c.stuck.Load()),
		Cores: s.cores, BusyCores: s.busy, Budget: s.budget, UsedMemory: s.used, Connected: w.queue.Connected(),
	}
}
