package arrowipc

import (
	"math"
	"math/big"
	"time"
	"unsafe"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/mixseg/mixseg/codec"
)

// describe returns how a field reads.
func describe(field arrow.Field) codec.Column {
	c, dataType := codec.Column{Name: field.Name}, field.Type
	if lists, ok := dataType.(arrow.ListLikeType); ok {
		c.List, dataType = true, lists.Elem()
	}
	if dictionary, ok := dataType.(*arrow.DictionaryType); ok && dictionary.ValueType.ID() != arrow.NULL {
		dataType = dictionary.ValueType
	}
	if runs, ok := dataType.(*arrow.RunEndEncodedType); ok {
		dataType = runs.Encoded()
	}
	switch dataType.ID() {
	case arrow.FLOAT64:
		c.Type = codec.Float64
	case arrow.FLOAT32, arrow.FLOAT16:
		c.Type = codec.Float32
	case arrow.INT64, arrow.UINT32, arrow.TIME64, arrow.DURATION:
		c.Type = codec.Int64
	case arrow.INT32, arrow.INT16, arrow.INT8, arrow.UINT16, arrow.UINT8, arrow.TIME32, arrow.NULL:
		c.Type = codec.Int32
	case arrow.UINT64:
		c.Type = codec.Uint64
	case arrow.BOOL:
		c.Type = codec.Bool
	case arrow.DATE32:
		c.Type = codec.Date
	case arrow.DATE64:
		c.Type, c.Unit = codec.Timestamp, time.Millisecond
	case arrow.TIMESTAMP:
		// Parquet has no timestamps in seconds, so those read as milliseconds.
		stamp := dataType.(*arrow.TimestampType)
		c.Type, c.Unit, c.UTC = codec.Timestamp, min(stamp.Unit.Multiplier(), time.Millisecond), stamp.TimeZone != ""
	case arrow.DECIMAL128, arrow.DECIMAL256:
		if c.Type = codec.Float64; dataType.(arrow.DecimalType).GetScale() == 0 {
			c.Type = codec.Int64
		}
	case arrow.STRING, arrow.LARGE_STRING, arrow.STRING_VIEW,
		arrow.BINARY, arrow.LARGE_BINARY, arrow.BINARY_VIEW, arrow.FIXED_SIZE_BINARY:
		c.Type = codec.Text
	}
	return c
}

// A converter appends one column's Arrow arrays to vectors.
type converter struct {
	texts codec.TextCoder
	// source is the last Arrow dictionary seen, and entries its converted values.
	source  arrow.ArrayData
	entries codec.Vector
	indexes codec.Vector
}

func (c *converter) startBatch(v *codec.Vector) { v.Dictionary = c.texts.Restart() }

func (c *converter) appendLists(v *codec.Vector, lists array.ListLike, from, to int) error {
	for row := from; row < to; row++ {
		if lists.IsValid(row) {
			start, end := lists.ValueOffsets(row)
			if err := c.append(v, lists.ListValues(), int(start), int(end)); err != nil {
				return err
			}
		}
		v.Ends, v.NullLists = append(v.Ends, v.Len()), append(v.NullLists, lists.IsNull(row))
	}
	return nil
}

// append converts a range of a's values. v.Null is left no longer than its last true needs.
func (c *converter) append(v *codec.Vector, a arrow.Array, from, to int) (err error) {
	if from < 0 || from > to || to > a.Len() {
		panic("an offset is outside its array")
	}
	first := v.Len()
	if from == to {
		return nil
	}
	nulls := a.NullN() > 0
	switch a := a.(type) {
	case *array.Dictionary:
		return c.appendEncoded(v, a, from, to)
	case *array.RunEndEncoded:
		for i := from; i < to && err == nil; i++ {
			run := a.GetPhysicalIndex(i)
			err = c.append(v, a.Values(), run, run+1)
		}
		return err
	case *array.Null:
		v.Ints = codec.Repeat(v.Ints, 0, to-from)
	case *array.Boolean:
		for i := from; i < to; i++ {
			if v.Ints = append(v.Ints, 0); a.Value(i) {
				v.Ints[len(v.Ints)-1] = 1
			}
		}
	case interface{ Value(int) string }:
		for i := from; i < to; i++ {
			var text string
			if !nulls || a.(arrow.Array).IsValid(i) {
				text = a.Value(i)
			}
			v.Codes = append(v.Codes, c.texts.Code(unsafe.Slice(unsafe.StringData(text), len(text))))
		}
	case interface{ Value(int) []byte }:
		for i := from; i < to; i++ {
			v.Codes = append(v.Codes, c.texts.Code(a.Value(i)))
		}
	case *array.Decimal128:
		err = appendDecimals(v, a, from, to, func(i int) *big.Int { return a.Value(i).BigInt() })
	case *array.Decimal256:
		err = appendDecimals(v, a, from, to, func(i int) *big.Int { return a.Value(i).BigInt() })
	default:
		appendNumbers(v, a, from, to)
	}
	for i := from; i < to && nulls; i++ {
		if a.IsNull(i) || a.DataType().ID() == arrow.NULL {
			setNull(v, first+i-from)
		}
	}
	return err
}

func setNull(v *codec.Vector, i int) {
	v.Null = append(codec.Repeat(v.Null, false, i-len(v.Null)), true)
}

func values[T codec.Plain](a arrow.Array, from, to int) []T {
	return codec.View[T](a.Data().Buffers()[1].Bytes())[a.Data().Offset():][from:to]
}

func appendNumbers(v *codec.Vector, a arrow.Array, from, to int) {
	switch a.DataType().ID() {
	case arrow.FLOAT64:
		v.Floats = append(v.Floats, values[float64](a, from, to)...)
	case arrow.FLOAT32:
		v.Floats = codec.Convert(v.Floats, values[float32](a, from, to))
	case arrow.FLOAT16:
		for _, bits := range values[uint16](a, from, to) {
			v.Floats = append(v.Floats, codec.Half(bits))
		}
	case arrow.INT8:
		v.Ints = codec.Convert(v.Ints, values[int8](a, from, to))
	case arrow.INT16:
		v.Ints = codec.Convert(v.Ints, values[int16](a, from, to))
	case arrow.INT32, arrow.DATE32, arrow.TIME32:
		v.Ints = codec.Convert(v.Ints, values[int32](a, from, to))
	case arrow.UINT8:
		v.Ints = codec.Convert(v.Ints, values[uint8](a, from, to))
	case arrow.UINT16:
		v.Ints = codec.Convert(v.Ints, values[uint16](a, from, to))
	case arrow.UINT32:
		v.Ints = codec.Convert(v.Ints, values[uint32](a, from, to))
	default:
		v.Ints = append(v.Ints, values[int64](a, from, to)...)
		if stamp, ok := a.DataType().(*arrow.TimestampType); ok && stamp.Unit == arrow.Second {
			for i := len(v.Ints) - (to - from); i < len(v.Ints); i++ {
				v.Ints[i] *= 1000
			}
		}
	}
}

func appendDecimals(v *codec.Vector, a arrow.Array, from, to int, unscaled func(int) *big.Int) error {
	scale := int(a.DataType().(arrow.DecimalType).GetScale())
	for i := from; i < to; i++ {
		switch x := unscaled(i); {
		case scale != 0:
			f, _ := x.Float64()
			v.Floats = append(v.Floats, f/math.Pow10(scale))
		case x.IsInt64() || a.IsNull(i):
			v.Ints = append(v.Ints, x.Int64())
		default:
			return codec.ErrLargeDecimal
		}
	}
	return nil
}

// appendEncoded converts a dictionary's values once, and then looks its indexes up in them.
func (c *converter) appendEncoded(v *codec.Vector, a *array.Dictionary, from, to int) error {
	entries := &c.entries
	if source := a.Data().Dictionary(); c.source != source {
		var inner converter
		c.source, *entries = source, codec.Vector{}
		inner.startBatch(entries)
		if err := inner.append(entries, a.Dictionary(), 0, a.Dictionary().Len()); err != nil {
			return err
		}
	}
	c.indexes.Reset()
	appendNumbers(&c.indexes, a.Indices(), from, to)
	t := describe(arrow.Field{Type: a.DataType()}).Type
	v.Dictionary = entries.Dictionary
	for i, index := range c.indexes.Ints {
		null := a.IsNull(from+i) || index < int64(len(entries.Null)) && entries.Null[index]
		if null {
			setNull(v, v.Len())
		}
		switch {
		case t == codec.Text:
			v.Codes = appendEntry(v.Codes, entries.Codes, index, null)
		case t.IsFloat():
			v.Floats = appendEntry(v.Floats, entries.Floats, index, null)
		default:
			v.Ints = appendEntry(v.Ints, entries.Ints, index, null)
		}
	}
	return nil
}

func appendEntry[T any](dst, entries []T, index int64, null bool) []T {
	var value T
	if !null {
		value = entries[index]
	}
	return append(dst, value)
}
