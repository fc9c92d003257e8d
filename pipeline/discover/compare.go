package discover

import (
	"cmp"
	"strings"
)

// Compare orders names by their bytes, but runs of digits by their value, so that part-2 comes before part-10.
// A sequence without an order column runs through its files in this order.
func Compare(a, b string) int {
	for x, y := a, b; x != "" || y != ""; {
		var p, q string
		p, x = cutWord(x)
		q, y = cutWord(y)
		order := strings.Compare(p, q)
		if order != 0 && startsWithDigit(p) && startsWithDigit(q) {
			p, q = strings.TrimLeft(p, "0"), strings.TrimLeft(q, "0")
			order = cmp.Or(cmp.Compare(len(p), len(q)), strings.Compare(p, q))
		}
		if order != 0 {
			return order
		}
	}
	return strings.Compare(a, b)
}

// cutWord takes a run of digits, or else one byte.
func cutWord(s string) (word, rest string) {
	n := min(1, len(s))
	for startsWithDigit(s) && startsWithDigit(s[n:]) {
		n++
	}
	return s[:n], s[n:]
}

func startsWithDigit(s string) bool { return s != "" && '0' <= s[0] && s[0] <= '9' }
