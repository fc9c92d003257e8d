package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func planeMap(name, spec string, f func(isa, vecs, Mem) vecs) {
	declare(name, spec, "(dst *float64, dstStride int, src *float64, srcStride, rows, n int, edge float64)")
	both(func(v isa) {
		dst, src, n := arg("dst"), arg("src"), arg("n")
		dstStride, srcStride := scaled("dstStride", 3), scaled("srcStride", 3)
		times(arg("rows"), func() {
			upTo(n, v.unroll()*int(v), func(t GPVirtual) {
				v.store(f(v, v.load(indexed(src, t, 8), v.unroll()), slot("edge")), indexed(dst, t, 8))
			})
			ADDQ(dstStride, dst)
			ADDQ(srcStride, src)
		})
	})
}

// eachRow runs body with the byte offset of column t in each of the argument rows.
func eachRow(t, stride Register, body func(offset GPVirtual)) {
	offset := copyOf(t)
	SHLQ(U8(3), offset)
	times(arg("rows"), func() {
		body(offset)
		ADDQ(stride, offset)
	})
}

func relative() {
	declare("relative", "Relative", "(top []float64, p *float64, stride, rows int) float64")
	both(func(v isa) {
		const unroll = 4
		dst, p, stride := base("top"), arg("p"), scaled("stride", 3)
		least, lowest := v.zeros(unroll), v.splat(number(floor))
		upTo(length("top"), unroll*int(v), func(t GPVirtual) {
			top := v.load(indexed(p, t, 8), unroll)
			eachRow(t, stride, func(offset GPVirtual) {
				for i, x := range v.load(indexed(p, offset, 1), unroll) {
					VMAXPD(top[i], x, top[i])
				}
			})
			v.store(top, indexed(dst, t, 8))
			eachRow(t, stride, func(offset GPVirtual) {
				row := v.load(indexed(p, offset, 1), unroll)
				for i, x := range row {
					VSUBPD(top[i], x, x)
					VMAXPD(lowest, x, x)
					VMINPD(least[i], x, least[i])
				}
				v.store(row, indexed(p, offset, 1))
			})
		})
		for _, x := range least[1:] {
			VMINPD(x, least[0], least[0])
		}
		v.returnLeast(least[0])
	})
}

func normalize() {
	declare("normalize", "Normalize", "(dst []float64, a, b *float64, stride, rows int, weight float64)")
	both(func(v isa) {
		const unroll = 4
		dst, a, b, stride := base("dst"), arg("a"), arg("b"), scaled("stride", 3)
		upTo(length("dst"), unroll*int(v), func(t GPVirtual) {
			total := v.zeros(unroll)
			eachRow(t, stride, func(offset GPVirtual) {
				row := v.load(indexed(a, offset, 1), unroll)
				for i, x := range row {
					VMULPD(v.nth(indexed(b, offset, 1), i), x, x)
					VADDPD(x, total[i], total[i])
				}
				v.store(row, indexed(dst, offset, 1))
			})
			weight := v.splat(slot("weight"))
			for _, x := range total {
				VDIVPD(x, weight, x)
			}
			eachRow(t, stride, func(offset GPVirtual) {
				row := v.regs(unroll)
				for i, x := range row {
					VMULPD(v.nth(indexed(dst, offset, 1), i), total[i], x)
				}
				v.store(row, indexed(dst, offset, 1))
			})
		})
	})
}

func argMax() {
	declare("argMax", "ArgMax", "(dst []uint8, p *float64, stride, rows int) float64")
	both(func(v isa) {
		const unroll = 4
		dst, p, stride := base("dst"), arg("p"), scaled("stride", 3)
		least, one := v.splat(number(math.Inf(1))), v.splat(bits(1))
		upTo(length("dst"), unroll*int(v), func(t GPVirtual) {
			best, choice, index := v.splats(number(math.Inf(-1)), unroll), v.zeros(unroll), v.zeros(1)[0]
			eachRow(t, stride, func(offset GPVirtual) {
				low := v.splat(number(math.Inf(1)))
				for i := range best {
					x := v.load(v.nth(indexed(p, offset, 1), i), 1)[0]
					VMINPD(low, x, low)
					v.challenge(x, index, best[i], choice[i])
				}
				VMINPD(least, low, least)
				VPADDQ(one, index, index)
			})
			for i, x := range choice {
				v.storeBytes(x, indexed(dst, t, 1).Offset(i*int(v)))
			}
		})
		v.returnLeast(least)
	})
}

// square transposes four registers of four values.
func square(x vecs) vecs {
	pairs, result := avx2.regs(4), avx2.regs(4)
	for i := 0; i < 4; i += 2 {
		VUNPCKLPD(x[i+1], x[i], pairs[i])
		VUNPCKHPD(x[i+1], x[i], pairs[i+1])
	}
	for i := range 2 {
		VPERM2F128(U8(0x20), pairs[i+2], pairs[i], result[i])
		VPERM2F128(U8(0x31), pairs[i+2], pairs[i], result[i+2])
	}
	return result
}

func transpose() {
	declare("transpose", "Transpose", "(dst *float64, stride, rows int, a []float64, b *float64, width int)")
	a, b, width, stride := base("a"), arg("b"), arg("width"), scaled("stride", 3)
	body := func(product bool) {
		dst := arg("dst")
		upTo(slot("rows"), 4, func(k GPVirtual) {
			from, to, top := copyOf(k), copyOf(dst), label()
			n := length("a")
			Label(top)
			x := avx2.regs(4)
			for _, r := range x {
				VMOVUPD(indexed(a, from, 8), r)
				if product {
					VMULPD(indexed(b, from, 8), r, r)
				}
				ADDQ(width, from)
			}
			row := copyOf(to)
			for _, r := range square(x) {
				VMOVUPD(r, at(row))
				ADDQ(stride, row)
			}
			ADDQ(U8(32), to)
			CMPQ(from, n)
			JL(LabelRef(top))
			LEAQ(indexed(dst, stride, 4), dst)
		})
		finish()
	}
	alone := label()
	TESTQ(b, b)
	JE(LabelRef(alone))
	body(true)
	Label(alone)
	body(false)
}

func interleave() {
	declare("interleave", "Interleave", "(dst, a, b, c, d *float64, stride, rows, n int)")
	dst, stride, n := arg("dst"), scaled("stride", 3), scaled("n", 3)
	planes := []GPVirtual{arg("a"), arg("b"), arg("c"), arg("d")}
	times(arg("rows"), func() {
		upTo(n, 32, func(offset GPVirtual) {
			x := avx2.regs(4)
			for i, p := range planes {
				VMOVUPD(indexed(p, offset, 1), x[i])
			}
			avx2.store(square(x), indexed(dst, offset, 4))
		})
		for _, p := range planes {
			ADDQ(stride, p)
		}
		LEAQ(indexed(dst, stride, 4), dst)
	})
	finish()
}
