package codec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mixseg/mixseg/schemas"
	"github.com/mixseg/mixseg/segment/emission"
)

// A Source is one input of a batch.
type Source struct {
	// Name is its path below the inputs' common parent.
	Name  string
	Table Table
	// Keys are its key=value folders. Each reads as a Text column, unless the table has one so named.
	Keys []Key
}

// A Key is the name and value of a key=value folder.
type Key struct{ Name, Value string }

// nullKey is the value that Hive, Spark and pyarrow give a null in a folder's name.
const nullKey = "__HIVE_DEFAULT_PARTITION__"

// None, as an id or order column, asks for no column even if the default one is present.
const None = "none"

// OptionsFor returns the options with which to open a file for a model's inputs.
func OptionsFor(inputs []emission.Input, id []string, order string, recipe *schemas.Recipe) OpenOptions {
	options := OpenOptions{Recipe: recipe, Order: order, Texts: append([]string{schemas.IDColumn}, id...)}
	for _, input := range inputs {
		if input.Alphabet == nil {
			options.Numbers = append(options.Numbers, input.Column)
			continue
		}
		if options.Texts = append(options.Texts, input.Column); options.SymbolColumn == "" {
			options.SymbolColumn = input.Column
		}
	}
	return options
}

// Keyed returns the source's table with its keys as further columns.
func (s Source) Keyed() Table {
	if len(s.Keys) == 0 {
		return s.Table
	}
	t := &keyedTable{Table: s.Table, columns: slices.Clone(s.Table.Columns())}
	for _, key := range s.Keys {
		if !slices.ContainsFunc(t.columns, func(c Column) bool { return SameName(c.Name, key.Name) }) {
			t.columns, t.values = append(t.columns, Column{Name: key.Name, Type: Text}), append(t.values, key.Value)
		}
	}
	return t
}

type keyedTable struct {
	Table
	columns []Column
	values  []string // of the last columns
}

func (t *keyedTable) Columns() []Column { return t.columns }

func (t *keyedTable) Scan(columns []int) (_ Scanner, err error) {
	s := &keyedScanner{batch: Batch{Vectors: make([]Vector, len(columns))}}
	var stored []int
	for i, c := range columns {
		key := c - len(t.Table.Columns())
		if s.constant = append(s.constant, key >= 0); key >= 0 {
			s.batch.Vectors[i].Dictionary = &Dictionary{Values: t.values[key : key+1]}
		} else {
			stored = append(stored, c)
		}
	}
	s.Scanner, err = t.Table.Scan(stored)
	return s, err
}

type keyedScanner struct {
	Scanner
	constant []bool
	batch    Batch
}

func (s *keyedScanner) Next() (*Batch, error) {
	batch, err := s.Scanner.Next()
	if err != nil {
		return nil, err
	}
	stored := batch.Vectors
	for i, constant := range s.constant {
		v := &s.batch.Vectors[i]
		if !constant {
			*v, stored = stored[0], stored[1:]
			continue
		}
		if v.Codes = Repeat(v.Codes[:0], 0, batch.Rows); v.Dictionary.Values[0] == nullKey {
			v.Null = Repeat(v.Null[:0], true, batch.Rows)
		}
	}
	s.batch.Rows = batch.Rows
	return &s.batch, nil
}

// findOptional finds the column that a flag names, or else its default. It returns -1 for none.
func findOptional(columns []Column, flag, name, fallback string) (int, error) {
	i, err := Find(columns, cmp.Or(name, fallback))
	var missing *MissingColumnError
	switch {
	case errors.As(err, &missing) && (name == "" || name == None):
		return -1, nil
	case err != nil:
		return -1, fmt.Errorf("%s: %w", flag, err)
	}
	return i, nil
}

// Distinct counts the non-null values of a column by their text, or those in its lists.
// It fails if there are more than limit different ones.
func Distinct(ctx context.Context, source Source, column string, limit int) (map[string]int64, error) {
	table := source.Keyed()
	i, err := Find(table.Columns(), column)
	if err != nil {
		return nil, err
	}
	var texts TextSet
	var counts []int64
	var codes []int32
	coder := valueCoder{column: table.Columns()[i], code: texts.Code}
	err = Each(table, []int{i}, func(batch *Batch) error {
		codes = appendCodes(codes[:0], &coder, &batch.Vectors[0], -1)
		if len(texts.Values) > limit {
			return fmt.Errorf("column %q has more than %d different values", column, limit)
		}
		counts = Repeat(counts, 0, len(texts.Values)-len(counts))
		for _, code := range codes {
			if code >= 0 {
				counts[code]++
			}
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	distinct := make(map[string]int64, len(counts))
	for code, n := range counts {
		distinct[texts.Values[code]] = n
	}
	return distinct, nil
}
