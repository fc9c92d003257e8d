package evaluate

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/combin"
)

func TestScoreOfAWorkedExample(t *testing.T) {
	// Agreement is 0.7, and 0.5 would be expected by chance.
	s := newScore([]string{"yes", "no", "unused"}, [][]int64{{20, 5, 0}, {10, 15, 0}, {0, 0, 0}}, make([]int64, 3), make([]int64, 3))
	yes := s.PerState["yes"]
	for i, pair := range [][2]Ratio{
		{s.Accuracy, 0.7}, {s.Kappa, 0.4}, {yes.Precision, 2. / 3}, {yes.Recall, 0.8}, {yes.F1, 8. / 11}, {s.MacroF1, (8./11 + 2./3) / 2},
	} {
		if !(math.Abs(float64(pair[0]-pair[1])) < 1e-12) {
			t.Errorf("measure %d is %g, want %g", i, pair[0], pair[1])
		}
	}
	if text, _ := s.PerState["unused"].F1.MarshalJSON(); string(text) != "null" {
		t.Errorf("the F1 of a class that never occurs is %s", text)
	}
}

func TestAssignEqualsEnumeration(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		rows := 1 + rng.IntN(4)
		columns := rows + rng.IntN(3)
		costs := newMatrix(rows, columns)
		for _, row := range costs {
			for j := range row {
				row[j] = -rng.Int64N(8)
			}
		}
		total := func(columnOf []int) (sum int64) {
			for row, column := range columnOf {
				sum += costs[row][column]
			}
			return sum
		}
		var best int64
		for _, choice := range combin.Permutations(columns, rows) {
			best = min(best, total(choice))
		}
		owner, got := assign(rows, columns, func(i, j int) int64 { return costs[i][j] }), make([]int, rows)
		for row := range got {
			got[row] = slices.Index(owner, row)
		}
		if total(got) != best {
			t.Fatalf("%v costs %d for %v, and the least is %d", got, total(got), costs, best)
		}
	}
}

func TestSpareStatesTakeTheirCommonestLabel(t *testing.T) {
	// State 1 has label 0 more often, but is the best that label 1 can get.
	if got := matchStates([][]int64{{90, 30, 5, 1}, {0, 20, 1, 4}}); !slices.Equal(got, []int{0, 1, 0, 1}) {
		t.Errorf("got %v", got)
	}
}
