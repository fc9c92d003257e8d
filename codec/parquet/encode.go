package parquet

import (
	"math"
	"math/bits"
	"slices"

	"github.com/mixseg/mixseg/codec"
)

// A valueWriter encodes the non-null values of a column's pages, choosing the encoding.
type valueWriter struct {
	column codec.Column

	// The open page's values are in one of these.
	words   []int64  // integers, or the bits of 64-bit floats
	entries []uint16 // in numbers
	singles []float32
	codes   []int32
	small   []uint8

	texts   textDictionary
	numbers numberDictionary
	// smallest and largest bound the chunk's integers.
	smallest, largest int64
	narrow            []int32
}

// start begins a chunk.
func (w *valueWriter) start(column codec.Column) {
	w.column, w.smallest, w.largest = column, math.MaxInt64, math.MinInt64
	w.texts.reset()
	w.numbers.reset()
}

func (w *valueWriter) add(v *codec.Vector, from, to int) {
	switch t := w.column.Type; {
	case t == codec.Float32 && len(v.Singles) > 0:
		w.singles = append(w.singles, v.Singles[from:to]...)
	case t == codec.Float32:
		w.singles = codec.Convert(w.singles, v.Floats[from:to])
	case t == codec.Float64:
		w.addWords(codec.View[int64](v.Floats[from:to]))
	case t == codec.Bool:
		w.small = codec.Convert(w.small, v.Ints[from:to])
	case t != codec.Text:
		w.addWords(v.Ints[from:to])
	default:
		w.addTexts(v, from, to)
	}
}

// fewWords is the number of values below which a dictionary is not worth trying.
const fewWords = 256

func (w *valueWriter) addWords(words []int64) {
	if d := &w.numbers; !d.abandoned && (len(d.values) > 0 || len(w.words)+len(words) >= fewWords) {
		if len(w.words) > 0 {
			w.entries, _ = d.encode(w.entries, w.words)
			w.words = w.words[:0]
		}
		var ok bool
		const trial = 1024 // values that show whether the dictionary pays
		if w.entries, ok = w.numbers.encode(w.entries, words); ok {
			if len(w.entries) >= trial && !w.numbers.pays(len(w.entries)) {
				w.dropDictionary()
			}
			return
		}
		w.dropDictionary()
	}
	w.words = append(w.words, words...)
}

// dropDictionary makes the open page and the rest of the chunk do without it.
func (w *valueWriter) dropDictionary() {
	d := &w.numbers
	w.words = codec.Gather(slices.Grow(w.words, min(codec.BatchRows, 8*len(w.entries))), d.values, w.entries)
	w.entries, d.values, d.abandoned = w.entries[:0], d.values[:d.kept], true
}

func (w *valueWriter) addTexts(v *codec.Vector, from, to int) {
	same := w.column.Categorical && w.texts.adopt(v.Dictionary)
	if same && len(v.SmallCodes) > 0 && len(w.codes) == 0 {
		w.small = append(w.small, v.SmallCodes[from:to]...)
		return
	}
	w.codes, w.small = codec.Convert(w.codes, w.small), w.small[:0]
	first := len(w.codes)
	if len(v.SmallCodes) > 0 {
		w.codes = codec.Convert(w.codes, v.SmallCodes[from:to])
	} else {
		w.codes = append(w.codes, v.Codes[from:to]...)
	}
	if !same {
		w.texts.translate(w.codes[first:], v.Dictionary)
	}
}

// endPage appends the open page's values to b, or returns them as plain if they need no encoding.
func (w *valueWriter) endPage(b []byte) (_, plain []byte, encoding int) {
	if len(w.words) > 0 || !w.numbers.pays(len(w.entries)) {
		w.dropDictionary()
	}
	words, entries, singles, codes, small := w.words, w.entries, w.singles, w.codes, w.small
	w.words, w.entries, w.singles, w.codes, w.small = words[:0], entries[:0], singles[:0], codes[:0], small[:0]
	switch {
	case len(singles) > 0:
		return b, codec.View[byte](singles), encodingPlain
	case w.column.Type == codec.Bool:
		return pack(b, small, 1), nil, encodingPlain
	case len(small) > 0:
		return appendIndexes(b, small, len(w.texts.Values)), nil, encodingDictionary
	case len(codes) > 0:
		return appendIndexes(b, codes, len(w.texts.Values)), nil, encodingDictionary
	case len(entries) > 0:
		w.observe(w.numbers.values[w.numbers.kept:])
		w.numbers.kept = len(w.numbers.values)
		return appendIndexes(b, entries, len(w.numbers.values)), nil, encodingDictionary
	}
	w.observe(words)
	// Differences are kept for columns that they shrink to almost nothing, such as positions:
	// readers handle plain pages faster, and older ones handle only those.
	if w.column.Type.IsInt() && isSteady(words) {
		return appendDelta(b, words, 8*uint(w.wordSize())), nil, encodingDelta
	}
	return b, w.plainBytes(words), encodingPlain
}

// isSteady reports whether most of a sample of values rise by the same step as the one before.
func isSteady(values []int64) bool {
	const samples = 32
	if len(values) < 4*samples {
		return false
	}
	steady := 0
	for i := range samples {
		at := values[i*(len(values)-3)/samples:]
		if at[2]-at[1] == at[1]-at[0] {
			steady++
		}
	}
	return steady > samples*3/4
}

func appendIndexes[T integer](b []byte, indexes []T, entries int) []byte {
	width := uint(max(1, bits.Len(uint(entries-1))))
	return appendHybrid(append(b, byte(width)), indexes, width)
}

func (w *valueWriter) wordSize() int {
	if physicalType(w.column.Type) == typeInt32 {
		return 4
	}
	return 8
}

// plainBytes returns the plain encoding of words, valid until the next call.
func (w *valueWriter) plainBytes(words []int64) []byte {
	if w.wordSize() == 8 {
		return codec.View[byte](words)
	}
	w.narrow = codec.Convert(w.narrow[:0], words)
	return codec.View[byte](w.narrow)
}

func (w *valueWriter) observe(words []int64) {
	if !w.column.Type.IsInt() {
		return
	}
	smallest, largest := w.smallest, w.largest
	for _, x := range words {
		smallest, largest = min(smallest, x), max(largest, x)
	}
	w.smallest, w.largest = smallest, largest
}

// dictionaryPage returns the chunk's dictionary, plainly encoded, and its number of entries.
func (w *valueWriter) dictionaryPage() ([]byte, int) {
	if w.column.Type == codec.Text {
		return w.texts.page, len(w.texts.Values)
	}
	return w.plainBytes(w.numbers.values), len(w.numbers.values)
}

// bounds returns the chunk's least and greatest value, for the columns that filters
// can skip row groups by: ids, positions and times.
func (w *valueWriter) bounds() (least, greatest string, ok bool) {
	const longest = 256
	if w.smallest <= w.largest {
		both := string(w.plainBytes([]int64{w.smallest, w.largest}))
		return both[:len(both)/2], both[len(both)/2:], true
	}
	least, greatest = w.texts.Least, w.texts.Greatest
	return least, greatest, len(w.texts.Values) > 0 && !w.column.Categorical && max(len(least), len(greatest)) <= longest
}
