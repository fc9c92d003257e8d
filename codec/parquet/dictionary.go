package parquet

import (
	"encoding/binary"
	"slices"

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
	recent    [1 << recentBits]uint16
	abandoned bool
}

const recentBits = 11

func (d *numberDictionary) reset() {
	// Forgetting a few values one by one is quicker than clearing the table.
	if d.abandoned || len(d.values) > 64 {
		clear(d.recent[:])
	} else {
		for _, word := range d.values {
			d.recent[hash(word)] = 0
		}
	}
	d.values, d.kept, d.abandoned = d.values[:0], 0, false
}

func hash(word int64) uint64 { return uint64(word) * 0x9e3779b97f4a7c15 >> (64 - recentBits) }

func (d *numberDictionary) newEntries() int { return len(d.values) - d.kept }

// encode appends an entry for each word, unless the dictionary could overflow.
func (d *numberDictionary) encode(entries []uint16, words []int64) ([]uint16, bool) {
	n := len(d.values)
	if n+len(words) >= 1<<16 {
		return entries, false
	}
	constant := codec.RunLength(words) == len(words)
	if n == 0 || constant && d.values[n-1] != words[0] {
		d.values, n = append(d.values, words[0]), n+1
	}
	if constant {
		return codec.Repeat(entries, uint16(n-1), len(words)), true
	}
	if n+len(words) >= cap(d.values) {
		d.values = slices.Grow(d.values, 3*n+len(words)+1)
	}
	entries, out := codec.Extend(entries, len(words))
	d.values = d.values[:lookUp(out, words, d.values[:cap(d.values)], n, &d.recent)]
	return entries, true
}

// lookUp finds each word among the first n values or adds it, and returns the new n.
// Inlined, its loop would lose its registers.
//
//go:noinline
func lookUp(out []uint16, words, values []int64, n int, recent *[1 << recentBits]uint16) int {
	out = out[:len(words)]
	for i, word := range words {
		slot := &recent[hash(word)]
		entry := *slot
		if values[entry] != word {
			entry = uint16(n)
			values[n], *slot, n = word, entry, n+1
		}
		out[i] = entry
	}
	return n
}
