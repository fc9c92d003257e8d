package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

func ulps(got, want float64) float64 {
	return math.Abs(got-want) / (math.Nextafter(math.Abs(want), math.Inf(1)) - math.Abs(want))
}

func TestExpAndLogAreAccurate(t *testing.T) {
	const n = 1 << 16
	r, p := rand.New(rand.NewPCG(3, 4)), NewPlanes(3, n)
	x, exps, logs := p.Row(0, n), p.Row(1, n), p.Row(2, n)
	for i := range x {
		x[i] = (2*r.Float64() - 1) * [...]float64{1e-9, 1, 30, 708}[i%4]
	}
	Exp(exps, x)
	Log(logs, exps)
	for i := range x {
		if ulps(exps[i], math.Exp(x[i])) > 3 || ulps(logs[i], math.Log(exps[i])) > 4 {
			t.Fatalf("exp(%v) = %v, whose log is %v", x[i], exps[i], logs[i])
		}
	}
}

func TestZeroAndOneAreExact(t *testing.T) {
	row := NewPlanes(1, 4).Row(0, 4)
	copy(row, []float64{0, math.Inf(-1), Floor, -709})
	if Exp(row, row); [4]float64(row) != [4]float64{1, 0, 0, 0} {
		t.Errorf("Exp gave %v", row)
	}
	if Log(row, row); row[0] != 0 || !math.IsInf(row[1], -1) {
		t.Errorf("Log gave %v", row)
	}
}
