package kernel

import "math"

// Word holds a state for each lane.
type Word [Lanes]uint8

// unrolled is the largest number of states whose steps are unrolled. With more, a
// Viterbi step first discards the states that cannot win.
const unrolled = 8

// PairWidth returns the row length of a table over pairs of k states. The entry
// of a transition is at to·PairWidth(k) + from.
func PairWidth(k int) int {
	if k <= unrolled {
		return k
	}
	return (k + 3) &^ 3
}

// Transitions is a table over pairs of log-probabilities, none below Floor,
// followed by a margin for each state: how far it can trail the best state and
// still be some state's best successor.
type Transitions []float64

// NewTransitions lays out the k×k matrix whose probabilities at gives.
func NewTransitions(k int, at func(from, to int) float64) Transitions {
	const slack = 0x1p-10 // more than rounding can move a score
	width := PairWidth(k)
	table := make(Transitions, k*width+k)
	for from := range k {
		worst := 0.0
		for to := range k {
			table[to*width+from] = max(math.Log(at(from, to)), Floor)
			worst = min(worst, table[to*width+from])
		}
		for to, margin := range table[k*width:] {
			table[k*width+to] = max(margin, table[to*width+from]-worst+slack)
		}
	}
	return table
}

// Trellis holds each lane's Transitions.
type Trellis struct {
	states, width   int
	scores, margins []Vec
}

// NewTrellis returns a trellis over k states, for Mix to fill.
func NewTrellis(k int) *Trellis {
	width := PairWidth(k)
	scores := Aligned[Vec](k*width + k)
	return &Trellis{states: k, width: width, scores: scores, margins: scores[k*width:]}
}

// Term is one part of a path's score: in each lane, Weight times the scores of
// its States, none below Floor, and of its Transitions unless that is nil.
type Term struct {
	Weight      Vec
	States      Planes
	Transitions Transitions
}

// Mix sets the trellis to the weighted sum of the terms' transitions. The sum of
// their margins is a margin for the sum.
func (tr *Trellis) Mix(terms []Term) {
	clear(tr.scores)
	for i := range terms {
		term := &terms[i]
		if term.Transitions == nil || mixFast(tr.scores, &term.Weight, term.Transitions[:len(tr.scores)]) {
			continue
		}
		for pair := range tr.scores {
			for l, w := range term.Weight {
				tr.scores[pair][l] = fma(w, term.Transitions[pair], tr.scores[pair][l])
			}
		}
	}
}

// Viterbi runs backward over n steps of the terms' state scores, so that its
// choices lead forward in time.
//
// ahead has PairWidth values. On entry, ahead[j] is the best score of all that
// follows the last step if that is in state j; on return it is the same for the
// step before the first. here[j] receives the best score from the first step on
// if that is in state j. choices[t·PairWidth+j] receives the best state at t
// after state j, the lowest if they tie.
func (tr *Trellis) Viterbi(terms []Term, n int, ahead, here []Vec, choices []Word) {
	k, width := tr.states, tr.width
	ahead, here, choices = ahead[:width], here[:k], choices[:n*width]
	for i := range terms {
		if terms[i].States.check(k, n).Stride != terms[0].States.Stride {
			panic("kernel: strides differ")
		}
	}
	if viterbiFast(tr, terms, n, ahead, here, choices) {
		return
	}
	var live [256]candidate
	for t := n - 1; t >= 0; t-- {
		for j := range here {
			var score Vec
			for i := range terms {
				term := &terms[i]
				x := term.States.Data[j*term.States.Stride+t]
				for l := range score {
					score[l] = fma(term.Weight[l], x, score[l])
				}
			}
			for l := range score {
				here[j][l] = score[l] + ahead[j][l]
			}
		}
		tr.choose(ahead, here, choices[t*width:][:k], &live)
	}
}

// choose finds the best successor of every state, among those that are not too
// far behind. live is scratch.
func (tr *Trellis) choose(ahead, here []Vec, choices []Word, live *[256]candidate) {
	for l := range Lanes {
		top, count := math.Inf(-1), 0
		for j := range here {
			top = greater(here[j][l], top)
		}
		for j := range here {
			if live[count&255] = (candidate{j, here[j][l]}); tr.states <= unrolled || here[j][l]+tr.margins[j][l] >= top {
				count++
			}
		}
		for from := range choices {
			best, choice := math.Inf(-1), 0
			for _, to := range live[:count] {
				if x := to.score + tr.scores[to.state*tr.width+from][l]; x > best {
					best, choice = x, to.state
				}
			}
			ahead[from][l], choices[from][l] = best, uint8(choice)
		}
	}
}

type candidate struct {
	state int
	score float64
}

// Best sets top to each lane's highest score, and returns the first states that have it.
func Best(top *Vec, scores []Vec) (states Word) {
	if *top = scores[0]; bestFast(top, &states, scores) {
		return states
	}
	for k := range scores {
		for l, score := range &scores[k] {
			if score > top[l] {
				top[l], states[l] = score, uint8(k)
			}
		}
	}
	return states
}

// Trace follows choices forward from the states before the first step, and
// writes each step's states to path, which may be the start of choices.
func (tr *Trellis) Trace(path []Word, before Word, choices []Word) {
	choices = choices[:len(path)*tr.width]
	if len(path) == 0 || traceFast(path, &before, choices, tr.width) {
		return
	}
	for t := range path {
		for l, state := range before {
			before[l] = choices[t*tr.width+int(state)][l]
		}
		path[t] = before
	}
}
