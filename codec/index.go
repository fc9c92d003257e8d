package codec

import (
	"context"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mixseg/mixseg/schemas"
)

// An Index says which sequence each row belongs to. Rows are counted through all its sources.
type Index struct {
	// Entries has the sequences in the order of their first rows.
	Entries []Entry
	// Runs covers all rows, in order.
	Runs []Run
	// Ends has the number of rows up to the end of each source.
	Ends []int64

	keys TextSet // one for each entry
	rows int64
}

// An Entry is one sequence of an [Index].
type Entry struct {
	// ID is the id column's text, or those of several joined by "/". Without an id column it is the
	// source's name, followed by "#" and the row's number where a row is a sequence.
	ID string
	// Anonymous says that there is no id column, and Null that this entry has the rows whose id is null.
	Anonymous, Null bool
	// Skip may be set to have [Sequences] pass over the sequence.
	Skip bool
	// InOrder may be set for a sequence whose rows are known to be sorted; see [Sequences.Spill].
	InOrder bool
	// Source is the one with the first row.
	Source int
	// Rows counts the sequence's rows, which lie from First up to End.
	Rows, First, End int64
}

// A Run is some adjacent rows of one sequence.
type Run struct{ Entry, Rows int32 }

// Keys of entries that are not ids. They are not valid UTF-8, which ids always are.
const nullID, anonymousID = "\xff", "\xfe"

// idColumns returns the columns that --id names, or the default one if it is present.
func idColumns(columns []Column, names []string) (found []int, err error) {
	if len(names) == 0 {
		names = []string{""}
	}
	for _, name := range names {
		i, err := findOptional(columns, "--id", name, schemas.IDColumn)
		switch {
		case err != nil:
			return nil, err
		case i >= 0 && columns[i].List:
			return nil, fmt.Errorf("--id: column %q holds lists, but an id is one value", columns[i].Name)
		case i >= 0:
			found = append(found, i)
		}
	}
	return found, nil
}

// IDs returns the distinct ids of a source, null aside, and nil if it has no id column.
func IDs(ctx context.Context, source Source, id []string) ([]string, error) {
	columns, err := idColumns(source.Keyed().Columns(), id)
	if err != nil || len(columns) == 0 {
		return nil, err
	}
	var keys TextSet
	err = scanIDs(ctx, source, columns, keys.Code, func(int32, int) {})
	if len(keys.Values) == 0 {
		return []string{}, err
	}
	return slices.DeleteFunc(keys.Values, func(key string) bool { return key == nullID }), err
}

// add indexes the rows of the next source.
func (x *Index) add(ctx context.Context, source Source, l *Layout) (err error) {
	entry := func(key string) int32 {
		i := x.keys.Code(key)
		if int(i) == len(x.Entries) {
			e := Entry{ID: key, Source: len(x.Ends), First: x.rows, End: x.rows}
			if e.Null = key == nullID; e.Null {
				e.ID = ""
			}
			x.Entries = Append(x.Entries, e)
		}
		return i
	}
	anonymous := func(id string) int32 {
		i := entry(anonymousID + id + anonymousID + strconv.Itoa(len(x.Ends)))
		x.Entries[i].ID, x.Entries[i].Anonymous = validText(id), true
		return i
	}
	start := x.rows
	addRows := func(rows int64) {
		for ; l.Lists && rows > 0; rows-- {
			x.addRun(anonymous(source.Name+"#"+strconv.FormatInt(x.rows-start, 10)), 1)
		}
		for ; rows > 0; rows -= math.MaxInt32 {
			x.addRun(anonymous(source.Name), int(min(rows, math.MaxInt32)))
		}
	}
	switch {
	case len(l.ID) > 0:
		err = scanIDs(ctx, source, l.ID, entry, x.addRun)
	default:
		// The rows are counted by reading a column, so that no memory is taken on a footer's word.
		err = Each(l.table, l.Scanned[:min(1, len(l.Scanned))], func(batch *Batch) error {
			addRows(int64(batch.Rows))
			return ctx.Err()
		})
	}
	x.Ends = append(x.Ends, x.rows)
	return err
}

func (x *Index) addRun(entry int32, rows int) {
	x.rows += int64(rows)
	e := &x.Entries[entry]
	e.Rows, e.End = e.Rows+int64(rows), x.rows
	if last := len(x.Runs) - 1; last >= 0 && x.Runs[last].Entry == entry && int(x.Runs[last].Rows)+rows <= math.MaxInt32 {
		x.Runs[last].Rows += int32(rows)
	} else {
		x.Runs = Append(x.Runs, Run{entry, int32(rows)})
	}
}

// scanIDs calls visit with each run of rows that have one id, and the number that code gave that id.
func scanIDs(ctx context.Context, source Source, columns []int, code func(key string) int32, visit func(code int32, rows int)) error {
	table := source.Keyed()
	var memo Memo
	ends := make([]int, len(columns)) // the row at which each column's current run ends
	err := Each(table, columns, func(batch *Batch) error {
		var known []int32
		first := &batch.Vectors[0]
		if len(columns) == 1 && len(first.Codes) > 0 {
			known = memo.For(first.Dictionary)
		}
		clear(ends)
		for row := 0; row < batch.Rows; {
			for i := range ends {
				if ends[i] == row {
					ends[i] += batch.Vectors[i].runLength(row)
				}
			}
			end := slices.Min(ends)
			if known == nil || first.IsNull(row) {
				visit(code(idKey(table.Columns(), columns, batch, row)), end-row)
			} else {
				slot := &known[first.Codes[row]]
				if *slot < 0 {
					*slot = code(validText(first.Text(row)))
				}
				visit(*slot, end-row)
			}
			row = end
		}
		return ctx.Err()
	})
	if padded, ok := source.Table.(Padded); ok && err == nil {
		for _, id := range padded.EmptyIDs() {
			code(validText(id))
		}
	}
	return err
}

// runLength returns how many values from the ith on are equal, or are all null.
func (v *Vector) runLength(i int) int {
	var n int
	if len(v.Codes) > 0 {
		n = RunLength(v.Codes[i:])
	} else {
		n = RunLength(v.words()[i:])
	}
	if len(v.Null) > 0 {
		n = RunLength(v.Null[i : i+n])
	}
	return n
}

// escapeID keeps the parts of an id apart: ("a/b", "c") is not ("a", "b/c").
var escapeID = strings.NewReplacer("%", "%25", "/", "%2F")

func idKey(all []Column, columns []int, batch *Batch, row int) (key string) {
	for i, c := range columns {
		v := &batch.Vectors[i]
		if v.isMissing(row) {
			return nullID
		}
		part := validText(all[c].Format(v, row))
		if len(columns) > 1 {
			part = escapeID.Replace(part)
		}
		if i > 0 {
			key += "/"
		}
		key += part
	}
	return key
}

// validText spells binary ids in hexadecimal, since readers refuse text that is not UTF-8.
func validText(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return "0x" + hex.EncodeToString([]byte(s))
}
