package kernel

// Quad holds four scores of one state or one transition, which Tally adds at once.
type Quad [4]float64

// Interleave gathers n columns of four planes of one shape, so that
// dst[k·Stride+t] holds row k, column t of each.
func Interleave(dst []Quad, planes *[4]Planes, n int) {
	rows, stride := planes[0].Rows(), planes[0].Stride
	dst = dst[:rows*stride]
	for i := range planes {
		if planes[i].check(rows, n).Stride != stride {
			panic("kernel: strides differ")
		}
	}
	if interleaveFast(dst, planes, rows, n) {
		return
	}
	for k := range rows {
		for i := k * stride; i < k*stride+n; i++ {
			dst[i] = Quad{planes[0].Data[i], planes[1].Data[i], planes[2].Data[i], planes[3].Data[i]}
		}
	}
}

// Totals is what Tally has added up for each lane.
type Totals struct {
	States, Transitions [Lanes]Quad
}

// Tally adds to totals the scores along the first lanes lanes of path, which
// follows the states before. states comes from Interleave. transitions is a
// table over pairs of k states. No state in path or before is k or more.
func Tally(totals *Totals, lanes int, before Word, path []Word, states []Quad, stride int, transitions []Quad, k int) {
	width := PairWidth(k)
	states, transitions = states[:(k-1)*stride+len(path)], transitions[:k*width]
	if len(path) > stride || lanes > Lanes {
		panic("kernel: path is too long")
	}
	if len(path) == 0 || tallyFast(totals, lanes, &before, path, states, stride, transitions, width) {
		return
	}
	for l := range lanes {
		from := int(before[l])
		for t := range path {
			to := int(path[t][l])
			state, transition := &states[to*stride+t], &transitions[to*width+from]
			for i := range state {
				totals.States[l][i] += state[i]
				totals.Transitions[l][i] += transition[i]
			}
			from = to
		}
	}
}
