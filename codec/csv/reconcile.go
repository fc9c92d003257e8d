package csv

import (
	"maps"
	"slices"

	"github.com/mixseg/mixseg/codec"
)

// Types collects the column types of many files, which each chose its own: a column may hold only whole
// numbers in one, or nothing at all. The zero value is ready to use.
type Types struct {
	first   map[string]codec.Column
	differs map[string]bool
	other   map[string]bool // not numbers in some file
}

// Add takes note of a table, if it is one of this package's.
func (t *Types) Add(of codec.Table) {
	if _, ok := of.(*table); !ok {
		return
	}
	if t.first == nil {
		*t = Types{map[string]codec.Column{}, map[string]bool{}, map[string]bool{}}
	}
	for _, column := range of.Columns() {
		if first, seen := t.first[column.Name]; !seen {
			t.first[column.Name] = column
		} else if first != column {
			t.differs[column.Name] = true
		}
		if column.Type != codec.Int64 && column.Type != codec.Float64 {
			t.other[column.Name] = true
		}
	}
}

// Common returns the columns to ask for as numbers and as text, for all the tables to have the same types.
func (t *Types) Common() (numbers, texts []string) {
	for _, name := range slices.Sorted(maps.Keys(t.differs)) {
		if t.other[name] {
			texts = append(texts, name)
		} else {
			numbers = append(numbers, name)
		}
	}
	return numbers, texts
}
