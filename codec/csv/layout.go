package csv

import (
	"cmp"
	stdcsv "encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mixseg/mixseg/codec"
)

// The header is sought among the first headRows rows and headBytes bytes.
const (
	headRows  = 200
	headBytes = 1 << 20
)

// delimiters lists the candidates. On equal evidence the earlier wins: "1,5;2,5" is two numbers.
const delimiters = "\t;,| "

// A layout says where a file's table is and how its cells are separated.
type layout struct {
	delimiter rune
	macintosh bool  // lines end in a bare carriage return
	offset    int64 // the bytes up to the end of the header
	line      int   // the lines up to there
	// header has a cell for each of a row's; some may be empty.
	header []string
}

// A headRow is one of the rows that the header is sought among.
type headRow struct {
	cells []string
	end   int64
}

// findLayout works out the layout from the start of a file. wanted are names that the header may have.
func findLayout(head string, wanted []string) (layout, error) {
	if strings.Contains(head, "\x00") {
		return layout{}, errors.New(`not CSV text; from a spreadsheet, save it as "CSV UTF-8"`)
	}
	macintosh := !strings.Contains(head, "\n")
	if macintosh {
		head = strings.ReplaceAll(head, "\r", "\n")
	}
	var best layout
	var bestScore []int
	for _, delimiter := range delimiters {
		// Most files hold one candidate, and this runs for each of thousands of files.
		if delimiter != ',' && !strings.ContainsRune(head, delimiter) {
			continue
		}
		l, score := tryDelimiter(head, delimiter, wanted)
		if slices.Compare(score, bestScore) > 0 {
			best, bestScore = l, score
		}
	}
	if best.header == nil {
		return best, errors.New("no header: the table's first row must name its columns")
	}
	best.macintosh, best.line = macintosh, strings.Count(head[:best.offset], "\n")
	return best, nil
}

// tryDelimiter finds the header under one delimiter. The score is higher for a likelier reading: by the
// wanted names in the header, the numbers below it, the rows of its width, and its having several cells.
func tryDelimiter(head string, delimiter rune, wanted []string) (layout, []int) {
	rows := readHead(head, delimiter)
	at, found := findHeader(rows, wanted)
	if at < 0 {
		return layout{}, nil
	}
	header, body := rows[at].cells, rows[at+1:]
	header[0] = strings.TrimPrefix(header[0], "# ") // as NumPy writes it
	if hasRowNames(header, body) {
		header = slices.Insert(header, 0, "")
	}
	numeric, fitting := 0, 0
	for _, row := range body {
		if fits(row.cells, len(header)) {
			fitting++
			if slices.ContainsFunc(row.cells, isNumber) {
				numeric++
			}
		}
	}
	several := min(2, filled(header))
	if delimiter == ' ' && numeric == 0 { // Words are no evidence of a table.
		fitting = 0
	}
	return layout{delimiter: delimiter, offset: rows[at].end, header: header}, []int{found, numeric, fitting, several}
}

// readHead splits the first rows that are not blank. It is lenient, since a title may hold anything.
func readHead(head string, delimiter rune) []headRow {
	reader := newReader(strings.NewReader(head), delimiter)
	reader.LazyQuotes = true
	var rows []headRow
	for len(rows) < headRows {
		cells, err := reader.Read()
		if err != nil || reader.InputOffset() == headBytes {
			break
		}
		if trim(cells); filled(cells) > 0 {
			rows = append(rows, headRow{cells, reader.InputOffset()})
		}
	}
	return rows
}

// findHeader returns the first row with the most wanted names, and their number. Without any, it is the
// first that is not a title: a title is a comment, or fills at most half as many cells as the fullest row.
// The index is -1 if that row holds data.
func findHeader(rows []headRow, wanted []string) (at, found int) {
	fullest, known := 0, map[string]bool{}
	for _, name := range wanted {
		known[fold(name)] = true
	}
	for i, row := range rows {
		n := 0
		for _, cell := range row.cells {
			if known[fold(cell)] {
				n++
			}
		}
		if n > found {
			at, found = i, n
		}
		if !isComment(row.cells) {
			fullest = max(fullest, filled(row.cells))
		}
	}
	if found > 0 {
		return at, found
	}
	for i, row := range rows {
		n, last := filled(row.cells), i+1 == len(rows)
		aboveData := last || slices.ContainsFunc(rows[i+1].cells, isNumber)
		switch {
		case n > 0 && !slices.ContainsFunc(row.cells, func(cell string) bool { return cell != "" && !isNumber(cell) }):
			return -1, 0
		case isComment(row.cells) && !(aboveData && n == fullest):
		case 2*n > fullest && !slices.ContainsFunc(row.cells, isNumber) && (n == fullest && n > 1 || aboveData):
			return i, 0
		case n == fullest-1 && aboveData && n == 1: // One column, beside row names.
			return i, 0
		}
	}
	// Text alone, or names that are numbers.
	return slices.IndexFunc(rows, func(row headRow) bool { return 2*filled(row.cells) > fullest }), 0
}

// hasRowNames recognises R's write.table, whose rows all start with a cell that the header lacks.
func hasRowNames(header []string, body []headRow) bool {
	seen, ends := map[string]bool{}, false
	for _, row := range body {
		// With a comma for a delimiter, "1,5" must not pass for a row name and a number.
		if len(row.cells) != len(header)+1 || seen[row.cells[0]] {
			return false
		}
		seen[row.cells[0]], ends = true, ends || row.cells[len(header)] != ""
	}
	return ends
}

// columnNames returns the header's names, and column_N for the Nth cell where it is empty.
func (l layout) columnNames() ([]string, error) {
	if len(l.header) > MaxColumns {
		return nil, fmt.Errorf("the header has %d columns; the limit is %d", len(l.header), MaxColumns)
	}
	names, seen := make([]string, len(l.header)), map[string]bool{}
	for i, cell := range l.header {
		names[i] = cmp.Or(cell, "column_"+strconv.Itoa(i+1))
		if !utf8.ValidString(cell) {
			return nil, notUTF8(l.line, cell)
		}
		if seen[names[i]] {
			return nil, fmt.Errorf("line %d: two columns are named %q; rename one", l.line, cell)
		}
		seen[names[i]] = true
	}
	return names, nil
}

func newReader(text io.Reader, delimiter rune) *stdcsv.Reader {
	reader := stdcsv.NewReader(text)
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = delimiter, -1, delimiter != '\t' && delimiter != ' '
	return reader
}

func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func isComment(cells []string) bool {
	return strings.HasPrefix(cells[0], "#") || strings.HasPrefix(cells[0], "sep=")
}

// named reports whether a column is among those named.
func named(names []string, column string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return codec.SameName(name, column) })
}
