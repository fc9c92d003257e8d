package segment

import "context"

// prove closes the gaps of the given rungs, as far as the budgets of its two
// searches allow. The one over prefixes suits short sequences, with any number of
// components; the one over weights suits few components, at any length.
func (d *Decoder) prove(ctx context.Context, rungs []int) error {
	for _, n := range rungs {
		r := &d.rungs[n]
		for _, search := range []func(context.Context, *rung) error{d.searchPrefixes, d.searchWeights} {
			if !r.closed() && !r.searched {
				if err := search(ctx, r); err != nil {
					return err
				}
			}
		}
		r.searched = true
	}
	return nil
}

// highest is a heap with the greatest height on top.
type highest[T interface{ height() float64 }] []T

func (h highest[T]) Len() int           { return len(h) }
func (h highest[T]) Less(i, j int) bool { return h[i].height() > h[j].height() }
func (h highest[T]) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *highest[T]) Push(x any)        { *h = append(*h, x.(T)) }
func (h *highest[T]) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
