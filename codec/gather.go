package codec

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/mixseg/mixseg/segment/emission"
)

// unknown is the code of a symbol or label that was not declared.
const unknown = NoLabel - 1

// A gatherer appends a batch's rows to sequences. It converts each column once for the whole
// batch, so that a run of rows costs only a copy.
type gatherer struct {
	layout *Layout
	inputs int
	fields []field // as in layout.Scanned
	order  *field
}

// A field is one scanned column, converted to numbers, codes or position keys.
type field struct {
	valueCoder
	missing uint16 // the code of a null
	vector  *Vector
	// faulty says that the column has had an unknown code, or that this batch lacks a position.
	faulty bool

	numbers, buffer []float64
	codes           []uint16
	keys, keyBuffer []int64

	spelled  bool
	alphabet *emission.Alphabet
	letters  []uint16 // the codes of ASCII characters
}

func (g *gatherer) start(r *Request, l *Layout) {
	g.layout, g.inputs, g.fields, g.order = l, len(r.Inputs), make([]field, len(l.Scanned)), nil
	for i := range g.fields {
		f := &g.fields[i]
		f.column = l.table.Columns()[l.Scanned[i]]
		switch {
		case i < g.inputs && r.Inputs[i].Alphabet != nil:
			f.alphabet, f.spelled = r.Inputs[i].Alphabet, l.Lists && !f.column.List
			f.setCodes(f.alphabet.Code, f.alphabet.Missing())
		case i == g.inputs && r.Labels != "":
			f.setCodes(func(text string) (uint16, bool) {
				i := slices.Index(r.LabelNames, text)
				return uint16(i), i >= 0 || text == "" // -1 is NoLabel
			}, NoLabel)
		case i >= g.inputs:
			g.order = f
		}
	}
}

func (f *field) setCodes(code func(string) (uint16, bool), missing uint16) {
	f.missing = missing
	f.code = func(text string) int32 {
		c, ok := code(text)
		if !ok && f.column.Type == Bool {
			c, ok = code(map[string]string{"false": "0", "true": "1"}[text])
		}
		if !ok {
			c, f.faulty = unknown, true
		}
		return int32(c)
	}
}

func (g *gatherer) load(batch *Batch) {
	for i := range g.fields {
		f := &g.fields[i]
		switch f.vector = &batch.Vectors[i]; {
		case f == g.order:
			f.loadKeys()
		case f.spelled:
		case f.code != nil:
			f.codes = appendCodes(f.codes[:0], &f.valueCoder, f.vector, f.missing)
		default:
			f.loadNumbers()
		}
	}
}

func (f *field) loadNumbers() {
	v := f.vector
	switch {
	case len(v.Null) == 0 && f.column.Type.IsFloat():
		f.numbers = v.Floats
		return
	case f.column.Type == Uint64:
		f.buffer = Convert(f.buffer[:0], View[uint64](v.Ints))
	default:
		f.buffer = Convert(append(f.buffer[:0], v.Floats...), v.Ints)
	}
	for i, null := range v.Null {
		if null {
			f.buffer[i] = math.NaN()
		}
	}
	f.numbers = f.buffer
}

func (f *field) loadKeys() {
	v := f.vector
	if f.keys, f.faulty = v.Ints, len(v.Null) > 0; f.column.Type.IsFloat() {
		f.keyBuffer = f.keyBuffer[:0]
		for _, x := range v.Floats {
			if x == 0 {
				x = 0 // not −0
			}
			f.keyBuffer, f.faulty = append(f.keyBuffer, floatKey(int64(math.Float64bits(x)))), f.faulty || math.IsNaN(x)
		}
		f.keys = f.keyBuffer
	}
}

// addRows appends some rows of a table that has one for each observation.
func (g *gatherer) addRows(q *Sequence, from, to int) {
	for i := len(g.fields) - 1; i >= 0 && q.Invalid == nil; i-- {
		g.addValues(q, i, from, to)
	}
	q.Length += to - from
}

// addValues appends some of a field's values. The order field goes first, for the others' messages.
func (g *gatherer) addValues(q *Sequence, i, from, to int) {
	switch f := &g.fields[i]; {
	case f == g.order:
		for j := from; j < to && f.faulty; j++ {
			if f.vector.isMissing(j) {
				q.fail("%s is missing for observation %d, counting from 0 in the table's order", f.column.Name, q.Length+j-from)
			}
		}
		if f.column.Type == Uint64 && slices.ContainsFunc(f.keys[from:to], func(key int64) bool { return key < 0 }) {
			q.fail("%s has a value above %d, the highest position", f.column.Name, int64(math.MaxInt64))
		}
		q.Positions.append(f.keys[from:to])
	case f.code == nil:
		q.Columns[i].Numbers = append(q.Columns[i].Numbers, f.numbers[from:to]...)
	default:
		if f.faulty {
			if j := slices.Index(f.codes[from:to], unknown); j >= 0 {
				g.failUnknown(q, f, f.column.Format(f.vector, from+j), q.Length+j)
			}
		}
		if i < g.inputs {
			q.Columns[i].Symbols = append(q.Columns[i].Symbols, f.codes[from:to]...)
		} else {
			q.Labels = append(q.Labels, f.codes[from:to]...)
		}
	}
}

func (g *gatherer) failUnknown(q *Sequence, f *field, text string, t int) {
	name, at := cmp.Or(g.layout.Order.Name, "position"), strconv.Itoa(t)
	if g.order != nil {
		at = q.Positions.format(g.layout.Order, t)
	}
	if f.alphabet == nil {
		q.fail("column %q has the unknown label %.40q at %s %s", f.column.Name, text, name, at)
		return
	}
	q.fail("column %q has the symbol %.40q at %s %s, which the model lists neither in symbols nor in missing", f.column.Name, text, name, at)
}

// length returns the number of observations that a field has in one row of a table of sequences.
func (f *field) length(row int) int {
	if f.spelled {
		return utf8.RuneCountInString(f.vector.Text(row))
	}
	from, to := f.vector.Span(row)
	return to - from
}

func (g *gatherer) rowLength(row int) int64 { return int64(g.fields[0].length(row)) }

// addRow appends a row that is a whole sequence.
func (g *gatherer) addRow(q *Sequence, row int) {
	n := g.fields[0].length(row)
	for i := len(g.fields) - 1; i >= 0 && q.Invalid == nil; i-- {
		switch f := &g.fields[i]; {
		case !f.spelled && !f.column.List: // one label for the whole sequence
			g.addValues(q, i, row, row+1)
			q.Labels = Repeat(q.Labels[:0], q.Labels[0], n)
		case i == g.inputs && f != g.order && f.vector.IsNullList(row):
			q.Labels = Repeat(q.Labels, NoLabel, n)
		case f.length(row) != n:
			q.fail("column %q has %d values, but %q has %d", g.fields[0].column.Name, n, f.column.Name, f.length(row))
		case f.spelled:
			q.Columns[i].Symbols = g.spell(q, f, q.Columns[i].Symbols, f.vector.Text(row))
		default:
			from, to := f.vector.Span(row)
			g.addValues(q, i, from, to)
		}
	}
	q.Length += n
}

// spell appends the code of each character of a text.
func (g *gatherer) spell(q *Sequence, f *field, codes []uint16, text string) []uint16 {
	for c := len(f.letters); c < utf8.RuneSelf; c++ {
		f.letters = append(f.letters, uint16(f.code(string(rune(c)))))
	}
	for _, c := range text {
		var code uint16
		if c < utf8.RuneSelf {
			code = f.letters[c]
		} else {
			code = uint16(f.code(string(c)))
		}
		if code == unknown {
			g.failUnknown(q, f, string(c), len(codes))
			break
		}
		codes = append(codes, code)
	}
	return codes
}
