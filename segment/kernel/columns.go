package kernel

import "math"

// The kernels of this file work on all the rows of their planes at once.

// ExpPlanes sets dst = exp(src) on n columns, with 0 wherever src < low.
func ExpPlanes(dst, src Planes, n int, low float64) {
	rows := dst.Rows()
	low = max(low, expLow)
	if expFast(dst.check(rows, n), src.check(rows, n), rows, n, low) {
		return
	}
	for k := range rows {
		row := dst.Row(k, n)
		for t, x := range src.Row(k, n) {
			row[t] = exp(x, low)
		}
	}
}

// LogPlanes sets dst = ln src on n columns, with zero wherever src is 0.
func LogPlanes(dst, src Planes, n int, zero float64) {
	rows := dst.Rows()
	if logFast(dst.check(rows, n), src.check(rows, n), rows, n, zero) {
		return
	}
	for k := range rows {
		row := dst.Row(k, n)
		for t, x := range src.Row(k, n) {
			row[t] = log(x, zero)
		}
	}
}

// Relative subtracts from each column of p its maximum, which it stores in top,
// and raises what falls below Floor to it. It returns the least value left.
// The padding becomes 0.
func Relative(p Planes, top []float64) (least float64) {
	rows, n := p.Rows(), len(top)
	for k := range rows {
		clear(padded(p.Row(k, n), n)[n:])
	}
	if least, ok := relativeFast(p, rows, padded(top, n)); ok {
		return least
	}
	copy(top, p.Row(0, n))
	for k := 1; k < rows; k++ {
		for t, x := range p.Row(k, n) {
			top[t] = greater(x, top[t])
		}
	}
	for k := range rows {
		row := p.Row(k, n)
		for t, x := range row {
			row[t] = greater(x-top[t], Floor)
			least = lesser(row[t], least)
		}
	}
	return least
}

// Normalize sets each of n columns of dst to the product a·b, scaled to sum to
// weight. It may be dst that a or b names.
func Normalize(dst, a, b Planes, n int, weight float64) {
	rows := dst.Rows()
	if a.Stride != dst.Stride || b.Stride != dst.Stride {
		panic("kernel: strides differ")
	}
	if normalizeFast(dst.check(rows, n), a.check(rows, n), b.check(rows, n), rows, n, weight) {
		return
	}
	for t := range n {
		total := 0.0
		for i := t; i < len(dst.Data); i += dst.Stride {
			dst.Data[i] = a.Data[i] * b.Data[i]
			total += dst.Data[i]
		}
		scale := weight / total
		for i := t; i < len(dst.Data); i += dst.Stride {
			dst.Data[i] *= scale
		}
	}
}

// ArgMax sets dst[t] to the first row of p that holds column t's maximum, and
// returns the least value in those columns. dst needs padding too.
func ArgMax(dst []uint8, p Planes) (least float64) {
	rows, n := p.Rows(), len(dst)
	for k := range rows {
		row := padded(p.Row(k, n), n)
		for t := n; t < len(row); t++ {
			row[t] = row[0]
		}
	}
	if least, ok := argMaxFast(dst[:Padded(n)], p, rows); ok {
		return least
	}
	least = math.Inf(1)
	for t := range dst {
		best := math.Inf(-1)
		dst[t] = 0
		for k := range rows {
			x := p.Data[k*p.Stride+t]
			if least = lesser(x, least); x > best {
				best, dst[t] = x, uint8(k)
			}
		}
	}
	return least
}

// Transpose fills n columns of dst from a, which holds a row of width values
// for each of them; or, unless b is nil, from the product of a and b. It works
// in squares of four, so dst has a multiple of four rows, and a and b have a
// multiple of four rows too.
func Transpose(dst Planes, a, b []float64, width, n int) {
	rows := dst.Rows()
	if rows%4 != 0 || rows > width {
		panic("kernel: wrong number of rows to transpose")
	}
	size := (n + 3) &^ 3 * width
	if b != nil {
		b = b[:size]
	}
	if transposeFast(dst.check(rows, n), a[:size], b, rows, width) {
		return
	}
	for k := range rows {
		row := dst.Row(k, n)
		for t := range row {
			if row[t] = a[t*width+k]; b != nil {
				row[t] *= b[t*width+k]
			}
		}
	}
}
