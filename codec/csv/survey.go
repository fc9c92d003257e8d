package csv

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/schemas"
)

// A profile is what one pass over the file shows of a column.
type profile struct {
	readings  readings
	filled    bool   // some cell is not missing
	notNumber sample // the cell that ruled out numbers
	twofold   sample // the first number that each decimal mark reads differently
	// lead is by how many the numbers with a fraction outnumber the cells that are not numbers.
	lead int
}

// A sample is a cell to show in a message.
type sample struct {
	line int
	cell string
}

// survey reads the whole file, to count its rows and to choose each column's type.
func (t *table) survey(names []string, options codec.OpenOptions) error {
	rows, err := t.openRows()
	if err != nil {
		return err
	}
	profiles := make([]profile, len(names))
	for i, name := range names {
		if !named(options.Texts, name) && !codec.SameName(name, schemas.IDColumn) || named(options.Numbers, name) {
			profiles[i].readings = every
		}
	}
	if err := fillProfiles(profiles, rows); err != nil {
		return err
	}
	t.rows = rows.count
	mark := t.decimalMark(profiles)
	for i, p := range profiles {
		if t.header[i] == "" && !p.filled { // A separator ends each line.
			continue
		}
		column, field, err := p.decide(names[i], mark, options)
		if err != nil {
			return err
		}
		field.cell = i
		t.columns, t.fields = append(t.columns, column), append(t.fields, field)
	}
	if rows.spacer > 0 && !slices.ContainsFunc(t.columns, func(c codec.Column) bool {
		return c.Type != codec.Float64 || codec.SameName(c.Name, schemas.OrderColumn)
	}) {
		return fmt.Errorf("line %d has no value, so it may be a blank row or a missing observation; "+
			"delete it, write NA in it, or add a position column", rows.spacer)
	}
	return nil
}

func fillProfiles(profiles []profile, rows *rows) error {
	var previous, last sample // the first cells of the last two rows
	for {
		cells, err := rows.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		for i, cell := range cells {
			if profiles[i].add(cell, rows); profiles[i].readings == 0 && !utf8.ValidString(cell) {
				return notUTF8(rows.currentLine(), cell)
			}
		}
		previous, last = last, sample{rows.currentLine(), cells[0]}
	}
	if previous.line > 0 && previous.cell != last.cell && named([]string{"total", "totals", "grand total", "sum", "mean", "average"}, last.cell) {
		return fmt.Errorf("line %d starts with %q, so it seems to sum up the table; delete it", last.line, last.cell)
	}
	return nil
}

func (p *profile) add(cell string, rows *rows) {
	if p.readings == 0 && (p.notNumber.line == 0 || p.lead < -100) { // Text, beyond doubt.
		p.filled = p.filled || cell != ""
		return
	}
	r := readingsOf(cell)
	if r&number == 0 {
		p.lead--
	} else if r&(pointInteger|commaInteger) == 0 {
		p.lead++
	}
	p.filled = p.filled || r != every || !isMissing(cell)
	if p.readings&number != 0 && p.readings&r&number == 0 {
		p.notNumber = sample{rows.currentLine(), cell}
	}
	if p.twofold.line == 0 && r&number == number && r&integer != integer && r&integer != number {
		p.twofold = sample{rows.currentLine(), cell}
	}
	if p.readings &= r; p.readings&^(notCode|microseconds) == 0 {
		p.readings = 0
	}
}

// decimalMark returns the mark for columns whose own numbers don't settle it: that of the columns that
// do, or else the one that goes with the delimiter. It may depend on a cell, and is 0 when nothing tells.
func (t *table) decimalMark(profiles []profile) func(cell string) rune {
	var proven readings
	for _, p := range profiles {
		if r := p.readings & number; r != number {
			proven |= r
		}
	}
	return func(cell string) rune {
		switch hasPoint := strings.Contains(cell, "."); {
		case proven == pointNumber, hasPoint && t.delimiter == ',', proven == 0 && hasPoint && t.delimiter != ';':
			return '.'
		case proven == commaNumber, proven == 0 && !hasPoint && t.delimiter == ';':
			return ','
		}
		return 0
	}
}

func isOrder(name string, options codec.OpenOptions) bool {
	return codec.SameName(name, cmp.Or(options.Order, schemas.OrderColumn))
}

func lacksModel(options codec.OpenOptions) bool {
	return len(options.Numbers) == 0 && options.SymbolColumn == ""
}

// decide chooses a column's type, and how to read its cells.
func (p profile) decide(name string, fileMark func(string) rune, options codec.OpenOptions) (codec.Column, field, error) {
	column, f := codec.Column{Name: name, Type: codec.Text}, field{mark: '.'}
	wanted, orders := named(options.Numbers, name), isOrder(name, options)
	// Without a model to say which columns matter, any may.
	matters := wanted || orders || lacksModel(options)
	switch r := p.readings; {
	case r == every && orders:
		column.Type = codec.Int64
	case r == every && (wanted || !p.filled):
		column.Type = codec.Float64
	case r == every: // Placeholders alone, such as "-" for a strand.
	case r&number != 0 && (wanted || orders || r&notCode != 0):
		if r&number == commaNumber {
			f.mark = ','
		} else if r&number == number && p.twofold.line > 0 {
			f.mark = fileMark(p.twofold.cell)
		}
		if f.mark == 0 && matters {
			return column, f, fmt.Errorf("line %d: %q in column %q may have a decimal mark or a thousands separator, "+
				"and no other number settles which; save the file without thousands separators, and with commas between cells "+
				"and decimal points", p.twofold.line, p.twofold.cell, name)
		}
		if f.mark != 0 {
			column.Type = codec.Float64
		}
		if !wanted && (f.mark == '.' && r&pointInteger != 0 || f.mark == ',' && r&commaInteger != 0) {
			column.Type = codec.Int64
		}
	case r&boolean != 0:
		column.Type = codec.Bool
	case wanted, r == 0 && p.notNumber.line > 0 && (orders || matters && p.lead > 0):
		advice := "correct it, or write NA if it is missing"
		if isNumber(p.notNumber.cell) {
			advice = "use one decimal mark throughout"
		} else if orders {
			advice = "write numbers, or times as 2024-01-31 23:59:30, or choose the order column with --order"
		}
		return column, f, fmt.Errorf("line %d: %.40q in column %q is not a number like the others; %s",
			p.notNumber.line, p.notNumber.cell, name, advice)
	case r&date != 0:
		column.Type = codec.Date
	case r&(localTime|instant) != 0:
		column.Type, column.UTC, column.Unit = codec.Timestamp, r&instant != 0, time.Nanosecond
		if r&microseconds != 0 {
			column.Unit = time.Microsecond
		}
	}
	f.verbatim = codec.SameName(name, schemas.IDColumn)
	return column, f, nil
}
