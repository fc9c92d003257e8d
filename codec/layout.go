package codec

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/mixseg/mixseg/schemas"
	"github.com/mixseg/mixseg/segment/emission"
)

// A Request says which columns make up sequences.
type Request struct {
	// ID and Order name columns, or are empty for the default ones, or are [None].
	ID     []string
	Order  string
	Inputs []emission.Input
	// Labels, unless empty, names a column whose values are among LabelNames.
	Labels     string
	LabelNames []string
}

// A Layout says where a table has the columns of a [Request].
type Layout struct {
	// Lists says that a row is a whole sequence, in lists or in strings of symbols.
	Lists bool
	// Order is the column that orders observations. Without one, its name is empty.
	Order Column

	// ID has the id columns. Scanned has those of the inputs, then of the labels and the order, if any.
	ID, Scanned []int

	table   Table
	records bool // whether the ids are the names of records, not a column that the user chose
}

// Check finds the request's columns in a source and checks their types. It reads no rows, so
// it does not yet tell strings of symbols from single ones.
func (r Request) Check(source Source) (_ *Layout, err error) {
	l := &Layout{table: source.Keyed(), Order: Column{Type: Int64}}
	_, l.records = source.Table.(Padded)
	columns := l.table.Columns()
	l.Scanned = make([]int, 0, len(r.Inputs)+2)
	if l.ID, err = idColumns(columns, r.ID); err != nil {
		return nil, err
	}
	for _, input := range r.Inputs {
		i, err := Find(columns, input.Column)
		if err != nil {
			return nil, err
		}
		if input.Alphabet == nil && columns[i].Type == Text {
			return nil, fmt.Errorf("column %q holds text, but the model needs numbers", columns[i].Name)
		}
		l.Scanned, l.Lists = append(l.Scanned, i), l.Lists || columns[i].List
	}
	for _, i := range l.Scanned {
		if c := columns[i]; l.Lists && !c.List && c.Type != Text {
			return nil, fmt.Errorf("column %q has one value in a row, but the model's other columns have lists", c.Name)
		}
	}
	if r.Labels != "" {
		i, err := Find(columns, r.Labels)
		if err != nil {
			return nil, err
		}
		l.Scanned, l.Lists = append(l.Scanned, i), l.Lists || len(r.Inputs) == 0 && columns[i].List
	}
	order, err := findOptional(columns, "--order", r.Order, schemas.OrderColumn)
	if err != nil || order < 0 {
		return l, err
	}
	if l.Order = columns[order]; l.Order.Type == Text {
		return nil, fmt.Errorf("column %q holds text, so it cannot order the rows; "+
			"name a column of numbers or timestamps with --order, or keep the rows' order with --order none", l.Order.Name)
	}
	l.Scanned = append(l.Scanned, order)
	return l, nil
}

// Layout is like Check, and also looks at the first rows to see which shape the table has.
func (r Request) Layout(source Source) (*Layout, error) {
	l, err := r.Check(source)
	if err != nil {
		return nil, err
	}
	columns := l.table.Columns()
	if !l.Lists && len(r.Inputs) > 0 && !slices.ContainsFunc(l.Scanned[:len(r.Inputs)], func(i int) bool { return columns[i].Type != Text }) {
		if l.Lists, err = isSpelled(l.table, l.Scanned[0], r.Inputs[0].Alphabet); err != nil {
			return nil, err
		}
	}
	for _, i := range l.Scanned {
		if columns[i].List && !l.Lists {
			return nil, fmt.Errorf("column %q holds lists, but the model's columns have one value in a row", columns[i].Name)
		}
	}
	// One number for a whole sequence does not order its observations.
	if l.Lists && l.Order.Name != "" && !l.Order.List {
		l.Order, l.Scanned = Column{Type: Int64}, l.Scanned[:len(l.Scanned)-1]
	}
	return l, nil
}

// isSpelled reports whether most of a column's first values are strings of an alphabet's symbols.
func isSpelled(table Table, column int, alphabet *emission.Alphabet) (bool, error) {
	const sample = 64
	if slices.ContainsFunc(alphabet.Symbols(), func(s string) bool { return utf8.RuneCountInString(s) != 1 }) {
		return false, nil
	}
	var seen, spelled, known int
	err := Each(table, []int{column}, func(batch *Batch) error {
		for i := 0; i < batch.Rows && seen < sample; i++ {
			text := batch.Vectors[0].Text(i)
			if text == "" {
				continue
			}
			_, size := utf8.DecodeRuneInString(text)
			if _, ok := alphabet.Code(text); ok {
				known++
			} else if _, ok := alphabet.Code(text[:size]); ok {
				spelled++
			}
			seen++
		}
		if seen == 0 {
			return nil
		}
		return io.EOF
	})
	if err != nil && err != io.EOF { //nolint:errorlint // This is the visitor's own EOF.
		return false, err
	}
	return spelled > 0 && spelled >= known, nil
}

var errLayouts = errors.New("it shares sequences with other files, but differs from them in shape or in the type of its order column")

// Positions returns the type in which output tables give the values of the order column.
func (l *Layout) Positions() Column {
	switch c := (Column{Type: l.Order.Type, Unit: l.Order.Unit, UTC: l.Order.UTC}); {
	case c.Type.IsFloat():
		return Column{Type: Float64}
	case c.Type == Date || c.Type == Timestamp:
		return c
	}
	return Column{Type: Int64}
}
