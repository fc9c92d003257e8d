package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const (
	vecSize = 64
	// termStates is the offset of a kernel.Term's state scores.
	termStates  = 64
	viterbiArgs = "terms *float64, count, size, stride, n, states int, scores, ahead, here *float64, choices *uint8"
)

func mix() {
	declare("mix", "Trellis.Mix", "(scores, weight *float64, transitions []float64)")
	both(func(v isa) {
		scores, weight, transitions := arg("scores"), v.load(at(arg("weight")), v.parts()), base("transitions")
		upTo(length("transitions"), 1, func(pair GPVirtual) {
			x := v.splat(indexed(transitions, pair, 8))
			v.store(apply(VFMADD231PD, x, weight, v.load(at(scores), v.parts())), at(scores))
			ADDQ(U8(vecSize), scores)
		})
	})
}

// eachTerm runs body with the address of each term's weight, and a pointer to its state scores.
func eachTerm(body func(weight Mem, states GPVirtual)) {
	term := arg("terms")
	times(arg("count"), func() {
		body(at(term), copyOf(at(term).Offset(termStates)))
		ADDQ(slot("size"), term)
	})
}

// backward runs body for each step t from the last, with a pointer to its row of choices.
func backward(width Op, body func(t, choices GPVirtual)) {
	t, size, top := arg("n"), copyOf(width), label()
	SHLQ(U8(3), size)
	choices := copyOf(size)
	IMULQ(t, choices)
	ADDQ(slot("choices"), choices)
	Label(top)
	DECQ(t)
	SUBQ(size, choices)
	body(t, choices)
	TESTQ(t, t)
	JG(LabelRef(top))
}

func viterbi() {
	declare("viterbi", "Trellis.Viterbi, for few states", "("+viterbiArgs+")")
	both(func(v isa) {
		cases(slot("states"), []int{1, 2, 3, 4, 5, 6, 7, 8}, v.unrolledViterbi)
	})
}

func (v isa) unrolledViterbi(k int) {
	stride, scores, ahead, here := scaled("stride", 3), arg("scores"), arg("ahead"), arg("here")
	// AVX-512 has the registers to carry the scores from one step to the next.
	var carried, last vecs
	index := func(to int) VecVirtual { return v.splat(bits(uint64(to))) }
	if v == avx512 {
		indexes := make(vecs, k)
		for to := 1; to < k; to++ {
			indexes[to] = index(to)
		}
		carried, index = v.load(at(ahead), k), func(to int) VecVirtual { return indexes[to] }
	}
	backward(slot("states"), func(t, choices GPVirtual) {
		for part := range v.parts() {
			vec := func(pointer Register, i int) Mem { return v.nth(at(pointer).Offset(i*vecSize), part) }
			last = v.zeros(k)
			eachTerm(func(weight Mem, states GPVirtual) {
				w := v.load(v.nth(weight, part), 1)[0]
				for _, x := range last {
					VFMADD231PD(v.splat(indexed(states, t, 8)), w, x)
					ADDQ(stride, states)
				}
			})
			for j, x := range last {
				if carried != nil {
					VADDPD(carried[j], x, x)
				} else {
					VADDPD(vec(ahead, j), x, x)
					VMOVUPD(x, vec(here, j))
				}
			}
			for from := range k {
				best, choice := v.reg(), v.zeros(1)[0]
				if carried != nil {
					best = carried[from]
				}
				VADDPD(vec(scores, from), last[0], best)
				for to := 1; to < k; to++ {
					x := v.reg()
					VADDPD(vec(scores, to*k+from), last[to], x)
					v.challenge(x, index(to), best, choice)
				}
				if carried == nil {
					VMOVUPD(best, vec(ahead, from))
				}
				v.storeBytes(choice, at(choices).Offset(8*from+part*int(v)))
			}
		}
	})
	if carried != nil {
		v.store(carried, at(ahead))
		v.store(last, at(here))
	}
}

func pruned() {
	declare("pruned", "Trellis.Viterbi, for many states", "("+viterbiArgs+", width int, margins *float64, live *int)")
	both(func(v isa) {
		here, ahead := arg("here"), arg("ahead")
		backward(slot("width"), func(t, choices GPVirtual) {
			top := v.scoreStates(t, here, ahead)
			v.chooseAmong(v.listLive(top, here), here, ahead, choices)
		})
	})
}

// scoreStates fills here for step t, and returns its maximum.
func (v isa) scoreStates(t, here, ahead Register) vecs {
	top, column, stride := v.splats(number(math.Inf(-1)), v.parts()), copyOf(t), arg("stride")
	upTo(scaled("states", 6), vecSize, func(j GPVirtual) {
		score := v.zeros(v.parts())
		eachTerm(func(weight Mem, states GPVirtual) {
			x := v.splat(indexed(states, column, 8))
			for i := range score {
				VFMADD231PD(v.nth(weight, i), x, score[i])
			}
		})
		for i, x := range score {
			VADDPD(v.nth(indexed(ahead, j, 1), i), x, x)
			VMAXPD(top[i], x, top[i])
		}
		v.store(score, indexed(here, j, 1))
		ADDQ(stride, column)
	})
	return top
}

// listLive writes to live, without a branch, the states that some lane may
// choose, and returns their number.
func (v isa) listLive(top vecs, here Register) GPVirtual {
	count, live, margins, offset := zeroed(), arg("live"), arg("margins"), zeroed()
	upTo(slot("states"), 1, func(j GPVirtual) {
		lanes := zeroed()
		for i, x := range v.load(indexed(here, offset, 1), v.parts()) {
			VADDPD(v.nth(indexed(margins, offset, 1), i), x, x)
			mask, found := v.compare(greaterOrEqual, top[i], x), GP64()
			if v == avx512 {
				KMOVB(mask, found.As32())
			} else {
				VMOVMSKPD(mask, found.As32())
			}
			ORL(found.As32(), lanes.As32())
		}
		MOVQ(j, indexed(live, count, 8))
		NEGQ(lanes)
		ADCQ(U8(0), count)
		ADDQ(U8(vecSize), offset)
	})
	return count
}

// chooseAmong finds each state's best successor among the live ones.
func (v isa) chooseAmong(count, here, ahead, choices Register) {
	const tile = 4 // registers
	upTo(slot("width"), tile/v.parts(), func(from GPVirtual) {
		best, choice := v.splats(number(math.Inf(-1)), tile), v.zeros(tile)
		live, scores := arg("live"), copyOf(from)
		SHLQ(U8(6), scores)
		place := copyOf(scores)
		ADDQ(slot("scores"), scores)
		times(copyOf(count), func() {
			index, to := v.splat(at(live)), copyOf(at(live))
			SHLQ(U8(6), to)
			score := v.load(indexed(here, to, 1), v.parts())
			IMULQ(slot("width"), to)
			for i := range best {
				x := v.reg()
				VADDPD(v.nth(indexed(scores, to, 1), i), score[i%v.parts()], x)
				v.challenge(x, index, best[i], choice[i])
			}
			ADDQ(U8(8), live)
		})
		v.store(best, indexed(ahead, place, 1))
		for i, x := range choice {
			v.storeBytes(x, indexed(choices, from, 8).Offset(i*int(v)))
		}
	})
}
