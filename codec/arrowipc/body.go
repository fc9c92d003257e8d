package arrowipc

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/apache/arrow/go/v17/arrow/bitutil"

	"github.com/mixseg/mixseg/codec"
)

// An arrayBuilder gathers one column of a record batch, in Arrow's layout.
type arrayBuilder struct {
	column          codec.Column
	null, nullLists []bool
	listEnds        []int32
	textEnds        []int32
	data            []byte // a byte for each Bool
	dictionary      *codec.Dictionary
	entries         int // in dictionary, when it was first seen
}

var errDictionary = errors.New("a dictionary column of an Arrow file must keep its first dictionary")

func (a *arrayBuilder) add(v codec.Vector) error {
	n, t := v.Len(), a.column.Type
	for row, end := range v.Ends {
		a.listEnds, a.nullLists = append(a.listEnds, int32(len(a.null)+end)), append(a.nullLists, v.IsNullList(row))
	}
	a.null = codec.Repeat(append(a.null, v.Null...), false, n-len(v.Null))
	switch {
	case a.column.Categorical:
		if a.dictionary == nil {
			a.dictionary, a.entries = v.Dictionary, len(v.Dictionary.Values)
		}
		if a.dictionary != v.Dictionary || a.entries != len(v.Dictionary.Values) {
			return errDictionary
		}
		a.data = appendAs[int32](appendAs[int32](a.data, v.Codes), v.SmallCodes)
	case t == codec.Text:
		for i := range n {
			a.data = append(a.data, v.Text(i)...)
			a.textEnds = append(a.textEnds, int32(len(a.data)))
		}
	case t == codec.Bool:
		a.data = codec.Convert(a.data, v.Ints)
	case t == codec.Float32:
		a.data = appendAs[float32](appendAs[float32](a.data, v.Floats), v.Singles)
	case valueSize(t) == 4:
		a.data = appendAs[int32](a.data, v.Ints)
	default:
		a.data = append(append(a.data, codec.View[byte](v.Floats)...), codec.View[byte](v.Ints)...)
	}
	if len(a.null) > math.MaxInt32 || len(a.textEnds) > 0 && len(a.data) > math.MaxInt32 {
		return errors.New("a record batch has more than 2^31 values; write the input in smaller batches")
	}
	return nil
}

// appendAs appends values to b as 32-bit numbers.
func appendAs[To int32 | float32, From codec.Numeric](b []byte, values []From) []byte {
	b, out := codec.Extend(b, 4*len(values))
	codec.Convert(codec.View[To](out)[:0], values)
	return b
}

// A body is the part of a message's body that is written here, with what its header says of it.
type body struct {
	start      int64 // the size of what precedes it in the message
	compressed bool  // whether the message's buffers each start with their size
	// nodes has a length and a count of nulls for each array, and buffers an offset and a size.
	nodes, buffers []int64
	data           []byte
}

// take moves what an arrayBuilder has gathered to the body.
func (b *body) take(a *arrayBuilder) {
	if a.column.List {
		b.addNode(a.nullLists)
		b.addOffsets(a.listEnds)
	}
	b.addNode(a.null)
	switch {
	case a.column.Type == codec.Text && !a.column.Categorical:
		b.addOffsets(a.textEnds)
		b.addBuffer(a.data)
	case a.column.Type == codec.Bool:
		b.addBuffer(bitmap(codec.View[bool](a.data), true))
	default:
		b.addBuffer(a.data)
	}
	a.null, a.nullLists, a.listEnds, a.textEnds, a.data = a.null[:0], a.nullLists[:0], a.listEnds[:0], a.textEnds[:0], a.data[:0]
}

func (b *body) addNode(null []bool) {
	var validity []byte
	nulls := 0
	if len(null) > 0 && (null[0] || codec.RunLength(null) < len(null)) {
		validity = bitmap(null, false)
		nulls = len(null) - bitutil.CountSetBits(validity, 0, len(null))
	}
	b.nodes = append(b.nodes, int64(len(null)), int64(nulls))
	b.addBuffer(validity)
}

func bitmap(flags []bool, set bool) []byte {
	bits := make([]byte, (len(flags)+7)/8)
	for i, flag := range flags {
		if flag == set {
			bitutil.SetBit(bits, i)
		}
	}
	return bits
}

func (b *body) addOffsets(ends []int32) { b.addBuffer(codec.View[byte](append([]int32{0}, ends...))) }

func (b *body) addBuffer(data []byte) {
	at := len(b.data)
	if b.compressed && len(data) > 0 {
		b.data = binary.LittleEndian.AppendUint64(b.data, math.MaxUint64) // says "left uncompressed"
	}
	b.data = append(b.data, data...)
	b.buffers = append(b.buffers, b.start+int64(at), int64(len(b.data)-at))
	b.data = codec.Repeat(b.data, 0, int(padding(int64(len(b.data)))))
}
