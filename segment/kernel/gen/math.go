package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// These are package kernel's constants of the same names.
const (
	floor        = -1e290
	expLow       = -708
	expHigh      = 709
	rounder      = 0x1.8p52
	ln2Hi        = 0x1.62e42feep-1
	ln2Lo        = math.Ln2 - ln2Hi
	sqrtHalfBits = 0x3fe6a09e667f3bcd
	oneBits      = 0x3ff << 52
	exponentBits = 0x7ff << 52
	smallest     = 0x1p-1022
	expTerms     = 14
	logTerms     = 10
)

// unroll is how many registers exp and log can take at once without spilling.
func (v isa) unroll() int { return int(v) / 2 }

// horner evaluates at x the polynomial in a variable of package kernel.
func (v isa) horner(series string, terms int, x vecs) vecs {
	p := v.splats(symbol(series, 0), len(x))
	for term := 1; term < terms; term++ {
		c := v.splat(symbol(series, 8*term))
		for i := range x {
			VFMADD213PD(c, x[i], p[i])
		}
	}
	return p
}

// atLeast marks the lanes of x that reach bound, and raises the others to it,
// since arithmetic is slow below the normal numbers.
func (v isa) atLeast(x vecs, bound Mem) []Register {
	masks, b := make([]Register, len(x)), v.splat(bound)
	for i := range x {
		masks[i] = v.compare(greaterOrEqual, b, x[i])
		VMAXPD(b, x[i], x[i])
	}
	return masks
}

// otherwise returns x in the lanes of masks, and a constant elsewhere.
func (v isa) otherwise(masks []Register, x vecs, constant Mem) vecs {
	result := make(vecs, len(x))
	for i := range x {
		if constant == number(0) && v == avx512 {
			result[i] = x[i]
			VMOVAPD_Z(x[i], masks[i], x[i])
			continue
		}
		result[i] = v.splat(constant)
		v.blend(masks[i], x[i], result[i])
	}
	return result
}

// exp is kernel.exp. It overwrites x.
func (v isa) exp(x vecs, low Mem) vecs {
	masks := v.atLeast(x, low)
	apply(VMINPD, v.splat(number(expHigh)), x, x)
	shifted, k := v.regs(len(x)), v.regs(len(x))
	round, log2e := v.splat(number(rounder)), v.splat(number(math.Log2E))
	for i := range x {
		VMOVAPD(round, shifted[i])
		VFMADD231PD(log2e, x[i], shifted[i])
		VSUBPD(round, shifted[i], k[i])
	}
	for _, part := range []float64{-ln2Hi, -ln2Lo} {
		apply(VFMADD231PD, v.splat(number(part)), k, x)
	}
	p := v.horner("expSeries", expTerms, x)
	for i := range p {
		VPSLLQ(U8(52), shifted[i], shifted[i])
		VPADDQ(shifted[i], p[i], p[i])
	}
	return v.otherwise(masks, p, number(0))
}

// log is kernel.log. It overwrites x.
func (v isa) log(x vecs, zero Mem) vecs {
	masks := v.atLeast(x, number(smallest))
	k := apply(VPADDQ, v.splat(bits(oneBits-sqrtHalfBits)), x, v.regs(len(x)))
	apply(VPSRLQ, U8(52), k, k)
	one, z := v.splat(number(1)), v.regs(len(x))
	for i := range x {
		VPSLLQ(U8(52), k[i], z[i])
		VPADDQ(one, x[i], x[i])
		VPSUBQ(z[i], x[i], x[i])
		VADDPD(one, x[i], z[i])
		VSUBPD(one, x[i], x[i])
		VDIVPD(z[i], x[i], x[i])
		VMULPD(x[i], x[i], z[i])
	}
	// An integer in the low bits of 2⁵² is that much more than 2⁵².
	apply(VORPD, v.splat(number(0x1p52)), k, k)
	apply(VSUBPD, v.splat(number(0x1p52+1023)), k, k)
	p := v.horner("logSeries", logTerms, z)
	for i := range p {
		VMULPD(x[i], p[i], p[i])
	}
	apply(VFMADD231PD, v.splat(number(math.Ln2)), k, p)
	return v.otherwise(masks, p, zero)
}
