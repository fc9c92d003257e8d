package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// The offsets of kernel.cursor's fields.
const (
	cursorLeast    = 0
	cursorMatrix   = 64
	cursorEmission = 72
	cursorRow      = 80
	cursorStep     = 88
	cursorExponent = 96
)

func advance() {
	declare("advance", "Advance", "(cursors *float64, count, size, states, width, stride, n int)")
	both(func(v isa) {
		width, stride := scaled("width", 3), scaled("stride", 3)
		cases(slot("width"), []int{4, 8, 16, 32}, func(tile int) {
			upTo(slot("n"), 1, func(i GPVirtual) {
				cursor := arg("cursors")
				times(arg("count"), func() {
					min(v, isa(tile)).chainStep(at(cursor), i, width, stride, tile)
					ADDQ(slot("size"), cursor)
				})
			})
		})
	})
}

// chainStep takes one chain's step i, in tiles of the given number of columns.
func (v isa) chainStep(cursor Mem, i, width, stride Register, tile int) {
	moved := copyOf(cursor.Offset(cursorStep))
	next := copyOf(moved)
	IMULQ(i, moved)
	row := copyOf(moved)
	IMULQ(width, row)
	ADDQ(cursor.Offset(cursorRow), row)
	IMULQ(width, next)
	ADDQ(row, next)
	SHLQ(U8(3), moved)
	ADDQ(cursor.Offset(cursorEmission), moved)

	total := v.reg()
	columns := func(offset Register) {
		sums, matrix, emission := v.zeros(tile/int(v)), copyOf(cursor.Offset(cursorMatrix)), copyOf(moved)
		ADDQ(offset, matrix)
		VXORPD(total, total, total)
		j, top := zeroed(), label()
		Label(top)
		a := v.splat(indexed(row, j, 8))
		VMULPD(v.splat(at(emission)), a, a)
		VADDPD(a, total, total)
		for c, sum := range sums {
			VFMADD231PD(v.nth(at(matrix), c), a, sum)
		}
		ADDQ(width, matrix)
		ADDQ(stride, emission)
		INCQ(j)
		CMPQ(j, slot("states"))
		JL(LabelRef(top))

		VANDPD(v.splat(bits(exponentBits)), total, total)
		scale := v.splat(bits(2 * oneBits))
		VPSUBQ(total, scale, scale)
		v.store(apply(VMULPD, scale, sums, sums), indexed(next, offset, 1))
		for _, sum := range sums[1:] {
			VMINPD(sum, sums[0], sums[0])
		}
		VMINPD(cursor.Offset(cursorLeast), sums[0], sums[0])
		VMOVUPD(sums[0], cursor.Offset(cursorLeast))
	}
	if offset := zeroed(); tile < 32 {
		columns(offset)
	} else {
		top := label()
		Label(top)
		columns(offset)
		ADDQ(U32(8*tile), offset)
		CMPQ(offset, width)
		JL(LabelRef(top))
	}
	exponent := GP64()
	VMOVQ(total.AsX(), exponent)
	SHRQ(U8(52), exponent)
	ADDQ(exponent, cursor.Offset(cursorExponent))
}

func advanceLogs() {
	declare("advanceLogs", "AdvanceLogs", "(row *float64, width int, emissions *float64, stride, step, n int, "+
		"terms []float64, strips []int, logs *float64, rows *int) float64")
	v := avx2
	row, emissions, terms := arg("row"), arg("emissions"), base("terms")
	scale := v.zeros(1)[0]
	times(arg("n"), func() {
		top, emission, stride := v.splat(number(math.Inf(-1))), copyOf(emissions), scaled("stride", 3)
		upTo(length("terms"), 1, func(j GPVirtual) {
			x := v.splat(indexed(row, j, 8))
			VADDPD(v.splat(at(emission)), x, x)
			VMOVSD(x.AsX(), indexed(terms, j, 8))
			VMAXPD(top, x, top)
			ADDQ(stride, emission)
		})
		VADDPD(top, scale, scale)
		step := scaled("step", 3)
		ADDQ(step, emissions)
		IMULQ(slot("width"), step)
		ADDQ(step, row)

		next, strip, logs, rows := copyOf(row), base("strips"), arg("logs"), arg("rows")
		// each runs body on every term of the strip.
		each := func(logs, rows Register, body func(x VecVirtual)) {
			times(copyOf(at(strip)), func() {
				x := v.splat(indexed(terms, copyOf(at(rows)), 8))
				VADDPD(at(logs), x, x)
				body(x)
				ADDQ(U8(32), logs)
				ADDQ(U8(8), rows)
			})
		}
		times(length("strips"), func() {
			high, sum := v.splat(number(math.Inf(-1))), v.zeros(1)
			each(copyOf(logs), copyOf(rows), func(x VecVirtual) { VMAXPD(high, x, high) })
			each(logs, rows, func(x VecVirtual) {
				VSUBPD(high, x, x)
				VADDPD(v.exp(vecs{x}, number(expLow))[0], sum[0], sum[0])
			})
			VSUBPD(top, high, high)
			VADDPD(v.log(sum, number(floor))[0], high, high)
			VMAXPD(v.splat(number(floor)), high, high)
			VMOVUPD(high, at(next))
			ADDQ(U8(32), next)
			ADDQ(U8(8), strip)
		})
	})
	v.returnLeast(scale)
	finish()
}
