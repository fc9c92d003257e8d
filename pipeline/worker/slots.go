package worker

import (
	"context"
	"slices"
	"sync"
)

// need is what a job asks of its worker.
type need struct {
	memory int64
	alone  bool // no other job may run beside it
}

// slots shares a worker's cores and memory among its jobs. Jobs are admitted
// in order of arrival, so a large one is not passed by small ones for ever.
type slots struct {
	cores  int
	budget int64

	mu      sync.Mutex
	changed *sync.Cond
	inHand  int     // jobs taken from the queue, running or not
	waiting []*need // of those, the ones that ask to run
	running int
	yielded int   // of those, the ones that only wait for storage
	alone   bool  // the running job must stay alone
	busy    int   // cores of running jobs, and borrowed ones
	used    int64 // memory, likewise
}

func newSlots(cores int, budget int64) *slots {
	s := &slots{cores: cores, budget: budget}
	s.changed = sync.NewCond(&s.mu)
	return s
}

func (s *slots) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.changed.Broadcast()
}

// await reports whether ready became true before ctx was done. The caller holds the lock.
func (s *slots) await(ctx context.Context, ready func() bool) bool {
	if ready() {
		return true
	}
	defer context.AfterFunc(ctx, func() { s.update(func() {}) })()
	for !ready() {
		if ctx.Err() != nil {
			return false
		}
		s.changed.Wait()
	}
	return true
}

// yieldsPerCore covers the several round trips of a commit. Beyond it, slow storage holds the worker back.
const yieldsPerCore = 3

// seats is how many jobs may run.
func (s *slots) seats() int { return s.cores + min(s.yielded, yieldsPerCore*s.cores) }

// room waits until another job could start, as far as is known without seeing it.
func (s *slots) room(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.await(ctx, func() bool { return s.inHand < s.seats() && len(s.waiting) == 0 && !s.alone })
}

// take counts a job as in hand until drop is first called.
func (s *slots) take() (drop func()) {
	s.update(func() { s.inHand++ })
	return sync.OnceFunc(func() { s.update(func() { s.inHand-- }) })
}

// admit waits until a job may run, and reports false if ctx ends first. It does
// not wait for a borrowed core, which soon comes back.
func (s *slots) admit(ctx context.Context, n need) (release func(), ok bool) {
	s.update(func() {
		s.waiting = append(s.waiting, &n)
		ok = s.await(ctx, func() bool {
			return s.waiting[0] == &n && !s.alone && s.running < s.seats() && s.used+n.memory <= s.budget && (!n.alone || s.running == 0)
		})
		s.waiting = slices.DeleteFunc(s.waiting, func(other *need) bool { return other == &n })
		if ok {
			s.running, s.busy, s.used, s.alone = s.running+1, s.busy+1, s.used+n.memory, n.alone
		}
	})
	return func() {
		s.update(func() { s.running, s.busy, s.used, s.alone = s.running-1, s.busy-1, s.used-n.memory, false })
	}, ok
}

func (s *slots) borrow(memory int64) (giveBack func(), ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.busy >= s.cores || s.used+memory > s.budget {
		return nil, false
	}
	s.busy, s.used = s.busy+1, s.used+memory
	return sync.OnceFunc(func() { s.update(func() { s.busy, s.used = s.busy-1, s.used-memory }) }), true
}

func (s *slots) yield() (resume func()) {
	s.update(func() { s.yielded, s.busy = s.yielded+1, s.busy-1 })
	return sync.OnceFunc(func() { s.update(func() { s.yielded, s.busy = s.yielded-1, s.busy+1 }) })
}
