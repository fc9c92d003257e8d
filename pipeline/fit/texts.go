package fit

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mixseg/mixseg/codec"
)

// longestLabel is the most bytes in a label.
const longestLabel = 100

// textColumn is a column of symbols or labels whose values are to be found.
type textColumn struct {
	Name string `json:"name"`
	// Spelled says that a value is a string of symbols.
	Spelled bool `json:"spelled,omitempty"`
	// Limit is the most different values that it may have.
	Limit int `json:"limit"`
}

// survey counts the texts of a part.
func (j *job) survey(ctx context.Context, p part, f *finding) error {
	return j.open(ctx, p, func(sources []codec.Source, _, _ int64) error {
		for _, column := range j.Texts {
			all := map[string]int64{}
			for _, source := range sources {
				counts, err := column.count(ctx, source)
				if err != nil {
					return err
				}
				for text, n := range counts {
					all[text] += n
				}
			}
			f.Texts = append(f.Texts, all)
		}
		return nil
	})
}

func (c textColumn) count(ctx context.Context, source codec.Source) (map[string]int64, error) {
	if !c.Spelled {
		return codec.Distinct(ctx, source, c.Name, c.Limit)
	}
	var ascii [utf8.RuneSelf]int64
	counts := map[string]int64{}
	err := eachText(source.Table, c.Name, func(text string) error {
		for _, letter := range text {
			if letter < utf8.RuneSelf {
				ascii[letter]++
			} else {
				counts[string(letter)]++
			}
		}
		return ctx.Err()
	})
	for letter, n := range ascii {
		if n > 0 {
			counts[string(rune(letter))] = n
		}
	}
	return counts, err
}

// eachText visits a column's values as text, until the end or io.EOF.
func eachText(table codec.Table, name string, visit func(string) error) error {
	column, err := codec.Find(table.Columns(), name)
	if err != nil {
		return err
	}
	err = codec.Each(table, []int{column}, func(batch *codec.Batch) (err error) {
		for i := 0; i < batch.Vectors[0].Len() && err == nil; i++ {
			err = visit(table.Columns()[column].Format(&batch.Vectors[0], i))
		}
		return err
	})
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// isSpelled reports whether a column's first values are strings of symbols, such as
// reads, which seldom repeat, rather than single symbols, which do.
func isSpelled(table codec.Table, name string) (bool, error) {
	const enough = 1000
	seen, values, letters := map[string]bool{}, 0, 0
	err := eachText(table, name, func(text string) error {
		if text != "" {
			seen[text], values, letters = true, values+1, letters+utf8.RuneCountInString(text)
		}
		if values == enough {
			return io.EOF
		}
		return nil
	})
	const longestWord = 32
	return letters > longestWord*values || letters > 2*values && 2*len(seen) > values, err
}

// sortedTexts returns texts in order, numbers by their value, and without the empty one.
func sortedTexts(counts map[string]int64) []string {
	delete(counts, "")
	value := func(text string) float64 {
		x, _ := strconv.ParseFloat(text, 64) // Words count as 0, and so go by their letters.
		return x
	}
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(cmp.Compare(value(a), value(b)), cmp.Compare(a, b)) })
}

// gapMarks stand for no base in aligned or masked DNA.
var gapMarks = []string{"-", ".", "*", "?", "X"}

// inferSymbols returns the symbols of a column, and the texts that stand for a missing one.
// Nucleotides are A, C, G and T, whatever their case and whichever of IUPAC's other letters occur.
func inferSymbols(counts map[string]int64) (symbols, missing []string) {
	trimmed, bases := map[string]int64{}, map[string]bool{}
	var plain, unknown, other int64
	for text, n := range counts {
		trimmed[strings.TrimSpace(text)] += n
		switch text = strings.ToUpper(strings.TrimSpace(text)); {
		case len(text) == 1 && strings.Contains("ACGTU", text):
			bases[text], plain = true, plain+n
		case text == "N" || slices.Contains(gapMarks, text):
			unknown += n
			if text != "N" {
				missing = append(missing, text)
			}
		case text != "":
			other += n
		}
	}
	if len(bases) >= 3 && other < plain/10 || plain > 0 && unknown+other == 0 {
		slices.Sort(missing)
		return []string{"A", "C", "G", "T"}, slices.Compact(missing)
	}
	return sortedTexts(trimmed), nil
}
