package segment

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/mixseg/mixseg/segment/emission"
)

// Simulation draws one sequence from a mixture, a stretch at a time.
type Simulation struct {
	// Component is the index of the component that makes the sequence.
	Component int

	mixture *Mixture
	rng     *rand.Rand
	next    []float64 // the distribution of the next state
	emit    func([]uint8, []emission.Series)
}

// Simulate begins a sequence. It depends on seed and index alone, however it is
// cut into stretches, and those of other seeds or indexes are independent of it.
func (m *Mixture) Simulate(seed, index uint64) *Simulation {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	binary.LittleEndian.PutUint64(key[8:], index)
	s := &Simulation{mixture: m, rng: rand.New(rand.NewChaCha8(key))}
	weights := make([]float64, len(m.components))
	for i := range weights {
		weights[i] = math.Exp(m.components[i].logWeight)
	}
	s.Component = emission.Draw(s.rng, weights)
	for _, logarithm := range m.components[s.Component].logInitial {
		s.next = append(s.next, math.Exp(logarithm))
	}
	s.emit = m.emissions.NewSampler(s.Component, s.rng)
	return s
}

// Next continues the sequence. It fills states with indexes into Model.States, and
// columns, which are those of Inputs and as long as states, with the observations.
// It fails if a value runs away, as those of an unstable autoregression do.
func (s *Simulation) Next(states []uint8, columns []emission.Series) error {
	transition := s.mixture.components[s.Component].transition
	for t := range states {
		k := emission.Draw(s.rng, s.next)
		states[t], s.next = uint8(k), transition[k]
	}
	s.emit(states, columns)
	for j, column := range columns {
		for t, x := range column.Numbers {
			if !(math.Abs(x) <= emission.MaxValue) {
				return fmt.Errorf("column %q ran away to %g in states[%d] of components[%d]; that state's parameters are unstable",
					s.mixture.Inputs()[j].Column, x, states[t], s.Component)
			}
		}
	}
	return nil
}
