package csv

import (
	"maps"
	"slices"

	"github.com/mixseg/mixseg/codec"
)

// Reconcile takes the columns of many files, which each chose its own types: a column may hold only whole
// numbers in one, or nothing at all. It returns the columns to ask for as numbers and as text for all the
// files to agree. A column of times is left alone if it may order the rows.
func Reconcile(tables [][]codec.Column, options codec.OpenOptions) (numbers, texts []string) {
	types := map[string][]codec.Type{}
	for _, columns := range tables {
		for _, column := range columns {
			if !slices.Contains(types[column.Name], column.Type) {
				types[column.Name] = append(types[column.Name], column.Type)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(types)) {
		seen := types[name]
		times := slices.Contains(seen, codec.Timestamp) || slices.Contains(seen, codec.Date)
		switch {
		case len(seen) == 1 || times && (isOrder(name, options) || lacksModel(options)):
		case times || slices.Contains(seen, codec.Text) || slices.Contains(seen, codec.Bool):
			texts = append(texts, name)
		default:
			numbers = append(numbers, name)
		}
	}
	return numbers, texts
}
