package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// isa is an instruction set, known by the number of float64 in a register.
// Operands are in Go's order: OP(b, a, dst) sets dst = a OP b.
type isa int

const (
	avx2   isa = 4
	avx512 isa = 8
)

// The predicates of VCMPPD.
const (
	greaterOrEqual = U8(0x1d)
	greaterThan    = U8(0x1e)
)

// vecs is a run of registers that holds consecutive values.
type vecs []VecVirtual

func (v isa) bytes() int { return 8 * int(v) }

// parts is the number of registers that hold one kernel.Vec.
func (v isa) parts() int { return 8 / int(v) }

func (v isa) reg() VecVirtual {
	if v == avx512 {
		return ZMM()
	}
	return YMM()
}

func (v isa) regs(n int) vecs {
	r := make(vecs, n)
	for i := range r {
		r[i] = v.reg()
	}
	return r
}

func (v isa) zeros(n int) vecs {
	r := v.regs(n)
	for _, x := range r {
		VXORPD(x, x, x)
	}
	return r
}

// nth addresses the i-th register's worth of values from m.
func (v isa) nth(m Mem, i int) Mem { return m.Offset(i * v.bytes()) }

func (v isa) load(m Mem, n int) vecs {
	r := v.regs(n)
	for i, x := range r {
		VMOVUPD(v.nth(m, i), x)
	}
	return r
}

func (v isa) store(r vecs, m Mem) {
	for i, x := range r {
		VMOVUPD(x, v.nth(m, i))
	}
}

// splat loads one value into every lane.
func (v isa) splat(m Mem) VecVirtual {
	r := v.reg()
	VBROADCASTSD(m, r)
	return r
}

func (v isa) splats(m Mem, n int) vecs {
	r := make(vecs, n)
	for i := range r {
		r[i] = v.splat(m)
	}
	return r
}

// scale multiplies every lane of x by one value.
func (v isa) scale(m Mem, x VecVirtual) {
	if v == avx512 {
		VMULPD_BCST(m, x, x)
	} else {
		VMULPD(v.splat(m), x, x)
	}
}

var constants = map[uint64]Mem{}

// bits addresses a constant of the given bits, and number one of the given value.
func bits(x uint64) Mem {
	if _, ok := constants[x]; !ok {
		constants[x] = ConstData(fmt.Sprintf("c%x", x), U64(x))
	}
	return constants[x]
}

func number(x float64) Mem { return bits(math.Float64bits(x)) }

// apply sets dst = a OP b for each register, in place if dst is a.
func apply(op func(...Op), b Op, a, dst vecs) vecs {
	for i := range a {
		op(b, a[i], dst[i])
	}
	return dst
}

// compare returns the lanes in which a stands to b as the predicate says.
func (v isa) compare(predicate U8, b, a Op) Register {
	var mask Register = YMM()
	if v == avx512 {
		mask = K()
	}
	VCMPPD(predicate, b, a, mask)
	return mask
}

// blend copies src to dst in the lanes of mask.
func (v isa) blend(mask Register, src, dst VecVirtual) {
	if v == avx512 {
		VMOVAPD(src, mask, dst)
	} else {
		VBLENDVPD(mask, src, dst, dst)
	}
}

// challenge replaces best by x, and choice by index, in the lanes where x is greater.
func (v isa) challenge(x, index, best, choice VecVirtual) {
	v.blend(v.compare(greaterThan, best, x), index, choice)
	VMAXPD(best, x, best)
}

// storeBytes stores the low byte of each lane.
func (v isa) storeBytes(x VecVirtual, m Mem) {
	if v == avx512 {
		VPMOVQB(x, m)
		return
	}
	packed := XMM()
	VEXTRACTI128(U8(1), x, packed)
	VPACKUSDW(packed, x.AsX(), packed)
	VPACKUSDW(packed, packed, packed)
	VPACKUSWB(packed, packed, packed)
	VMOVD(packed, m)
}

// returnLeast returns the least lane of x.
func (v isa) returnLeast(x VecVirtual) {
	spill := AllocLocal(v.bytes())
	VMOVUPD(x, spill)
	for l := 1; l < int(v); l++ {
		VMINPD(v.splat(spill.Offset(8*l)), x, x)
	}
	result, err := ReturnIndex(0).Resolve()
	if err != nil {
		panic(err)
	}
	VMOVSD(x.AsX(), result.Addr)
}
