package segment

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/mixseg/mixseg/segment/emission"
	"github.com/mixseg/mixseg/segment/kernel"
)

// everything prints all that a decoder says of a sequence, to the last bit.
func everything(t *testing.T, d *Decoder, seq emission.Sequence) string {
	result := *decode(t, d, seq)
	var text []byte
	err := result.Chunks(t.Context(), 7, func(c *Chunk) error {
		text = fmt.Appendln(text, *c)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	result.decoder = nil
	return string(fmt.Append(text, result))
}

func TestCheckpointedEqualsInMemory(t *testing.T) {
	borrowed := 0
	for seed := range uint64(90) {
		model, seq, random := rough(seed)
		o := Options{Method: [...]Method{Full, Full, Continuation, BestComponent}[seed%4], Prove: seed%4 == 1 && seq.Length < 200,
			Steps: 1 + random.IntN(12), AutoAlpha: seed%7 == 0, Alpha: 0.3, Keep: []float64{1, 0}, Posteriors: true, Samples: 2}
		want := everything(t, newDecoder(t, model, o, 2), seq)
		for _, o.Cache = range []int64{1, 20000} {
			d := newDecoder(t, model, o, 2)
			if o.Cache == 1 || seed%2 == 0 {
				d.Borrow = func(int64) (func(), bool) { return func() { borrowed++ }, true }
			}
			decode(t, d, simulate(random, model, 1+random.IntN(300))) // what it leaves behind must not matter
			if everything(t, d, seq) != want {
				t.Fatalf("seed %d: the result differs with %+v", seed, o)
			}
		}
	}
	if borrowed == 0 {
		t.Error("no sweep ran on two cores")
	}
}

func TestCancellationStopsBothCores(t *testing.T) {
	random := seeded(1)
	model := shape{components: 2, states: 3}.model(random)
	d, seq := newDecoder(t, model, Options{}, 32), simulate(random, model, 20000)
	ctx, cancel := context.WithCancel(t.Context())
	held, steps := 0, 0
	d.Borrow = func(int64) (func(), bool) { held++; return func() { held-- }, true }
	d.Progress = func(n int) {
		if steps += n; steps > 30000 {
			cancel()
		}
	}
	if _, err := d.Decode(ctx, seq); !errors.Is(err, context.Canceled) || held != 0 || steps > 30032 {
		t.Errorf("got %v after %d steps, with %d cores held", err, steps, held)
	}
}

func TestWarmDecoderAllocatesNothing(t *testing.T) {
	random := seeded(2)
	model := shape{components: 3, states: 5, spread: 1, stay: 0.5}.model(random)
	d := newDecoder(t, model, Options{Alpha: 0.5, Keep: []float64{0, 1}}, 0)
	for _, length := range []int{25, 5000} {
		seq := simulate(random, model, length)
		if n := testing.AllocsPerRun(5, func() {
			_ = decode(t, d, seq).Chunks(t.Context(), 0, func(*Chunk) error { return nil })
		}); n > 0 {
			t.Errorf("%v allocations for %d steps", n, length)
		}
	}
}

func TestAutoAlphaBalancesTheTwoAims(t *testing.T) {
	middling := 0
	for seed := range uint64(100) {
		random := seeded(seed)
		model := shape{components: 2, states: 4, zeros: 0.2}.model(random)
		result := decode(t, newDecoder(t, model, Options{AutoAlpha: true, Steps: 21}, 0), simulate(random, model, 1+int(seed)*3))
		possible := slices.DeleteFunc(slices.Clone(result.Rungs), func(r Rung) bool { return r.LogPath == minusInf })
		scaled := func(r Rung, of func(Rung) float64) float64 {
			all := list(len(possible), func(n int) float64 { return of(possible[n]) })
			return (of(r) - slices.Min(all)) / (slices.Max(all) - slices.Min(all))
		}
		distance := func(r Rung) float64 {
			return math.Abs(scaled(r, func(r Rung) float64 { return r.ExpectedAccuracy }) - scaled(r, func(r Rung) float64 { return r.LogPath }))
		}
		chosen := result.Rungs[result.Chosen]
		if math.IsNaN(distance(chosen)) && chosen.Alpha != 0.5 || chosen.LogPath == minusInf ||
			slices.ContainsFunc(possible, func(r Rung) bool { return distance(r) < distance(chosen)-1e-9 }) {
			t.Fatalf("seed %d: chose %+v", seed, chosen)
		}
		if chosen.Alpha != 0.5 {
			middling++
		}
	}
	if middling < 20 {
		t.Errorf("only %d sequences left the fallback", middling)
	}
}

func TestExpectedCountsEqualLogSpace(t *testing.T) {
	for seed := range uint64(120) {
		model, seq, random := rough(seed)
		d, states := newDecoder(t, model, Options{}, 32*random.IntN(3)), len(model.States)
		var labels []uint16
		if seed%4 == 1 && !d.sharesNames() {
			y, _ := decode(t, d, seq).Path(t.Context(), 8)
			labels = list(seq.Length, func(t int) uint16 { return [...]uint16{uint16(y[t]), Unlabelled}[random.IntN(2)] })
		}
		ref := newReference(model, seq, labels)
		if err := d.Load(seq, labels); err != nil {
			t.Fatal(err)
		}
		weight := func(i int, logarithm float64) float64 {
			return math.Exp(math.Log(model.Components[i].Weight) + logarithm - ref.total)
		}
		check := func(what string, got, want float64) {
			if math.Abs(got-want) > 1e-8*want && !ref.near(got, want) || math.IsNaN(got) {
				t.Fatalf("seed %d: %s is %v, want %v", seed, what, got, want)
			}
		}
		mass := 0.0
		e, err := d.Expect(t.Context(), func(i, from, n int, gamma kernel.Planes) {
			for k := range states {
				for at, got := range gamma.Row(k, n) {
					check("γ", got, weight(i, ref.fore[i][from+at][k]+ref.back[i][from+at][k]))
					mass += got
				}
			}
		})
		if err != nil {
			t.Fatal(err)
		}
		check("the posteriors' sum", mass, float64(seq.Length))
		check("the likelihood", -e.LogLikelihood, -ref.total)
		for i, c := range model.Components {
			for j := range states {
				check("a start", e.Starts[i][j], weight(i, ref.fore[i][0][j]+ref.back[i][0][j]))
				for k := range states {
					check("a transition", e.Transitions[i][j*states+k], weight(i, math.Log(c.Transition[j][k])+
						sumLogs(seq.Length-1, func(t int) float64 { return ref.fore[i][t][j] + ref.emit[i][t+1][k] + ref.back[i][t+1][k] })))
				}
			}
		}
	}
}
