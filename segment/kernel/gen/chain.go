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

// place is where a chain stands at one step: the row that it reads, the row that it
// writes, and its column of emissions.
type place struct{ row, next, emission GPVirtual }

// locate finds the place of step i. width counts bytes.
func locate(cursor Mem, i, width Register) place {
	p := place{emission: copyOf(cursor.Offset(cursorStep))}
	p.next = copyOf(p.emission)
	IMULQ(i, p.emission)
	p.row = copyOf(p.emission)
	IMULQ(width, p.row)
	ADDQ(cursor.Offset(cursorRow), p.row)
	IMULQ(width, p.next)
	ADDQ(p.row, p.next)
	SHLQ(U8(3), p.emission)
	ADDQ(cursor.Offset(cursorEmission), p.emission)
	return p
}

// rescale divides sums by total's power of two into row, stores that, and notes its
// least value. It leaves that power in total.
func (v isa) rescale(cursor Mem, sums, row vecs, total VecVirtual, to Mem) {
	VANDPD(v.splat(bits(exponentBits)), total, total)
	scale := v.splat(bits(2 * oneBits))
	VPSUBQ(total, scale, scale)
	v.store(apply(VMULPD, scale, sums, row), to)
	least := v.load(cursor.Offset(cursorLeast), 1)
	for _, x := range row {
		VMINPD(least[0], x, least[0])
	}
	v.store(least, cursor.Offset(cursorLeast))
}

func addExponent(cursor Mem, power VecVirtual) {
	exponent := GP64()
	VMOVQ(power.AsX(), exponent)
	SHRQ(U8(52), exponent)
	ADDQ(exponent, cursor.Offset(cursorExponent))
}

func advance() {
	declare("advance", "Advance, for many states", "(cursors *float64, count, size, states, width, stride, n int)")
	both(func(v isa) {
		width, stride := scaled("width", 3), scaled("stride", 3)
		cases(slot("width"), []int{16, 32}, func(tile int) {
			upTo(slot("n"), 1, func(i GPVirtual) {
				cursor := arg("cursors")
				times(arg("count"), func() {
					v.tiledStep(at(cursor), locate(at(cursor), i, width), width, stride, tile)
					ADDQ(slot("size"), cursor)
				})
			})
		})
	})
}

// tiledStep takes one chain's step, so many columns at a time.
func (v isa) tiledStep(cursor Mem, p place, width, stride Register, tile int) {
	total := v.zeros(1)[0]
	upTo(width, 8*tile, func(offset GPVirtual) {
		sums, matrix, emission := v.zeros(tile/int(v)), copyOf(cursor.Offset(cursorMatrix)), copyOf(p.emission)
		ADDQ(offset, matrix)
		VXORPD(total, total, total)
		upTo(arg("states"), 1, func(j GPVirtual) {
			a := v.splat(indexed(p.row, j, 8))
			v.scale(at(emission), a)
			VADDPD(a, total, total)
			for c, sum := range sums {
				VFMADD231PD(v.nth(at(matrix), c), a, sum)
			}
			ADDQ(width, matrix)
			ADDQ(stride, emission)
		})
		v.rescale(cursor, sums, sums, total, indexed(p.next, offset, 1))
	})
	addExponent(cursor, total)
}

// advanceFew keeps the rows of up to four chains in registers, from step to step.
func advanceFew() {
	declare("advanceFew", "Advance, for few states and up to four chains", "(cursors *float64, count, size, states, width, stride, n int)")
	cases(slot("states"), []int{1, 2, 3, 4, 8}, func(k int) {
		if k <= 4 {
			avx2.carry(k, 4)
			finish()
			return
		}
		both(func(v isa) { cases(slot("states"), []int{5, 6, 7, 8}, func(k int) { v.carry(k, 8) }) })
	})
	RET()
}

func (v isa) carry(k, width int) {
	const most = 4
	// each runs body on every chain that there is.
	each := func(body func(n int, cursor Mem)) {
		cursor, end := arg("cursors"), label()
		for n := range most {
			if body(n, at(cursor)); n+1 < most {
				CMPQ(slot("count"), U8(n+1))
				JLE(LabelRef(end))
				ADDQ(slot("size"), cursor)
			}
		}
		Label(end)
	}
	rows, lanes := make([]vecs, most), vecs{}
	for n := range rows {
		rows[n] = v.zeros(width / int(v))
	}
	for j := 0; v == avx512 && j < k; j++ {
		lanes = append(lanes, v.splat(bits(uint64(j))))
	}
	each(func(n int, cursor Mem) {
		for i, x := range rows[n] {
			VMOVUPD(v.nth(at(copyOf(cursor.Offset(cursorRow))), i), x)
		}
	})
	stride, bytes := scaled("stride", 3), scaled("width", 3)
	upTo(slot("n"), 1, func(i GPVirtual) {
		each(func(n int, cursor Mem) {
			p, matrix := locate(cursor, i, bytes), at(copyOf(cursor.Offset(cursorMatrix)))
			// Even and odd states are summed apart, which halves the wait for the sums.
			var sums [2]vecs
			var totals [2]VecVirtual
			for j := range k {
				a := v.reg()
				if v == avx512 {
					VPERMPD(rows[n][0], lanes[j], a)
				} else {
					VPERMPD(U8(j%4*0x55), rows[n][j/4], a)
				}
				v.scale(at(p.emission), a)
				ADDQ(stride, p.emission)
				op := VFMADD231PD
				if j < 2 {
					sums[j], totals[j], op = v.regs(len(rows[n])), a, VMULPD
				} else {
					VADDPD(a, totals[j%2], totals[j%2])
				}
				for c, sum := range sums[j%2] {
					op(v.nth(matrix.Offset(8*width*j), c), a, sum)
				}
			}
			if k > 1 {
				VADDPD(totals[1], totals[0], totals[0])
				for c, sum := range sums[0] {
					VADDPD(sums[1][c], sum, sum)
				}
			}
			v.rescale(cursor, sums[0], rows[n], totals[0], at(p.next))
			addExponent(cursor, totals[0])
		})
	})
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
