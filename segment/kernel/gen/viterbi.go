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

// tile is the number of registers that the loops over states take at a time.
const tile = 4

// scoreStates fills here for step t, and returns its maximum. The last tile
// overlaps the one before, so that it stays within the states.
func (v isa) scoreStates(t, here, ahead Register) vecs {
	count := tile / v.parts()
	top, stride, last := v.splats(number(math.Inf(-1)), v.parts()), scaled("stride", 3), arg("states")
	SUBQ(U8(count), last)
	upTo(slot("states"), count, func(j GPVirtual) {
		first := copyOf(j)
		CMPQ(first, last)
		CMOVQGT(last, first)
		column, scores := copyOf(first), v.zeros(tile)
		IMULQ(slot("stride"), column)
		ADDQ(t, column)
		SHLQ(U8(6), first)
		eachTerm(func(weight Mem, states GPVirtual) {
			w := v.load(weight, v.parts())
			for n := range count {
				if n > 0 {
					ADDQ(stride, states)
				}
				apply(VFMADD231PD, v.splat(indexed(states, column, 8)), w, scores[n*v.parts():])
			}
		})
		for i, x := range scores {
			VADDPD(v.nth(indexed(ahead, first, 1), i), x, x)
		}
		v.store(scores, indexed(here, first, 1))
		for i := len(scores) - 1; i >= v.parts(); i-- {
			VMAXPD(scores[i], scores[i-v.parts()], scores[i-v.parts()])
		}
		for i := range top {
			VMAXPD(top[i], scores[i], top[i])
		}
	})
	return top
}

// listLive writes to live, without a branch, the states that some lane may
// choose, and returns their number.
func (v isa) listLive(top vecs, here Register) GPVirtual {
	count, live, margins, offset := zeroed(), arg("live"), arg("margins"), zeroed()
	upTo(arg("states"), 1, func(j GPVirtual) {
		lanes := make([]GPVirtual, v.parts())
		for i, x := range v.load(indexed(here, offset, 1), v.parts()) {
			VADDPD(v.nth(indexed(margins, offset, 1), i), x, x)
			mask := v.compare(greaterOrEqual, top[i], x)
			if lanes[i] = GP64(); v == avx512 {
				KMOVB(mask, lanes[i].As32())
			} else if VMOVMSKPD(mask, lanes[i].As32()); i > 0 {
				ORL(lanes[i].As32(), lanes[0].As32())
			}
		}
		MOVQ(j, indexed(live, count, 8))
		NEGL(lanes[0].As32())
		ADCQ(U8(0), count)
		ADDQ(U8(vecSize), offset)
	})
	return count
}

// chooseAmong finds each state's best successor among the live ones.
func (v isa) chooseAmong(count, here, ahead, choices Register) {
	live, width := arg("live"), arg("width")
	upTo(width, tile/v.parts(), func(from GPVirtual) {
		place := copyOf(from)
		SHLQ(U8(6), place)
		scores := copyOf(place)
		ADDQ(slot("scores"), scores)
		// sums returns the tile's scores by way of one live state.
		sums := func(state Mem) vecs {
			to, x := copyOf(state), v.regs(tile)
			SHLQ(U8(6), to)
			score := v.load(indexed(here, to, 1), v.parts())
			IMULQ(width, to)
			for i := range x {
				VADDPD(v.nth(indexed(scores, to, 1), i), score[i%v.parts()], x[i])
			}
			return x
		}
		best, choice := sums(at(live)), v.splats(at(live), tile)
		between(1, count, 1, func(n GPVirtual) {
			x := sums(indexed(live, n, 8))
			index := v.splat(indexed(live, n, 8))
			for i := range x {
				v.challenge(x[i], index, best[i], choice[i])
			}
		})
		v.store(best, indexed(ahead, place, 1))
		for i, x := range choice {
			v.storeBytes(x, indexed(choices, from, 8).Offset(i*int(v)))
		}
	})
}
