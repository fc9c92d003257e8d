package plan

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mixseg/mixseg/pipeline/usage"
	"github.com/mixseg/mixseg/schemas"
)

func unitOf(i int, rows int64) schemas.Unit {
	return schemas.Unit{Files: []schemas.UnitFile{{InputFile: schemas.InputFile{Path: strconv.Itoa(i), Size: 8 * rows}}}, Work: rows}
}

func looksOf(ids [][]string) (looks []look) {
	for i := range ids {
		looks = append(looks, look{unit: unitOf(i, 1), ids: ids[i]})
	}
	return looks
}

// However ids are spread, each file is one unit's own, and that unit reads, in order, every file with one of its ids.
func TestUnitsHoldWholeSequences(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 2000 {
		ids := make([][]string, 1+random.IntN(14))
		for id := range random.IntN(16) {
			from, step := random.IntN(len(ids)), 1+random.IntN(2)
			for i, n := from, 1+random.IntN(2+trial%3); i < len(ids) && n > 0; i, n = i+step, n-1 {
				ids[i] = append(ids[i], strconv.Itoa(id))
			}
		}
		units, err := group(looksOf(ids), Options{Scope: DatasetScope, Neighbours: trial%4 > 0})
		if err != nil {
			t.Fatal(err)
		}
		owners := make([]int, len(ids))
		for _, unit := range units {
			var read []int
			for _, file := range unit.Files {
				i, _ := strconv.Atoi(file.Path)
				read = append(read, i)
			}
			for file := range unit.Own() {
				i, _ := strconv.Atoi(file.Path)
				owners[i]++
				for j := range ids {
					shares := slices.ContainsFunc(ids[j], func(id string) bool { return slices.Contains(ids[i], id) })
					if shares && !slices.Contains(read, j) || !slices.IsSorted(read) {
						t.Fatalf("with the ids %v, the unit of file %d reads %v", ids, i, read)
					}
				}
			}
		}
		if slices.Min(owners) != 1 || slices.Max(owners) != 1 {
			t.Fatalf("with the ids %v, the files have %v owners", ids, owners)
		}
	}
}

func TestChainOfFilesIsSharedOut(t *testing.T) {
	chain, everywhere := make([][]string, 1000), make([][]string, 1000)
	for i := range chain {
		chain[i], everywhere[i] = []string{fmt.Sprint(i), fmt.Sprint(i + 1)}, []string{"a", "b"}
	}
	options := Options{Scope: DatasetScope, Neighbours: true}
	if units, _ := group(looksOf(chain), options); len(units) != 1000 || len(units[500].Files) != 3 {
		t.Errorf("a chain of 1000 files makes %d units", len(units))
	}
	if units, _ := group(looksOf(everywhere), options); len(units) != 1 {
		t.Errorf("files that share all their ids make %d units", len(units))
	}
	if _, err := group(looksOf(chain), Options{}); !usage.Is(err) || !strings.Contains(err.Error(), "--id-scope") {
		t.Errorf("without a scope, the error is %v", err)
	}
}

func TestPack(t *testing.T) {
	var units []schemas.Unit
	for i := range 10_000 {
		units = append(units, unitOf(i, 1000))
	}
	units = append(units, unitOf(-1, 5e6), unitOf(-2, 9e6))
	jobs := Pack(units, 2, S3Units)
	if len(jobs[0]) != 1 || jobs[0][0].Name() != "-2" || len(jobs[1]) != 1 || jobs[1][0].Name() != "-1" {
		t.Error("the large files do not come first and alone")
	}
	seen := map[string]bool{}
	for _, unit := range slices.Concat(jobs...) {
		seen[unit.Name()] = true
	}
	if len(seen) != len(units) || len(slices.Concat(jobs...)) != len(units) || len(jobs) != 2+(10_000+S3Units-1)/S3Units {
		t.Errorf("%d jobs hold %d of %d units", len(jobs), len(seen), len(units))
	}
	if jobs := Pack(units[:8], 2, S3Units); len(jobs) != 8 {
		t.Errorf("8 files make %d jobs for 2 cores", len(jobs))
	}
}
