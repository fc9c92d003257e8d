package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/mixseg/mixseg/segment"
)

// chunkSteps is about how many observations are summed on their own before they
// join the total. Changing it changes the last digits of every model.
const chunkSteps = 1 << 14

// Cores lends a round more cores than the caller's own. Its zero value lends none.
type Cores struct {
	// Borrow and Progress are as in segment.Decoder, and are called concurrently.
	Borrow   func(memory int64) (giveBack func(), ok bool)
	Progress func(steps int)
}

// LocalCores lends all but one of n cores.
func LocalCores(n int) Cores {
	lent := make(chan struct{}, max(n-1, 0))
	return Cores{Borrow: func(int64) (func(), bool) {
		select {
		case lent <- struct{}{}:
			return func() { <-lent }, true
		default:
			return nil, false
		}
	}}
}

// Expect tallies the sequences that next gives, until io.EOF. It leaves out those
// that the model cannot produce. The result does not depend on the cores, and next
// is called on one at a time.
func (r Round) Expect(ctx context.Context, cores Cores, next func() (Sequence, error)) (*Tally, error) {
	mixture, err := segment.Compile(r.Model)
	if err != nil {
		return nil, err
	}
	c := &crew{Round: r, Cores: cores, mixture: mixture, next: next, total: newTally(r.Model, mixture), early: map[int]*Tally{}}
	for c.work(ctx) {
	}
	c.helpers.Wait()
	return c.total, c.err
}

// crew is the cores at work on one round.
type crew struct {
	Round
	Cores
	mixture *segment.Mixture
	helpers sync.WaitGroup

	reading sync.Mutex
	next    func() (Sequence, error) // nil after the last
	taken   int                      // chunks

	adding sync.Mutex
	total  *Tally
	added  int            // chunks
	early  map[int]*Tally // those that wait for their turn
	idle   []*segment.Decoder
	err    error
}

// work does one chunk, and reports whether there may be more.
func (c *crew) work(ctx context.Context) (more bool) {
	var err error
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
		c.adding.Lock()
		defer c.adding.Unlock()
		c.err = cmp.Or(c.err, err)
		more = more && c.err == nil
	}()
	chunk, turn, more, err := c.take()
	if err != nil || len(chunk) == 0 {
		return false
	}
	if more {
		c.recruit(ctx, c.mixture.Memory(chunk[0].Length, segment.Options{}))
	}
	d, tally := c.decoder(), newTally(c.Model, c.mixture)
	for _, seq := range chunk {
		if c.Blind {
			err = tally.mark(ctx, d, c.Model.States, seq)
		} else {
			err = tally.take(ctx, d, seq, true)
		}
		if err != nil {
			return false
		}
	}
	err = c.add(turn, tally, d)
	return more
}

func (c *crew) take() (chunk []Sequence, turn int, more bool, err error) {
	c.reading.Lock()
	defer c.reading.Unlock()
	for steps := 0; c.next != nil && steps < max(chunkSteps, len(c.total.Emissions)); {
		seq, err := c.next()
		if err != nil {
			if c.next = nil; !errors.Is(err, io.EOF) {
				return nil, 0, false, err
			}
		} else if c.Subset.has(seq.Index) {
			chunk, steps = append(chunk, seq), steps+seq.Length
		}
	}
	c.taken++
	return chunk, c.taken - 1, c.next != nil, nil
}

// recruit sets an idle core, if there is one, to work. It goes back after each chunk.
func (c *crew) recruit(ctx context.Context, memory int64) {
	if c.Borrow == nil {
		return
	}
	if giveBack, ok := c.Borrow(memory); ok {
		c.helpers.Go(func() {
			more := c.work(ctx)
			if giveBack(); more {
				c.recruit(ctx, memory)
			}
		})
	}
}

func (c *crew) decoder() (d *segment.Decoder) {
	c.adding.Lock()
	defer c.adding.Unlock()
	if last := len(c.idle) - 1; last >= 0 {
		d, c.idle = c.idle[last], c.idle[:last]
		return d
	}
	d = newDecoder(c.mixture)
	d.Borrow, d.Progress = c.Borrow, c.Progress
	return d
}

func newDecoder(mixture *segment.Mixture) *segment.Decoder {
	d, _ := mixture.NewDecoder(segment.Options{}) // The zero options are valid.
	return d
}

// add takes back a decoder, and adds the chunks whose turn has come.
func (c *crew) add(turn int, tally *Tally, d *segment.Decoder) error {
	c.adding.Lock()
	defer c.adding.Unlock()
	c.idle = append(c.idle, d)
	for c.early[turn] = tally; c.early[c.added] != nil; c.added++ {
		if err := c.total.Add(c.early[c.added]); err != nil {
			return err
		}
		delete(c.early, c.added)
	}
	return nil
}
