package align

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// maxParked bounds the observations that are decoded and wait for a slower bundle before them.
const maxParked = 2 << 20

// A scheduler shares a job's bundles among cores. Each core reads a bundle, decodes it, and writes
// it if its turn has come; else it parks it for the core that writes the one before.
type scheduler struct {
	*run
	longest atomic.Int64 // of the sequences; where a row is one, of those read so far
	idle    atomic.Bool  // whether the job's own core has no more bundles to take, and is not lent
	helpers sync.WaitGroup

	reading sync.Mutex
	readers atomic.Int32 // cores that read or wait to
	taken   int          // bundles read
	ended   bool

	mutex   sync.Mutex
	changed sync.Cond
	turn    int // the bundle to be written next
	parked  map[int]*bundle
	waiting int64 // observations in those
	err     error
}

func (r *run) schedule() error {
	s := &scheduler{run: r, parked: map[int]*bundle{}}
	s.changed.L = &s.mutex
	longest := int64(bundleObservations)
	for i := range r.sequences.Entries {
		longest = max(longest, r.sequences.Entries[i].Rows)
	}
	s.longest.Store(longest)
	for s.wait(func() bool { return s.waiting <= maxParked }) == nil && s.step() {
	}
	s.idle.Store(true)
	s.helpers.Wait()
	return s.err
}

// lend finds a decoder its second core: the job's own if that is idle, or else the worker's.
func (s *scheduler) lend(memory int64) (giveBack func(), ok bool) {
	if s.idle.CompareAndSwap(true, false) {
		return func() { s.idle.Store(true) }, true
	}
	return s.Borrow(memory)
}

// wait waits until ready is true or the job has failed.
func (s *scheduler) wait(ready func() bool) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for s.err == nil && !ready() {
		s.changed.Wait()
	}
	return s.err
}

// recruit puts an idle core to work, unless it would only wait for the reader or the writer.
func (s *scheduler) recruit() {
	s.mutex.Lock()
	busy := s.err != nil || s.waiting > maxParked || s.readers.Load() > 0
	s.mutex.Unlock()
	if busy {
		return
	}
	if giveBack, ok := s.Borrow(s.sequenceMemory(s.longest.Load())); ok {
		s.helpers.Go(func() {
			more := s.step()
			if giveBack(); more {
				s.recruit()
			}
		})
	}
}

// step does one bundle, and reports whether there may be more.
func (s *scheduler) step() (more bool) {
	var err error
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
		}
		if err != nil {
			s.mutex.Lock()
			defer s.mutex.Unlock()
			s.err, more = cmp.Or(s.err, err), false
			s.changed.Broadcast()
		}
	}()
	b, more, err := s.take()
	if b == nil {
		return false
	}
	if more {
		s.recruit()
	}
	err = s.decode(b)
	if err == nil {
		err = s.deliver(b)
	}
	return more
}

func (s *scheduler) take() (b *bundle, more bool, err error) {
	s.readers.Add(1)
	defer s.readers.Add(-1)
	s.reading.Lock()
	defer s.reading.Unlock()
	if s.ended {
		return nil, false, nil
	}
	s.ended = true // stays so after an error or a panic
	if b, err = s.read(); b != nil {
		b.number, s.taken, s.ended = s.taken, s.taken+1, s.sequences.Peek() == nil
		s.longest.Store(max(s.longest.Load(), b.observations))
	}
	return b, !s.ended, err
}

// deliver parks a bundle, or else writes it and those parked right after it.
func (s *scheduler) deliver(b *bundle) error {
	s.mutex.Lock()
	if b.number != s.turn {
		s.parked[b.number], s.waiting = b, s.waiting+b.weight()
		b = nil
	}
	s.mutex.Unlock()
	for b != nil {
		if err := s.write(b); err != nil {
			return err
		}
		s.mutex.Lock()
		s.turn++
		if b = s.parked[s.turn]; b != nil {
			s.waiting -= b.weight()
			delete(s.parked, s.turn)
		}
		s.changed.Broadcast()
		s.mutex.Unlock()
	}
	return nil
}

// weight counts a bundle of many short sequences as a full one, for its diagnostics.
func (b *bundle) weight() int64 { return max(b.observations, 2*bundleObservations) }
