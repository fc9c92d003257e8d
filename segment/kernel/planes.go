package kernel

import "unsafe"

// Pad is the number of values that the element-wise kernels take at a time.
// They read and write whole groups, so a row is only theirs if it has room for
// Padded(n) values. What they leave past n is of no use and does no harm.
const Pad = 32

// Padded rounds n up to a multiple of Pad.
func Padded(n int) int { return (n + Pad - 1) &^ (Pad - 1) }

// Planes is a matrix with time along its rows: a row for each state, or for
// each observed column, over one block of time. In this layout every lane of a
// vector register is busy whatever the size of the model.
type Planes struct {
	Data   []float64
	Stride int // distance between rows; at least Padded of the row length
}

// NewPlanes returns zeroed planes whose rows hold n values each and start on a
// cache line.
func NewPlanes(rows, n int) Planes {
	// The extra line keeps rows of a power-of-two length out of one cache set.
	stride := Padded(n) + Lanes
	return Planes{Data: Aligned[float64](rows * stride), Stride: stride}
}

// Rows returns the number of rows.
func (p Planes) Rows() int {
	if p.Stride == 0 {
		return 0
	}
	return len(p.Data) / p.Stride
}

// Row returns the first n values of row k. Its capacity covers the padding.
func (p Planes) Row(k, n int) []float64 {
	return p.Data[k*p.Stride : k*p.Stride+n : (k+1)*p.Stride]
}

// Slice returns rows [from, to), which share memory with p.
func (p Planes) Slice(from, to int) Planes {
	return Planes{Data: p.Data[from*p.Stride : to*p.Stride], Stride: p.Stride}
}

// Lanes is the number of independent problems that a Viterbi pass solves at once.
const Lanes = 8

// Vec holds a value for each lane.
type Vec [Lanes]float64

// Aligned returns n zeroed values that start on a cache line, where a vector
// load never straddles two.
func Aligned[T float64 | Word | Quad | Vec](n int) []T {
	const line = 64
	size := int(unsafe.Sizeof(*new(T)))
	raw := make([]byte, n*size+line)
	skip := -uintptr(unsafe.Pointer(&raw[0])) % line
	return unsafe.Slice((*T)(unsafe.Pointer(&raw[skip])), n)
}

// check panics unless p has room for the given rows of n values, padding included.
func (p Planes) check(rows, n int) Planes {
	if rows < 1 || n < 1 || p.Stride < Padded(n) || len(p.Data) < rows*p.Stride {
		panic("kernel: planes are too small")
	}
	return p
}
