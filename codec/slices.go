package codec

import (
	"bytes"
	"slices"
	"unsafe"
)

// Extend lengthens a slice by n elements of any value, and returns it and those elements.
func Extend[T any](s []T, n int) (all, added []T) {
	if n > cap(s)-len(s) {
		// Doubling touches less fresh memory than append's growth by quarters.
		s = append(make([]T, 0, max(2*cap(s), len(s)+n)), s...)
	}
	return s[:len(s)+n], s[len(s):][:n]
}

// Append is append with the growth of [Extend].
func Append[T any](s []T, value T) []T {
	if len(s) == cap(s) {
		s = slices.Grow(s, max(len(s), 4))
	}
	return append(s, value)
}

// Repeat appends n copies of value to s, at the speed of copying memory.
func Repeat[T any](s []T, value T, n int) []T {
	if n <= 0 {
		return s
	}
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
	~bool | ~int8 | ~uint8 | ~int16 | ~uint16 | ~int32 | ~uint32 | ~int64 | ~uint64 | ~float32 | ~float64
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

// Numeric is the set of types that [Convert] converts between.
type Numeric interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// Convert appends each value of src to dst.
func Convert[To, From Numeric](dst []To, src []From) []To {
	dst, out := Extend(dst, len(src))
	out = out[:len(src)]
	for i, x := range src {
		out[i] = To(x)
	}
	return dst
}

// Gather appends values[i] to dst for each of the indexes.
func Gather[T any, I int32 | uint16](dst, values []T, indexes []I) []T {
	dst, out := Extend(dst, len(indexes))
	out = out[:len(indexes)]
	for i, index := range indexes {
		out[i] = values[index]
	}
	return dst
}
