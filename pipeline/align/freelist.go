package align

import (
	"sync"

	"github.com/mixseg/mixseg/segment"
)

// A freeList keeps things for reuse. Unlike a sync.Pool it survives collections and is shared
// by all processors, so it never has more of them than were in use at once.
type freeList[T any] struct {
	mutex sync.Mutex
	items []*T
	// shared, if set, stands behind this list, which then keeps only one item.
	shared *freeList[T]
}

// get returns nil if the list is empty.
func (l *freeList[T]) get() (item *T) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if last := len(l.items) - 1; last >= 0 {
		item, l.items = l.items[last], l.items[:last]
	} else if l.shared != nil {
		item = l.shared.get()
	}
	return item
}

func (l *freeList[T]) put(item *T) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.shared != nil && len(l.items) > 0 {
		l.shared.put(item)
	} else {
		l.items = append(l.items, item)
	}
}

// handBack moves what the list has to the shared one.
func (l *freeList[T]) handBack() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, item := range l.items {
		l.shared.put(item)
	}
	l.items = nil
}

// Series returns the Aligner for some jobs that run one after another, until end. They keep to one decoder, which
// on small files is half as fast again as one that has just been in another core's cache.
func (a *Aligner) Series() (series *Aligner, end func()) {
	s := *a
	s.decoders, s.bundles = &freeList[segment.Decoder]{shared: a.decoders}, &freeList[bundle]{shared: a.bundles}
	return &s, func() {
		s.decoders.handBack()
		s.bundles.handBack()
	}
}
