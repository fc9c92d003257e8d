package results

import (
	"fmt"
	"image/color"
	"slices"
	"testing"
)

func TestSleepStagesTakeTheOrderOfAHypnogram(t *testing.T) {
	p := NewPalette([]string{"N1", "artefact", "N2", "N3", "R", "Wake"})
	if !p.Sleep || !slices.Equal(p.Order, []int{5, 4, 0, 2, 3, 1}) || p.Colours[5] != orange || p.Colours[3] != indigo {
		t.Errorf("got %+v", p)
	}
	if p := NewPalette([]string{"R", "Y", "background"}); p.Sleep || p.Colours[2] != grey || p.Colours[0] != blue {
		t.Errorf("purines and pyrimidines gave %+v", p)
	}
}

func TestEachStateHasItsOwnColour(t *testing.T) {
	var states []string
	for k := range 64 {
		states = append(states, fmt.Sprint(k))
	}
	seen := map[color.RGBA]bool{}
	for _, c := range NewPalette(states).Colours {
		seen[c] = true
	}
	if len(seen) != len(states) {
		t.Errorf("%d states have %d colours", len(states), len(seen))
	}
}
