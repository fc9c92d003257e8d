package fit

import (
	"sync"
	"time"

	"github.com/mixseg/mixseg/segment/learn"
)

// A worker keeps a fit's sequences for keepFor after its last job, but only for yieldAfter if another fit begins.
const (
	keepFor    = 2 * time.Minute
	yieldAfter = 3 * time.Second
)

// cache keeps decoded sequences between the rounds of fits, in up to half of a
// worker's memory. Nothing makes way for newer sequences: every round reads all of
// them, so what was dropped would be the next thing wanted.
type cache struct {
	sync.Mutex
	shelves     map[string]*shelf // by fit
	used, limit int64
}

// shelf is one fit's share of a cache.
type shelf struct {
	*cache
	fit     string
	parts   map[string][]learn.Sequence
	bytes   int64
	jobs    int
	closed  time.Time
	expired *time.Timer
}

// open returns a fit's shelf, which lasts at least until it is closed.
func (c *cache) open(fit string, budget int64) *shelf {
	c.Lock()
	defer c.Unlock()
	if c.limit = budget / 2; c.shelves == nil {
		c.shelves = map[string]*shelf{}
	}
	s := c.shelves[fit]
	if s == nil {
		for _, other := range c.shelves {
			if time.Since(other.closed) > yieldAfter {
				other.drop()
			}
		}
		s = &shelf{cache: c, fit: fit, parts: map[string][]learn.Sequence{}}
		c.shelves[fit], s.expired = s, time.AfterFunc(keepFor, s.expire)
	}
	s.jobs++
	return s
}

func (s *shelf) close() {
	s.Lock()
	defer s.Unlock()
	s.jobs, s.closed = s.jobs-1, time.Now()
	s.expired.Reset(keepFor)
}

func (s *shelf) expire() {
	s.Lock()
	defer s.Unlock()
	s.drop()
}

// drop lets go of a shelf that no job is using. The caller holds the lock.
func (s *shelf) drop() {
	if s.jobs == 0 && s.shelves[s.fit] == s {
		s.used, s.parts = s.used-s.bytes, nil
		delete(s.shelves, s.fit)
	}
}

func (s *shelf) get(part string) ([]learn.Sequence, bool) {
	s.Lock()
	defer s.Unlock()
	sequences, ok := s.parts[part]
	return sequences, ok
}

// box collects a part's sequences as they are read, while there is room.
type box struct {
	*shelf
	sequences []learn.Sequence
	held      int64
	full      bool
}

func (s *shelf) newBox() *box { return &box{shelf: s} }

func (b *box) add(seq learn.Sequence) {
	const header = 64
	size := header + 2*cap(seq.Labels)
	for _, c := range seq.Columns {
		size += header + 8*cap(c.Numbers) + 2*cap(c.Symbols)
	}
	b.Lock()
	if b.full = b.full || b.used+int64(size) > b.limit; !b.full {
		b.sequences, b.held, b.used = append(b.sequences, seq), b.held+int64(size), b.used+int64(size)
	}
	if b.Unlock(); b.full {
		b.discard()
	}
}

// keep moves a whole part's sequences to the shelf.
func (b *box) keep(part string) {
	b.Lock()
	defer b.Unlock()
	if _, there := b.parts[part]; !there && !b.full {
		b.parts[part], b.bytes, b.held = b.sequences, b.bytes+b.held, 0
	}
}

// discard gives back the room of what was not kept.
func (b *box) discard() {
	b.Lock()
	defer b.Unlock()
	b.used, b.held, b.sequences = b.used-b.held, 0, nil
}
