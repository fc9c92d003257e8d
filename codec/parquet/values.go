package parquet

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/mixseg/mixseg/codec"
)

// A valueReader decodes the non-null values of a column's pages.
type valueReader struct {
	leaf     *leaf
	encoding int64 // plain, dictionary or delta: pages in the others are turned into one of these

	plain   cursor
	indexes hybrid
	delta   delta

	dictionary codec.Vector
	texts      codec.TextCoder // for a batch with text that is not in the dictionary
	codes      []int32
	expanded   []byte
}

func (r *valueReader) startChunk() {
	r.dictionary = codec.Vector{Dictionary: &codec.Dictionary{}}
	if r.leaf.physical == typeBoolean {
		r.dictionary.Ints = append(r.dictionary.Ints, 0, 1)
	}
}

func (r *valueReader) readDictionary(p page) error {
	data := cursor{rest: p.values}
	switch {
	case r.leaf.physical == typeBoolean || r.dictionarySize() > 0 || p.count > len(p.values):
		return errors.New("a dictionary page is out of place")
	case r.leaf.physical == typeDouble:
		r.dictionary.Floats = codec.View[float64](data.take(8 * uint64(p.count)))
		return data.err
	case r.leaf.physical == typeInt64 && r.leaf.Type.IsInt():
		r.dictionary.Ints = codec.View[int64](data.take(8 * uint64(p.count)))
		return data.err
	case r.leaf.Type != codec.Text:
		return r.leaf.readPlain(&r.dictionary, &data, p.count)
	}
	// One copy of the page holds all the strings.
	data.rest = append([]byte(nil), data.rest...)
	values := make([]string, p.count)
	for i := range values {
		b := r.leaf.nextText(&data)
		values[i] = unsafe.String(unsafe.SliceData(b), len(b))
	}
	r.dictionary.Dictionary.Values = values
	return data.err
}

func (r *valueReader) dictionarySize() int {
	return r.dictionary.Len() + len(r.dictionary.Dictionary.Values)
}

func (r *valueReader) startPage(p page) (err error) {
	l := r.leaf
	r.encoding, r.plain = encodingPlain, cursor{rest: p.values}
	switch e := p.encoding; {
	case l.physical == typeBoolean && e == encodingPlain:
		r.encoding, r.indexes = encodingDictionary, hybrid{width: 1, limit: 2, packed: p.values, left: 8 * len(p.values)}
	case l.physical == typeBoolean && e == encodingRLE:
		r.encoding, r.indexes = encodingDictionary, newHybrid(r.plain.sized(), 1, 2)
	case e == encodingPlain:
	case e == encodingDictionary || e == encodingPlainDictionary:
		width := uint(r.plain.byte())
		if width > 32 {
			return errIndex
		}
		r.encoding, r.indexes = encodingDictionary, newHybrid(r.plain.rest, width, r.dictionarySize())
	case e == encodingDelta && (l.physical == typeInt32 || l.physical == typeInt64):
		r.encoding, r.delta = encodingDelta, newDelta(p.values)
	case e == encodingStreamSplit && l.width > 0:
		r.expanded = joinStreams(r.expanded, p.values, l.width)
		r.plain.rest = r.expanded
	case (e == encodingDeltaLengths || e == encodingDeltaBytes) && l.physical >= typeBytes:
		if len(p.values) > 0 {
			p.count = min(p.count, maxPageSize/16)
			r.expanded, err = expandBytes(r.expanded[:0], p, l.width)
			r.plain.rest = r.expanded
		}
	default:
		return unsupported(fmt.Sprintf("encoding %d", e))
	}
	return err
}

// read appends the page's next n values to v.
func (r *valueReader) read(v *codec.Vector, n int) (err error) {
	switch {
	case n == 0:
		return nil
	case r.leaf.Type == codec.Text:
		return r.readTexts(v, n)
	case r.encoding == encodingPlain:
		return r.leaf.readPlain(v, &r.plain, n)
	case r.encoding == encodingDelta:
		first := len(v.Ints)
		v.Ints, err = r.delta.read(v.Ints, n)
		if r.leaf.physical == typeInt32 {
			for i, x := range v.Ints[first:] {
				v.Ints[first+i] = int64(int32(x))
			}
		}
		r.leaf.interpret(v, first)
		return err
	}
	if r.codes, err = r.indexes.read(r.codes[:0], n); err != nil {
		return err
	}
	if r.leaf.Type.IsFloat() {
		v.Floats = codec.Gather(v.Floats, r.dictionary.Floats, r.codes)
	} else {
		v.Ints = codec.Gather(v.Ints, r.dictionary.Ints, r.codes)
	}
	return nil
}

// readTexts gives codes in the chunk's dictionary for as long as a batch's pages use it.
// From the first that does not, the batch has a dictionary of its own.
func (r *valueReader) readTexts(v *codec.Vector, n int) (err error) {
	shared := r.dictionary.Dictionary
	if r.encoding == encodingDictionary {
		first := len(v.Codes)
		if v.Codes, err = r.indexes.read(v.Codes, n); err == nil && v.Dictionary != shared {
			r.recode(v, first)
		}
		return err
	}
	if v.Dictionary == shared {
		v.Dictionary = r.texts.Restart()
		r.recode(v, 0)
	}
	for ; n > 0 && r.plain.err == nil; n-- {
		v.Codes = append(v.Codes, r.texts.Code(r.leaf.nextText(&r.plain)))
	}
	return r.plain.err
}

func (r *valueReader) recode(v *codec.Vector, first int) {
	for i := first; i < len(v.Codes); i++ {
		if i >= len(v.Null) || !v.Null[i] {
			v.Codes[i] = r.texts.Code([]byte(r.dictionary.Dictionary.Values[v.Codes[i]]))
		}
	}
}
