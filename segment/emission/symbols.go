package emission

import (
	"slices"

	"github.com/mixseg/mixseg/segment/kernel"
)

// symbolWindow turns a stretch of symbols into cells of a symbolLaw's table.
type symbolWindow struct {
	law    *symbolLaw
	series []uint16
	codes  []uint16 // the stretch itself, which is its cells when there is no context
	cells  []int32
}

func (w *symbolWindow) reset(columns []Series) error {
	w.series = columns[0].Symbols
	last := w.law.alphabet.Missing() + uint16(len(w.law.alphabet.unions))
	for t, code := range w.series {
		if code > last {
			return &ValueError{w.law.block.Columns[0], t, float64(code), "a code of the column's alphabet"}
		}
	}
	return nil
}

func (w *symbolWindow) load(from, n int) {
	w.codes = w.series[from : from+n]
	l, depth := w.law, w.law.block.Context
	if depth == 0 {
		return
	}
	// The symbols before the stretch are walked too, for the context they leave.
	lead := min(depth, from)
	codes := w.series[from-lead : from+n]
	cells := slices.Grow(w.cells[:0], n)[:n]
	v, contexts, missing := len(l.alphabet.symbols), l.contexts, l.missing()
	context, known := 0, 0
	for t, code := range codes {
		s, cell := int(code), missing
		switch {
		case s >= v:
			if s > v && known == depth {
				cell = l.ambiguous(context, s-v-1)
			}
			context, known = 0, 0
		case known == depth:
			cell = context*v + s
			context = cell - int(codes[t-depth])*contexts
		default:
			context, known = context*v+s, known+1
		}
		if t >= lead {
			cells[t-lead] = int32(cell)
		}
	}
	w.cells = cells
}

// tally adds each state's weights to its row of counts, at the codes. Two states
// go together, since one alone waits on its last addition to a common code.
func tally[Code uint16 | int32](counts []float64, width int, codes []Code, gamma kernel.Planes) {
	k, states, n := 0, len(counts)/width, len(codes)
	for ; k+1 < states; k += 2 {
		a, b := counts[k*width:][:width], counts[(k+1)*width:][:width]
		ga, gb := gamma.Row(k, n)[:n], gamma.Row(k+1, n)[:n]
		for t, code := range codes {
			a[code] += ga[t]
			b[code] += gb[t]
		}
	}
	if k < states {
		for t, g := range gamma.Row(k, n) {
			counts[k*width+int(codes[t])] += g
		}
	}
}
