package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// loadStates loads n consecutive bytes into a register each.
func loadStates(m Mem, n int) []GPVirtual {
	states := make([]GPVirtual, n)
	for l := range states {
		states[l] = GP64()
		MOVBQZX(m.Offset(l), states[l])
	}
	return states
}

func best() {
	declare("best", "Best", "(top *float64, states *uint8, scores *float64, n int)")
	both(func(v isa) {
		top, choice := v.load(at(arg("top")), v.parts()), v.zeros(v.parts())
		scores, index, one := arg("scores"), v.zeros(1)[0], v.splat(bits(1))
		times(arg("n"), func() {
			for i, x := range v.load(at(scores), v.parts()) {
				v.challenge(x, index, top[i], choice[i])
			}
			VPADDQ(one, index, index)
			ADDQ(U8(vecSize), scores)
		})
		v.store(top, at(arg("top")))
		for i, x := range choice {
			v.storeBytes(x, at(arg("states")).Offset(i*int(v)))
		}
	})
}

func trace() {
	declare("trace", "Trellis.Trace", "(path *uint8, n int, before, choices *uint8, width int)")
	path, choices, width := arg("path"), arg("choices"), scaled("width", 3)
	states := loadStates(at(arg("before")), 8)
	times(arg("n"), func() {
		// Which part of a row is read depends on the row before, so the processor cannot look ahead.
		upTo(width, 64, func(line GPVirtual) { PREFETCHT0(indexed(choices, line, 1).Offset(4096)) })
		for l, state := range states {
			MOVBQZX(indexed(choices, state, 8).Offset(l), state)
			MOVB(state.As8(), at(path).Offset(l))
		}
		ADDQ(width, choices)
		ADDQ(U8(8), path)
	})
	RET()
}

func tally() {
	declare("tally", "Tally, for one lane or four", "(stateSums, transitionSums *float64, lanes int, before, path *uint8, n int, "+
		"states *float64, stride int, transitions *float64, width int)")
	cases(slot("lanes"), []int{1, 4}, func(lanes int) {
		stateSums, transitionSums := avx2.load(at(arg("stateSums")), lanes), avx2.load(at(arg("transitionSums")), lanes)
		// Indexes count float64s, four to a Quad.
		from := loadStates(at(arg("before")), lanes)
		path, states, transitions := arg("path"), arg("states"), arg("transitions")
		stride, width := scaled("stride", 2), scaled("width", 2)
		times(arg("n"), func() {
			for l := range from {
				to := loadStates(at(path).Offset(l), 1)[0]
				pair := copyOf(to)
				IMULQ(width, pair)
				LEAQ(indexed(pair, from[l], 4), pair)
				VADDPD(indexed(transitions, pair, 8), transitionSums[l], transitionSums[l])
				MOVQ(to, from[l])
				IMULQ(stride, to)
				VADDPD(indexed(states, to, 8), stateSums[l], stateSums[l])
			}
			ADDQ(U8(8), path)
			ADDQ(U8(32), states)
		})
		avx2.store(stateSums, at(arg("stateSums")))
		avx2.store(transitionSums, at(arg("transitionSums")))
	})
	finish()
}
