package discover

import (
	"cmp"
	"testing"
)

func TestNumbersInNamesGoByValue(t *testing.T) {
	names := []string{"", "-", "0", "00", "01", "1", "1a", "9", "10", "day=2/p-1", "day=2/p-02", "day=2/p-10", "day=10/p-0", "p", "p1"}
	for i, a := range names {
		for j, b := range names {
			if got := Compare(a, b); got != cmp.Compare(i, j) {
				t.Errorf("Compare(%q, %q) = %d", a, b, got)
			}
		}
	}
}
