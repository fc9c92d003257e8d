// Command gen writes the assembly of package kernel. Each function holds an
// AVX-512 body and an AVX2 body, both made from one description, and does the
// same operations in the same order as the Go function that its comment names.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func main() {
	ConstraintExpr("!purego")
	rowKernels()
	reductions()
	sumSquares()
	lookup()
	planeMap("exp", "ExpPlanes", isa.exp)
	planeMap("log", "LogPlanes", isa.log)
	relative()
	normalize()
	argMax()
	transpose()
	interleave()
	advance()
	advanceFew()
	advanceLogs()
	mix()
	viterbi()
	pruned()
	best()
	trace()
	tally()
	Generate()
}

// declare starts the function nameVector, which equals the Go function spec.
func declare(name, spec, signature string) {
	TEXT(name+"Vector", NOSPLIT, "func"+signature)
	Doc(fmt.Sprintf("%sVector is the loop of %s.", name, spec))
	Pragma("noescape")
}

// both emits body for each instruction set, behind a test of the Go variable wide.
func both(body func(isa)) {
	narrow := label()
	CMPB(symbol("wide", 0), U8(0))
	JE(LabelRef(narrow))
	body(avx512)
	finish()
	Label(narrow)
	body(avx2)
	finish()
}

func finish() {
	VZEROUPPER()
	RET()
}

var labels int

func label() string {
	labels++
	return fmt.Sprint("L", labels)
}

// symbol addresses a variable of package kernel.
func symbol(name string, offset int) Mem { return NewDataAddr(Symbol{Name: "·" + name}, offset) }

// arg loads an integer or pointer argument, and base and length parts of a slice.
func arg(name string) GPVirtual    { return Load(Param(name), GP64()).(GPVirtual) }
func base(name string) GPVirtual   { return Load(Param(name).Base(), GP64()).(GPVirtual) }
func length(name string) GPVirtual { return Load(Param(name).Len(), GP64()).(GPVirtual) }

// slot addresses an argument where it lies, which spares a register.
func slot(name string) Mem {
	basic, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

// scaled loads an argument times 2^shift.
func scaled(name string, shift int) GPVirtual {
	r := arg(name)
	SHLQ(U8(shift), r)
	return r
}

func copyOf(x Op) GPVirtual {
	r := GP64()
	MOVQ(x, r)
	return r
}

func zeroed() GPVirtual {
	r := GP64()
	XORQ(r, r)
	return r
}

func at(pointer Register) Mem { return Mem{Base: pointer} }

func indexed(pointer, index Register, scale uint8) Mem {
	return Mem{Base: pointer, Index: index, Scale: scale}
}

// times runs body count times, at least once, and uses count up.
func times(count Register, body func()) {
	top := label()
	Label(top)
	body()
	DECQ(count)
	JG(LabelRef(top))
}

// upTo runs body with i = 0, step, … while i < n.
func upTo(n Op, step int, body func(i GPVirtual)) { between(0, n, step, body) }

// between is upTo from a given start.
func between(start int, n Op, step int, body func(i GPVirtual)) {
	i, top, end := copyOf(U32(start)), label(), label()
	CMPQ(i, n)
	JGE(LabelRef(end))
	Label(top)
	body(i)
	ADDQ(U32(step), i)
	CMPQ(i, n)
	JL(LabelRef(top))
	Label(end)
}

// cases runs body for the first of values that selector does not exceed, or the last.
func cases(selector Op, values []int, body func(value int)) {
	end := label()
	for _, value := range values[:len(values)-1] {
		next := label()
		CMPQ(selector, U32(value))
		JG(LabelRef(next))
		body(value)
		JMP(LabelRef(end))
		Label(next)
	}
	body(values[len(values)-1])
	Label(end)
}
