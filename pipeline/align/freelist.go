package align

import "sync"

// A freeList keeps things for reuse. Unlike a sync.Pool it survives collections and is shared
// by all processors, so it never has more of them than were in use at once.
type freeList[T any] struct {
	mutex sync.Mutex
	items []*T
}

// get returns nil if the list is empty.
func (l *freeList[T]) get() (item *T) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if last := len(l.items) - 1; last >= 0 {
		item, l.items = l.items[last], l.items[:last]
	}
	return item
}

func (l *freeList[T]) put(item *T) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.items = append(l.items, item)
}
