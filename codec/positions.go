package codec

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sort"
)

// Positions are a sequence's values of the order column, or 0, 1, 2… without one.
// They are kept as evenly spaced pieces, so a chromosome's take no memory.
type Positions struct {
	float    bool
	unsorted bool
	n        int
	pieces   []piece
	// loose has the keys that come after the pieces once they are unsorted, and expected is how many there will be in all.
	loose    []int64
	expected int
}

// A piece gives keys from index at on. A key is an integer, or a float's bits made to sort like it.
type piece struct {
	at          int
	first, step int64
}

// floatKey maps a float's bits to its key, and back.
func floatKey(word int64) int64 { return word ^ word>>63&math.MaxInt64 }

func (p *Positions) reset(float bool, expected int) {
	*p = Positions{float: float, pieces: p.pieces[:0], expected: expected}
}

// append takes the next keys. Once they are out of order, it only collects them for sort.
func (p *Positions) append(keys []int64) {
	for len(keys) > 0 {
		if p.unsorted {
			if p.loose == nil {
				p.loose = make([]int64, 0, max(0, p.expected-p.n))
			}
			p.loose = append(p.loose, keys...)
			return
		}
		if p.n > 0 {
			last := &p.pieces[len(p.pieces)-1]
			if p.n-last.at == 1 {
				last.step, p.unsorted = keys[0]-last.first, p.unsorted || keys[0] <= last.first
			}
			step, i := last.step, 0
			next := last.first + int64(p.n-last.at)*step
			for ; i < len(keys) && keys[i] == next; i++ {
				next += step
			}
			if p.n, keys = p.n+i, keys[i:]; len(keys) == 0 {
				return
			}
			p.unsorted = p.unsorted || keys[0] <= next-step
		}
		p.pieces, p.n, keys = append(p.pieces, piece{at: p.n, first: keys[0]}), p.n+1, keys[1:]
	}
}

// Int returns position t of a column that is not of floats.
func (p *Positions) Int(t int) int64 {
	if len(p.pieces) == 1 && t < p.n {
		return p.pieces[0].first + int64(t)*p.pieces[0].step
	}
	return p.search(t)
}

func (p *Positions) search(t int) int64 {
	if t >= p.n {
		return p.loose[t-p.n]
	}
	piece := p.pieces[sort.Search(len(p.pieces), func(i int) bool { return p.pieces[i].at > t })-1]
	return piece.first + int64(t-piece.at)*piece.step
}

// Float returns position t of a column of any type.
func (p *Positions) Float(t int) float64 { return p.value(p.Int(t)) }

func (p *Positions) value(key int64) float64 {
	if p.float {
		return math.Float64frombits(uint64(floatKey(key)))
	}
	return float64(key)
}

func (p *Positions) format(order Column, t int) string {
	return order.Format(&Vector{Ints: []int64{p.Int(t)}, Floats: []float64{p.Float(t)}}, 0)
}

// length returns the number of positions in piece i.
func (p *Positions) length(i int) int {
	if i+1 < len(p.pieces) {
		return p.pieces[i+1].at - p.pieces[i].at
	}
	return p.n - p.pieces[i].at
}

// steps calls visit for the positions from t to t+n, each of which is size past the one before.
func (p *Positions) steps(visit func(t, n int, size float64)) {
	var previous int64
	for i, piece := range p.pieces {
		for j, key, length := 0, piece.first, p.length(i); j < length; {
			n, size := 1, float64(uint64(key-previous))
			if p.float {
				size = p.value(key) - p.value(previous)
			} else if j > 0 {
				n = length - j
			}
			if piece.at+j > 0 {
				visit(piece.at+j, n, size)
			}
			j, key = j+n, key+int64(n)*piece.step
			previous = key - piece.step
		}
	}
}

// Gaps returns each t whose position is more than 1.5 times the median step past the one before.
func (p *Positions) Gaps() (gaps []int) {
	const factor = 1.5
	if len(p.pieces) <= 1 && !p.float {
		return nil
	}
	smallest, largest := math.Inf(1), 0.0
	p.steps(func(_, _ int, size float64) { smallest, largest = min(smallest, size), max(largest, size) })
	if largest <= factor*smallest {
		return nil
	}
	usual := p.Step()
	p.steps(func(t, n int, size float64) {
		for i := 0; i < n && size > factor*usual; i++ {
			gaps = append(gaps, t+i)
		}
	})
	return gaps
}

// Step returns the usual step between positions, which is the lower median, or 0 if there is none.
func (p *Positions) Step() float64 {
	if p.n < 2 {
		return 0
	}
	type steps struct {
		size float64
		n    int
	}
	var all []steps
	p.steps(func(_, n int, size float64) {
		if last := len(all) - 1; last >= 0 && all[last].size == size {
			all[last].n += n
		} else {
			all = append(all, steps{size, n})
		}
	})
	slices.SortFunc(all, func(a, b steps) int { return cmp.Compare(a.size, b.size) })
	for below := (p.n - 2) / 2; below >= all[0].n; all = all[1:] {
		below -= all[0].n
	}
	return all[0].size
}

// sort orders the positions, and returns the rank of each as they were, and the index
// of one that now equals the one before, or 0.
func (p *Positions) sort() (ranks []int32, repeat int) {
	keys := make([]int64, 0, p.n+len(p.loose))
	for i, piece := range p.pieces {
		for j := range p.length(i) {
			keys = append(keys, piece.first+int64(j)*piece.step)
		}
	}
	keys = append(keys, p.loose...)
	order := sortKeys(keys)
	ranks = make([]int32, len(keys))
	sorted := Gather(nil, keys, order)
	for t, i := range order {
		if ranks[i] = int32(t); repeat == 0 && t > 0 && sorted[t] == sorted[t-1] {
			repeat = t
		}
	}
	p.reset(p.float, 0)
	p.append(sorted)
	return ranks, repeat
}

// sortKeys returns the indexes of keys in rising order of key. It is a radix sort over
// the bits in which the keys differ, several times faster than comparing on shuffled rows.
func sortKeys(keys []int64) []int32 {
	order, spare := make([]int32, len(keys)), make([]int32, len(keys))
	least, differing := slices.Min(keys), uint64(0)
	for i, key := range keys {
		order[i], differing = int32(i), differing|uint64(key-least)
	}
	width := min(bits.Len(uint(len(keys))), 12)
	starts, mask := make([]int32, 1<<width+1), uint64(1)<<width-1
	for shift := bits.TrailingZeros64(differing); shift < bits.Len64(differing); shift += width {
		clear(starts)
		for _, key := range keys {
			starts[uint64(key-least)>>shift&mask+1]++
		}
		for digit := range starts[1:] {
			starts[digit+1] += starts[digit]
		}
		for _, i := range order {
			digit := uint64(keys[i]-least) >> shift & mask
			spare[starts[digit]] = i
			starts[digit]++
		}
		order, spare = spare, order
	}
	return order
}
