package segment

import (
	"sync"
	"unsafe"

	"github.com/mixseg/mixseg/segment/kernel"
)

// slabBytes is the size of the pieces that an arena grows by.
const slabBytes = 8 << 20

// arena lends memory for the life of one sequence, up to a budget. Whatever it
// refuses is computed again when needed.
type arena struct {
	mutex        sync.Mutex
	budget, lent int64
	slabs        [][]float64
	next         int       // the first slab not yet in use
	free         []float64 // what is left of the one before it
}

func (a *arena) reset() { a.lent, a.next, a.free = 0, 0, nil }

// take returns n values of any content that start on a cache line, or nil.
func (a *arena) take(n int) []float64 {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	lines := (n + kernel.Lanes - 1) &^ (kernel.Lanes - 1)
	if a.lent+8*int64(lines) > a.budget || 8*lines > slabBytes {
		return nil
	}
	for len(a.free) < lines {
		if a.next == len(a.slabs) {
			a.slabs = append(a.slabs, newSlab(len(a.slabs)))
		}
		a.lent += 8 * int64(len(a.free))
		a.free = a.slabs[a.next]
		a.next++
	}
	taken := a.free[:n:n]
	a.free, a.lent = a.free[lines:], a.lent+8*int64(lines)
	return taken
}

func (a *arena) takeWords(n int) []kernel.Word {
	taken := a.take(n)
	return unsafe.Slice((*kernel.Word)(unsafe.Pointer(unsafe.SliceData(taken))), len(taken))
}

// newSlab makes an arena's slab number n. The first is small, since short
// sequences need no more.
func newSlab(n int) []float64 {
	if n == 0 {
		return kernel.Aligned[float64](slabBytes / 8 / 64)
	}
	return kernel.Aligned[float64](slabBytes / 8)
}

// pool lends values of one type for the life of one sequence. They keep their
// contents, and so their buffers, from one loan to the next.
type pool[T any] struct {
	all  []*T
	used int
}

func (p *pool[T]) take() *T {
	if p.used == len(p.all) {
		p.all = append(p.all, new(T))
	}
	p.used++
	return p.all[p.used-1]
}

// resized returns s with length n and any content.
func resized[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n)
	}
	return s[:n]
}

// cleared returns s with length n and zeroed.
func cleared[T any](s []T, n int) []T {
	s = resized(s, n)
	clear(s)
	return s
}
