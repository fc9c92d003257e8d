package codec

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"time"
	"unsafe"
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

// Extend lengthens a slice by n elements of any value, and returns it and those elements.
func Extend[T any](s []T, n int) (all, added []T) {
	all = slices.Grow(s, n)[:len(s)+n]
	return all, all[len(s):]
}

// Repeat appends n copies of value to s, at the speed of copying memory.
func Repeat[T any](s []T, value T, n int) []T {
	s, added := Extend(s, n)
	head := added[:min(n, 32)]
	for i := range head {
		head[i] = value
	}
	for done := len(head); done < n; done *= 2 {
		copy(added[done:], added[:done])
	}
	return s
}

// Plain is the set of types whose slices may be viewed as bytes.
type Plain interface {
	~bool | ~uint8 | ~uint16 | ~int32 | ~uint32 | ~int64 | ~uint64 | ~float32 | ~float64
}

// View returns the memory of s as a slice of another type. Parquet and Arrow are little-endian,
// like every supported processor, so this is all the decoding that their plain values need.
func View[To, From Plain](s []From) []To {
	var from From
	var to To
	n := len(s) * int(unsafe.Sizeof(from)) / int(unsafe.Sizeof(to))
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), n)
}

// RunLength returns how many elements at the start of s, which is not empty, equal its first.
func RunLength[T Plain](s []T) int {
	const block = 64
	n := 1
	for n < len(s) && s[n] == s[0] {
		n++
		if n%block != 0 {
			continue
		}
		for n+block <= len(s) && bytes.Equal(View[byte](s[:block]), View[byte](s[n:n+block])) {
			n += block
		}
	}
	return n
}
