package learn

import (
	"context"
	"errors"
	"maps"
	"slices"
	"testing"
)

func twoKinds() ([]Sequence, Options) {
	truth := mixed(even(2), hmm(normals(0, 2), 0.05, ab...), hmm(normals(0.5, 3), 0.1, ab...))
	o := options(normals(0), nil, 2, 2)
	o.Restarts, o.Iterations = 2, 4
	return unlabelled(simulate(truth, 120, 700)), o
}

func TestCoresDoNotChangeABit(t *testing.T) {
	sequences, o := twoKinds()
	want := text(fit(t, sequences, o))
	for _, cores := range []int{2, 7} {
		if o.Cores = LocalCores(cores); text(fit(t, sequences, o)) != want {
			t.Errorf("%d cores give another model", cores)
		}
	}
	if o.Seed++; text(fit(t, sequences, o)) == want {
		t.Error("the seed is not used")
	}
}

// fragile is data that fails after some rounds.
type fragile struct {
	Memory
	left *int
}

var errBroken = errors.New("broken")

func (f fragile) Expect(ctx context.Context, r Round) (*Tally, error) {
	if *f.left--; *f.left < 0 {
		return nil, errBroken
	}
	return f.Memory.Expect(ctx, r)
}

func TestResumingChangesNothingAndRepeatsNothing(t *testing.T) {
	sequences, o := twoKinds()
	rounds := 0
	o.Step = func(string, Climb) { rounds++ }
	want, stages := text(fit(t, sequences, o)), map[string]Climb{}
	o.Step = func(stage string, c Climb) { stages[stage] = c }
	// Every attempt is allowed three rounds. An overshoot that is taken back costs one more.
	for attempt := 1; ; attempt++ {
		o.Resume = maps.Clone(stages)
		r, err := Fit(context.Background(), fragile{Memory{Sequences: sequences}, new(3)}, sampleOf(sequences), o)
		if attempt <= rounds/2 && errors.Is(err, errBroken) {
			continue
		}
		if attempt < 3 || err != nil || text(r) != want {
			t.Errorf("attempt %d: %v", attempt, err)
		}
		return
	}
}

func TestAFaultInReadingEndsTheRound(t *testing.T) {
	sequences, _ := twoKinds()
	_, err := Round{Model: hmm(normals(0, 1), 0.1, ab...)}.Expect(context.Background(), LocalCores(4), func() (Sequence, error) {
		if sequences = sequences[1:]; len(sequences) < 10 {
			return Sequence{}, errBroken
		}
		return sequences[0], nil
	})
	if !errors.Is(err, errBroken) {
		t.Errorf("the error is %v", err)
	}
}

func TestSmallDataIsSampledWhole(t *testing.T) {
	sequences, whole := simulate(hmm(normals(0, 2), 0.05, ab...), 4, 9000), new(Sample)
	for i, pair := range [][]Sequence{sequences[:2], sequences[2:]} {
		part := &Sample{Seed: uint64(i), Share: 0.5}
		part.Add(pair[0])
		part.Add(pair[1])
		part.Settle()
		whole.Merge(part)
	}
	if text(whole.sequences()) != text(sequences) {
		t.Error("the sample is not the data")
	}
}

func TestALargeSampleIsBoundedAndHasRareLabels(t *testing.T) {
	seq, sample := simulate(hmm(normals(0, 2), 0.05, ab...), 1, 50_000)[0], new(Sample)
	for i := range 400 {
		rare := seq
		if i == 234 {
			rare.Labels = slices.Clone(seq.Labels)
			rare.Labels[777] = 2
		}
		sample.Add(rare)
	}
	steps, rare, last := 0, false, 0
	for _, seq := range sample.sequences() {
		steps, rare, last = steps+seq.Length, rare || slices.Contains(seq.Labels, 2), seq.Index
	}
	if full := sampleSteps(seq); steps < full || steps > full+full/20 || !rare || last < 350 || sample.Observations != 400*50_000 {
		t.Errorf("%d steps up to sequence %d; the rare label is there: %v", steps, last, rare)
	}
}
