package segment

import "context"

// direction is the way that a recursion or a sweep runs through time.
type direction int

const (
	forward direction = iota
	backward
)

const (
	// A second core prepares ringBatch blocks at a time, in a ring of ringFrames.
	ringBatch  = 4
	ringFrames = 3 * ringBatch
	// ringBlocks is the fewest blocks for which that is worth it.
	ringBlocks = 8 * ringFrames
)

// sweep calls prepare and then use on each block in turn. prepare, if not nil,
// touches nothing but the frame and the backward edges; given a second core, it
// runs there, ahead of use.
func (d *Decoder) sweep(ctx context.Context, way direction, prepare func(*frame), use func(*frame) error) error {
	if d.blocks >= ringBlocks && prepare != nil && d.Borrow != nil && d.block*d.bytesPerStep() <= 2*frameBytes {
		if giveBack, ok := d.Borrow(int64(ringFrames * d.block * d.bytesPerStep())); ok {
			defer giveBack()
			return d.sweepAhead(ctx, way, prepare, use)
		}
	}
	for i := range d.blocks {
		if d.frame.move(d.blockAt(way, i)); prepare != nil {
			prepare(d.frame)
		}
		if err := d.visit(ctx, d.frame, use); err != nil {
			return err
		}
	}
	return nil
}

func (d *Decoder) blockAt(way direction, i int) int {
	if way == backward {
		return d.blocks - 1 - i
	}
	return i
}

func (d *Decoder) visit(ctx context.Context, f *frame, use func(*frame) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if d.Progress != nil {
		d.Progress(f.n)
	}
	return use(f)
}

// sweepAhead is sweep on two cores.
func (d *Decoder) sweepAhead(ctx context.Context, way direction, prepare func(*frame), use func(*frame) error) error {
	for len(d.ring) < ringFrames {
		d.ring = append(d.ring, d.newFrame())
	}
	// Of the ring's three batches, one is in use, one waits in ready, and one is in the making.
	ready, stop := make(chan int, 1), make(chan struct{})
	var panicked any
	go func() {
		defer close(ready)
		defer func() { panicked = recover() }()
		for i := range d.blocks {
			f := d.ring[i%ringFrames]
			f.move(d.blockAt(way, i))
			if prepare(f); (i+1)%ringBatch == 0 || i+1 == d.blocks {
				select {
				case ready <- i + 1:
				case <-stop:
					return
				}
			}
		}
	}()
	defer func() {
		close(stop)
		for range ready {
		}
		if panicked != nil {
			panic(panicked) // on the caller's goroutine, where it can be recovered
		}
	}()
	i := 0
	for end := range ready {
		for ; i < end; i++ {
			if err := d.visit(ctx, d.ring[i%ringFrames], use); err != nil {
				return err
			}
		}
	}
	return nil
}
