package parquet

import (
	"encoding/binary"

	"github.com/mixseg/mixseg/codec"
)

// A textDictionary gathers a chunk's distinct texts.
type textDictionary struct {
	codec.TextSet
	page []byte
	memo codec.Memo
	// adopted is a source whose first entries, as many as matched, have the same codes here.
	adopted *codec.Dictionary
	matched int
}

func (d *textDictionary) reset() {
	clear(d.Values)
	d.TextSet, d.page, d.adopted = codec.TextSet{Values: d.Values[:0]}, d.page[:0], nil
	d.memo.Forget()
}

func (d *textDictionary) code(text string) int32 {
	known := len(d.Values)
	code := d.Code(text)
	if int(code) == known {
		d.page = append(binary.LittleEndian.AppendUint32(d.page, uint32(len(text))), text...)
	}
	return code
}

// adopt takes in all of a source's entries, so that readers see every category in its order.
// It reports whether they kept their codes.
func (d *textDictionary) adopt(source *codec.Dictionary) bool {
	if d.adopted != source {
		d.adopted, d.matched = source, 0
	}
	for d.matched < len(source.Values) && int(d.code(source.Values[d.matched])) == d.matched {
		d.matched++
	}
	return d.matched == len(source.Values)
}

// translate replaces codes in source with codes in d.
func (d *textDictionary) translate(codes []int32, source *codec.Dictionary) {
	known := d.memo.For(source)
	if len(codes) > 0 && codec.RunLength(codes) == len(codes) {
		codec.Repeat(codes[:0], d.code(source.Values[codes[0]]), len(codes))
		return
	}
	for i, code := range codes {
		if known[code] < 0 {
			known[code] = d.code(source.Values[code])
		}
		codes[i] = known[code]
	}
}

// A numberDictionary gathers a chunk's numbers for as long as they repeat. It remembers only
// recent ones, so a number may have two entries, which the format allows.
type numberDictionary struct {
	values    []int64
	kept      int // of those, the ones that finished pages use
	abandoned bool
	recent    *recentNumbers
}

// recentNumbers is a cache of entries by the hash of their number. An entry is stored plus one.
type recentNumbers struct {
	words   [1 << recentBits]int64
	entries [1 << recentBits]uint16
}

const recentBits = 9

func (d *numberDictionary) reset() { d.values, d.kept, d.abandoned = d.values[:0], 0, false }

// pays reports whether the open page, with this many values, repeats enough of them.
func (d *numberDictionary) pays(values int) bool { return len(d.values)-d.kept <= values/4+1 }

// encode appends an entry for each word, unless the dictionary could overflow.
func (d *numberDictionary) encode(entries []uint16, words []int64) ([]uint16, bool) {
	n := len(d.values)
	if n+len(words) >= 1<<16 {
		return entries, false
	}
	if n == 0 {
		if d.recent == nil {
			d.recent = new(recentNumbers)
		}
		clear(d.recent.entries[:])
	}
	count := len(words)
	if codec.RunLength(words) == count {
		words = words[:1]
	}
	values, _ := codec.Extend(d.values, len(words))
	entries, out := codec.Extend(entries, len(words))
	d.values = values[:d.recent.lookUp(out, words, values, n)]
	return codec.Repeat(entries, out[0], count-len(words)), true
}

// lookUp finds each word among the first n values or adds it, and returns the new n.
// Inlined, its loop would lose its registers.
//
//go:noinline
func (r *recentNumbers) lookUp(out []uint16, words, values []int64, n int) int {
	out = out[:len(words)]
	for i, word := range words {
		slot := uint64(word) * 0x9e3779b97f4a7c15 >> (64 - recentBits)
		entry := r.entries[slot]
		if r.words[slot] != word || entry == 0 {
			values[n], n = word, n+1
			entry = uint16(n)
			r.words[slot], r.entries[slot] = word, entry
		}
		out[i] = entry - 1
	}
	return n
}
