package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// rowMap emits a loop that stores f's result in each place of the slice dst.
// f gets the addresses of that place and of the same one in each source.
func rowMap(sources []string, f func(v isa, dst Mem, src []Mem) vecs) {
	both(func(v isa) {
		dst, bases := base("dst"), make([]GPVirtual, len(sources))
		for i, name := range sources {
			bases[i] = base(name)
		}
		upTo(length("dst"), v.unroll()*int(v), func(t GPVirtual) {
			src := make([]Mem, len(bases))
			for i, b := range bases {
				src[i] = indexed(b, t, 8)
			}
			v.store(f(v, indexed(dst, t, 8), src), indexed(dst, t, 8))
		})
	})
}

func rowKernels() {
	declare("logAdd", "LogAdd", "(dst, src []float64)")
	rowMap([]string{"src"}, func(v isa, dst Mem, src []Mem) vecs {
		x, high := v.load(dst, v.unroll()), v.regs(v.unroll())
		for i := range x {
			VMAXPD(v.nth(src[0], i), x[i], high[i])
			VMINPD(v.nth(src[0], i), x[i], x[i])
			VSUBPD(high[i], x[i], x[i])
		}
		x = v.exp(x, number(expLow))
		x = v.log(apply(VADDPD, v.splat(number(1)), x, x), number(floor))
		for i := range x {
			VADDPD(high[i], x[i], x[i])
		}
		return x
	})

	declare("addScaled", "AddScaled", "(dst, src []float64, a float64)")
	rowMap([]string{"src"}, func(v isa, dst Mem, src []Mem) vecs {
		return apply(VFMADD231PD, v.splat(slot("a")), v.load(src[0], v.unroll()), v.load(dst, v.unroll()))
	})

	declare("shift", "Shift", "(dst, src []float64, a float64)")
	rowMap([]string{"src"}, func(v isa, _ Mem, src []Mem) vecs {
		x := v.load(src[0], v.unroll())
		return apply(VADDPD, v.splat(slot("a")), x, x)
	})

	binary := func(name, spec string, op func(...Op)) {
		declare(name, spec, "(dst, a, b []float64)")
		rowMap([]string{"a", "b"}, func(v isa, _ Mem, src []Mem) vecs {
			x := v.load(src[0], v.unroll())
			for i := range x {
				op(v.nth(src[1], i), x[i], x[i])
			}
			return x
		})
	}
	binary("mul", "Mul", VMULPD)
	binary("div", "Div", VDIVPD)
}

func reductions() {
	const pad = 32
	declare("dot", "Dot", "(a, b []float64, sums *float64)")
	both(func(v isa) {
		a, b, sums := base("a"), base("b"), v.zeros(pad/int(v))
		upTo(length("a"), pad, func(t GPVirtual) {
			for i, sum := range sums {
				VFMADD231PD(v.nth(indexed(b, t, 8), i), v.load(v.nth(indexed(a, t, 8), i), 1)[0], sum)
			}
		})
		v.store(sums, at(arg("sums")))
	})

	declare("sum", "Sum", "(a []float64, sums *float64)")
	both(func(v isa) {
		a, sums := base("a"), v.zeros(pad/int(v))
		upTo(length("a"), pad, func(t GPVirtual) {
			for i, sum := range sums {
				VADDPD(v.nth(indexed(a, t, 8), i), sum, sum)
			}
		})
		v.store(sums, at(arg("sums")))
	})
}

func sumSquares() {
	declare("sumSquares", "SumSquares",
		"(dst []float64, x *float64, stride int, squares *int, count int, weights *float64, constant, scale float64)")
	both(func(v isa) {
		const unroll = 4
		dst, x, stride := base("dst"), arg("x"), scaled("stride", 3)
		upTo(length("dst"), unroll*int(v), func(t GPVirtual) {
			sums, square, weight := v.zeros(unroll), arg("squares"), arg("weights")
			times(arg("count"), func() {
				column := copyOf(at(square))
				IMULQ(stride, column)
				ADDQ(x, column)
				z, w, shift := v.load(indexed(column, t, 8), unroll), v.splat(at(weight)), v.splat(at(square).Offset(16))
				for _, x := range z {
					VFMADD213PD(shift, w, x)
				}
				ADDQ(U8(8), weight)
				between(1, at(square).Offset(8), 1, func(GPVirtual) {
					ADDQ(stride, column)
					w := v.splat(at(weight))
					for i := range z {
						VFMADD231PD(v.nth(indexed(column, t, 8), i), w, z[i])
					}
					ADDQ(U8(8), weight)
				})
				for i := range z {
					VFMADD231PD(z[i], z[i], sums[i])
				}
				ADDQ(U8(24), square)
			})
			constant, scale := v.splat(slot("constant")), v.splat(slot("scale"))
			for _, sum := range sums {
				VFMADD213PD(constant, scale, sum)
			}
			v.store(sums, indexed(dst, t, 8))
		})
	})
}

func lookup() {
	declare("lookup", "Lookup, for AVX-512 only", "(dst *float64, stride, rows int, codes []uint16, table *float64)")
	v := avx512
	dst, stride, codes, n, table := arg("dst"), scaled("stride", 3), base("codes"), length("codes"), arg("table")
	times(arg("rows"), func() {
		values := v.load(at(table), 2)
		upTo(n, int(v), func(t GPVirtual) {
			x := v.reg()
			VPMOVZXWQ(indexed(codes, t, 2), x)
			VPERMI2PD(values[1], values[0], x)
			VMOVUPD(x, indexed(dst, t, 8))
		})
		ADDQ(stride, dst)
		ADDQ(U32(2*v.bytes()), table)
	})
	finish()
}
