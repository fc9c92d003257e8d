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
	recent    [1 << recentBits]uint16
	abandoned bool
}

const recentBits = 12

func (d *numberDictionary) reset() {
	if len(d.values) > 0 || d.abandoned {
		clear(d.recent[:])
	}
	d.values, d.abandoned = d.values[:0], false
}

// encode appends a code for each word. When too many are new, it gives up for the rest of the chunk.
func (d *numberDictionary) encode(codes []int32, words []int64) ([]int32, bool) {
	if d.abandoned {
		return codes, false
	}
	known := len(d.values)
	n, limit := known, min(known+len(words)/2+1, 1<<16)
	values, _ := codec.Extend(d.values, limit-known)
	if d.values = values[:known]; known == 0 {
		values[0], n = words[0], 1
	}
	if codec.RunLength(words) == len(words) && words[0] == values[n-1] {
		d.values = values[:n]
		return codec.Repeat(codes, int32(n-1), len(words)), true
	}
	codes, out := codec.Extend(codes, len(words))
	out = out[:len(words)]
	for i, word := range words {
		slot := &d.recent[uint64(word)*0x9e3779b97f4a7c15>>(64-recentBits)]
		code := int(*slot)
		if values[code] != word {
			if n == len(values) {
				d.abandoned = true
				return codes, false
			}
			code, *slot, values[n] = n, uint16(n), word
			n++
		}
		out[i] = int32(code)
	}
	d.values = values[:n]
	return codes, true
}
