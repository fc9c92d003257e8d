package codec

import (
	"math"
	"slices"
	"strconv"
	"time"
)

// A Batch is some consecutive rows of a table, a vector for each column.
type Batch struct {
	Rows    int
	Vectors []Vector
}

// A Vector holds one column of a batch. The column's [Type] says which slice has the values.
type Vector struct {
	Floats []float64
	Ints   []int64
	// Codes are indexes into Dictionary.Values.
	Codes      []int32
	Dictionary *Dictionary
	// Null marks the null values, whose slots hold anything. It is empty when there is none.
	Null []bool

	// Ends divides the values of a list column: row i has those from Ends[i-1], or 0, to Ends[i].
	Ends []int
	// NullLists marks the rows whose whole list is null. It is empty when there is none.
	NullLists []bool

	// Singles and SmallCodes are compact forms of Floats (for Float32) and of Codes.
	// Writers accept them in place of those; scanners never return them.
	Singles    []float32
	SmallCodes []uint8
}

// A Dictionary holds the texts that codes refer to; they need not be distinct. Values may be
// appended between batches but never changed, so what a consumer works out about an entry
// holds for as long as vectors point to the same Dictionary. A source of many distinct
// texts starts a new one with each batch.
type Dictionary struct{ Values []string }

// Len returns the number of values, which for a list column counts the lists' elements.
func (v *Vector) Len() int {
	return len(v.Floats) + len(v.Ints) + len(v.Codes) + len(v.Singles) + len(v.SmallCodes)
}

// IsNull reports whether value i is null.
func (v *Vector) IsNull(i int) bool { return len(v.Null) > 0 && v.Null[i] }

// IsNullList reports whether a row of a list column is null.
func (v *Vector) IsNullList(row int) bool { return len(v.NullLists) > 0 && v.NullLists[row] }

// Span returns the range of values in one row of a list column.
func (v *Vector) Span(row int) (from, to int) {
	if row > 0 {
		from = v.Ends[row-1]
	}
	return from, v.Ends[row]
}

// Text returns value i of a Text column, or "" if it is null.
func (v *Vector) Text(i int) string {
	switch {
	case v.IsNull(i):
		return ""
	case len(v.SmallCodes) > 0:
		return v.Dictionary.Values[v.SmallCodes[i]]
	}
	return v.Dictionary.Values[v.Codes[i]]
}

// Reset empties the vector, keeping its memory and its dictionary.
func (v *Vector) Reset() {
	v.Floats, v.Ints, v.Codes, v.Null = v.Floats[:0], v.Ints[:0], v.Codes[:0], v.Null[:0]
	v.Ends, v.NullLists, v.Singles, v.SmallCodes = v.Ends[:0], v.NullLists[:0], v.Singles[:0], v.SmallCodes[:0]
}

// Slice returns some rows of the vector, sharing its values.
func (v *Vector) Slice(from, to int) Vector {
	out := Vector{Dictionary: v.Dictionary, NullLists: part(v.NullLists, from, to)}
	if len(v.Ends) > 0 && from < to {
		first, _ := v.Span(from)
		out.Ends = v.Ends[from:to]
		if first > 0 {
			out.Ends = slices.Clone(out.Ends)
			for i := range out.Ends {
				out.Ends[i] -= first
			}
		}
		from, to = first, v.Ends[to-1]
	}
	out.Floats, out.Ints, out.Codes = part(v.Floats, from, to), part(v.Ints, from, to), part(v.Codes, from, to)
	out.Singles, out.SmallCodes = part(v.Singles, from, to), part(v.SmallCodes, from, to)
	out.Null = part(v.Null, from, to)
	return out
}

// part slices s, unless it is unused.
func part[T any](s []T, from, to int) []T {
	if len(s) == 0 || from == to {
		return nil
	}
	return s[from:to]
}

// Number returns value i of a numeric column, or NaN if it is null.
func (c Column) Number(v *Vector, i int) float64 {
	switch {
	case v.IsNull(i):
		return math.NaN()
	case c.Type.IsFloat():
		return v.Floats[i]
	case c.Type == Uint64:
		return float64(uint64(v.Ints[i]))
	}
	return float64(v.Ints[i])
}

// Format returns value i of a column as text, or "" if it is null.
func (c Column) Format(v *Vector, i int) string {
	switch {
	case v.IsNull(i):
		return ""
	case c.Type == Text:
		return v.Text(i)
	case c.Type == Float32:
		return strconv.FormatFloat(v.Floats[i], 'f', -1, 32)
	case c.Type == Float64:
		return strconv.FormatFloat(v.Floats[i], 'f', -1, 64)
	case c.Type == Uint64:
		return strconv.FormatUint(uint64(v.Ints[i]), 10)
	case c.Type == Bool:
		return strconv.FormatBool(v.Ints[i] != 0)
	case c.Type == Date:
		return time.Unix(v.Ints[i]*24*60*60, 0).UTC().Format(time.DateOnly)
	case c.Type == Timestamp:
		perSecond := int64(time.Second / c.Unit)
		at := time.Unix(v.Ints[i]/perSecond, v.Ints[i]%perSecond*int64(c.Unit)).UTC()
		if c.UTC {
			return at.Format(time.RFC3339Nano)
		}
		return at.Format("2006-01-02T15:04:05.999999999")
	}
	return strconv.FormatInt(v.Ints[i], 10)
}
