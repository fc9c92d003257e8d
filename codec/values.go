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

// A TextSet numbers distinct texts in the order in which they first come.
type TextSet struct {
	Values []string
	// Least and Greatest bound the values.
	Least, Greatest string
	// index is filled only once a text fails to be greater than all before it, so sorted ids
	// are never hashed. It then has the first len(index) values.
	index map[string]int32
}

// Code returns the index of a text in Values, adding it if it is new.
func (s *TextSet) Code(text string) int32 {
	switch last := len(s.Values) - 1; {
	case last < 0:
		s.Least, s.Greatest = text, text
	case text > s.Greatest:
		s.Greatest = text
	case text == s.Values[last]:
		return int32(last)
	default:
		if s.index == nil {
			s.index = map[string]int32{}
		}
		for i := len(s.index); i <= last; i++ {
			s.index[s.Values[i]] = int32(i)
		}
		if code, ok := s.index[text]; ok {
			return code
		}
		s.Least = min(s.Least, text)
	}
	s.Values = Append(s.Values, text)
	return int32(len(s.Values) - 1)
}

// A valueCoder gives the values of a column of any type codes by their text. It calls code
// about once for each different value.
type valueCoder struct {
	column  Column
	code    func(text string) int32
	texts   Memo
	numbers map[int64]int32
}

// appendCodes appends the code of each of v's values, and null for a null or NaN.
func appendCodes[T uint16 | int32](dst []T, c *valueCoder, v *Vector, null T) []T {
	dst, out := Extend(dst, v.Len())
	if c.column.Type != Text {
		appendNumberCodes(out, c, v, null)
		return dst
	}
	known, nulls := c.texts.For(v.Dictionary), v.Null
	for i, entry := range v.Codes[:len(out)] {
		if i < len(nulls) && nulls[i] {
			out[i] = null
			continue
		}
		code := known[entry]
		if code < 0 {
			code = c.code(v.Dictionary.Values[entry])
			known[entry] = code
		}
		out[i] = T(code)
	}
	return dst
}

func appendNumberCodes[T uint16 | int32](out []T, c *valueCoder, v *Vector, null T) {
	const mostRemembered = 1 << 20
	if c.numbers == nil || len(c.numbers) > mostRemembered {
		c.numbers = map[int64]int32{}
	}
	words := v.words()
	for i, word := range words {
		switch {
		case v.isMissing(i):
			out[i] = null
		case i > 0 && word == words[i-1] && !v.IsNull(i-1):
			out[i] = out[i-1]
		default:
			code, ok := c.numbers[word]
			if !ok {
				code = c.code(c.column.Format(v, i))
				c.numbers[word] = code
			}
			out[i] = T(code)
		}
	}
}

// words returns the bits of a numeric vector's values.
func (v *Vector) words() []int64 {
	if len(v.Floats) > 0 {
		return View[int64](v.Floats)
	}
	return v.Ints
}

// isMissing reports whether value i is null or NaN, which is how pandas stores a missing number.
func (v *Vector) isMissing(i int) bool {
	return v.IsNull(i) || len(v.Floats) > 0 && math.IsNaN(v.Floats[i])
}
