package emission

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// ambiguities lists IUPAC's codes for two or three bases: each letter, then its bases.
var ambiguities = [...]string{"RAG", "YCT", "SCG", "WAT", "KGT", "MAC", "BCGT", "DAGT", "HACT", "VACG"}

// Alphabet maps the text of a categorical column to codes. A symbol's code is its
// index; then comes the code for a missing value; then, for nucleotides, those
// for IUPAC's ambiguous letters.
type Alphabet struct {
	symbols []string
	codes   map[string]uint16
	exact   bool    // two symbols differ only by case
	unions  [][]int // the symbols behind each ambiguous code
}

// NewAlphabet returns the alphabet of the given symbols, in which the texts of
// missing stand for no observation. An error starts with the argument's name.
func NewAlphabet(symbols, missing []string) (*Alphabet, error) {
	if len(symbols) == 0 || len(symbols) > MaxSymbols {
		return nil, fmt.Errorf("symbols has %d entries; it needs from 1 to %d", len(symbols), MaxSymbols)
	}
	a := &Alphabet{symbols: slices.Clone(symbols), codes: map[string]uint16{}}
	spelling := map[string]string{}
	for _, text := range symbols {
		_, seen := spelling[strings.ToUpper(text)]
		a.exact = a.exact || seen
		spelling[strings.ToUpper(text)] = text
	}
	for i, text := range symbols {
		if _, seen := a.codes[a.key(text)]; seen {
			return nil, fmt.Errorf("symbols[%d] repeats %q", i, text)
		}
		a.codes[a.key(text)] = uint16(i)
	}
	for i, text := range missing {
		if code, seen := a.codes[a.key(text)]; seen && code != a.Missing() {
			return nil, fmt.Errorf("missing[%d] is %q, which is also one of the symbols", i, text)
		}
		a.codes[a.key(text)] = a.Missing()
	}
	a.imply("", a.Missing())
	if len(symbols) == 4 && !slices.ContainsFunc([]string{"A", "C", "G", "T"}, func(s string) bool { return spelling[s] == "" }) {
		a.addNucleotides()
	}
	return a, nil
}

func (a *Alphabet) addNucleotides() {
	a.imply("N", a.Missing())
	a.imply("U", a.codes["T"])
	for i, entry := range ambiguities {
		var union []int
		for _, base := range entry[1:] {
			union = append(union, int(a.codes[string(base)]))
		}
		a.unions = append(a.unions, union)
		a.imply(entry[:1], a.Missing()+1+uint16(i))
	}
}

// imply gives text a code, unless the model has declared one.
func (a *Alphabet) imply(text string, code uint16) {
	if _, declared := a.codes[text]; !declared {
		a.codes[text] = code
	}
}

func (a *Alphabet) key(text string) string {
	if a.exact {
		return text
	}
	return strings.ToUpper(text)
}

// Code returns the code of text, and false if the alphabet does not know it.
// Case is ignored unless two symbols differ only by it. Outer spaces are ignored,
// and the empty text is missing, unless a symbol is spelled so. 3.0 is 3, since pandas
// writes whole numbers that way in a column that has missing ones.
func (a *Alphabet) Code(text string) (uint16, bool) {
	code, ok := a.codes[a.key(text)]
	if !ok {
		text = strings.TrimSpace(text)
		code, ok = a.codes[a.key(text)]
	}
	if whole, cut := strings.CutSuffix(text, ".0"); cut && !ok {
		if _, err := strconv.Atoi(whole); err == nil {
			code, ok = a.codes[whole]
		}
	}
	return code, ok
}

// Missing returns the code of a missing value, such as a null.
func (a *Alphabet) Missing() uint16 { return uint16(len(a.symbols)) }

// Symbols returns the symbols in the order of their codes. Do not change it.
func (a *Alphabet) Symbols() []string { return a.symbols }

// Nucleotide reports whether the symbols are A, C, G and T. Then N is missing,
// U is T, and IUPAC's other letters stand for any of their bases.
func (a *Alphabet) Nucleotide() bool { return a.unions != nil }
