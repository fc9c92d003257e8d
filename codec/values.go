package codec

import (
	"errors"
	"math"
)

// ErrLargeDecimal refuses a whole number that would lose digits, and so could merge two ids.
var ErrLargeDecimal = errors.New("a decimal without a fraction needs more than 64 bits; cast the column to text or double")

// Half returns the value of a 16-bit float. Arrow's own conversion gets subnormal numbers wrong.
func Half(bits uint16) float64 {
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	var x float64
	switch {
	case exponent == 0:
		x = math.Ldexp(fraction, -24)
	case exponent < 31:
		x = math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		x = math.Inf(1)
	default:
		x = math.NaN()
	}
	return math.Copysign(x, float64(int16(bits)))
}

// A TextCoder builds a batch's dictionary from texts as they come. It gives a recently seen
// text its code again, which covers runs of ids and small alphabets without a hash map.
type TextCoder struct {
	dictionary *Dictionary
	recent     [256]int32
}

// Restart begins a new dictionary and returns it.
func (t *TextCoder) Restart() *Dictionary {
	*t = TextCoder{dictionary: &Dictionary{}}
	return t.dictionary
}

// Code returns a code for a text, which it copies if it is new.
func (t *TextCoder) Code(text []byte) int32 {
	slot := &t.recent[0]
	if n := len(text); n > 0 {
		slot = &t.recent[text[n-1]+2*text[0]+byte(37*n)]
	}
	if values := t.dictionary.Values; int(*slot) >= len(values) || values[*slot] != string(text) {
		*slot, t.dictionary.Values = int32(len(values)), append(values, string(text))
	}
	return *slot
}

// A Memo remembers what was worked out for each entry of a [Dictionary], as an int32 of 0 or more.
type Memo struct {
	dictionary *Dictionary
	entries    []int32
}

// For returns a slot for each entry of d, which is -1 until the caller sets it.
func (m *Memo) For(d *Dictionary) []int32 {
	if m.dictionary != d {
		m.dictionary, m.entries = d, m.entries[:0]
	}
	if d != nil {
		m.entries = Repeat(m.entries, -1, len(d.Values)-len(m.entries))
	}
	return m.entries
}

// Forget drops all that was remembered.
func (m *Memo) Forget() { m.For(nil) }
