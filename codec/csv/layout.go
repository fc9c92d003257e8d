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
	"unicode"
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
	switch quoted := strings.HasPrefix(strings.TrimSpace(head[rows[at].end:]), `"`); {
	case delimiter == ',' && len(header) == 1 && !quoted: // A lone column's commas are decimal ones.
		delimiter, body = ';', nil
		for _, row := range rows[at+1:] {
			body = append(body, headRow{cells: []string{strings.Join(row.cells, ",")}})
		}
	case hasRowNames(header, body, quoted):
		header = slices.Insert(header, 0, "")
	}
	if len(body) > 1 && isUnits(body[0].cells) && slices.ContainsFunc(body[1].cells, isNumber) {
		at, body = at+1, body[1:]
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
// first that is not a title: a title is a comment, or leaves cells of the table's width empty.
// The index is -1 if a row of numbers comes first.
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
	hasNumber := func(row headRow) bool { return slices.ContainsFunc(row.cells, isNumber) }
	numeric := slices.ContainsFunc(rows, hasNumber)
	for i, row := range rows {
		n, aboveData := filled(row.cells), i+1 == len(rows) || hasNumber(rows[i+1]) || isMissing(rows[i+1].cells[0]) && fullest == 1
		switch {
		case !slices.ContainsFunc(row.cells, func(cell string) bool { return cell != "" && !isNumber(cell) }):
			return -1, 0
		case isComment(row.cells) && (!aboveData || n != fullest):
		case fullest == 1 && numeric && !aboveData && strings.Contains(row.cells[0], " "): // Words above a lone column's name.
		case n == fullest, aboveData && !hasNumber(row) && 2*n >= fullest, n == fullest-1 && n > 1 && !hasNumber(row) && !numeric:
			return i, 0
		}
	}
	return -1, 0
}

// hasRowNames recognises R's write.table, whose rows all start with a cell that the header lacks.
// A stray separator also makes a cell too many, so those cells must be in quotes or count from 1.
func hasRowNames(header []string, body []headRow, quoted bool) bool {
	ends := false
	for i, row := range body {
		if len(row.cells) != len(header)+1 || !quoted && row.cells[0] != strconv.Itoa(i+1) {
			return false
		}
		ends = ends || row.cells[len(header)] != ""
	}
	return ends
}

// isUnits recognises a row of units below the header.
func isUnits(cells []string) bool {
	units := 0
	for _, cell := range cells {
		switch unit := strings.Trim(cell, "()[]"); {
		case isPlaceholder(unit), cell == "V", cell == "s": // These two may also be symbols.
		case len(unit) == len(cell)-2 && !isNumber(unit), slices.Contains([]string{"uV", "µV", "μV", "mV", "ms", "Hz"}, unit):
			units++
		default:
			return false
		}
	}
	return units > 0
}

// columnNames returns the header's names, and column_N for the Nth cell where it is empty. A wanted name
// takes the place of its only respelling, such as "Sequence Id", or R's "sequence.id".
func (l layout) columnNames(wanted []string) ([]string, error) {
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
	spellings := map[string][]int{}
	for i, name := range names {
		spellings[fold(name)] = append(spellings[fold(name)], i)
	}
	for _, name := range wanted {
		if at := spellings[fold(name)]; len(at) == 1 && !codec.SameName(names[at[0]], name) && !named(wanted, names[at[0]]) {
			names[at[0]] = name
		}
	}
	return names, nil
}

func newReader(text io.Reader, delimiter rune) *stdcsv.Reader {
	reader := stdcsv.NewReader(text)
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = delimiter, -1, delimiter != '\t' && delimiter != ' '
	return reader
}

// fold evens out a name's case and what separates its words.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == ' ' || r == '.' {
			return '_'
		}
		return unicode.ToLower(r)
	}, strings.TrimSpace(name))
}

func isComment(cells []string) bool {
	return strings.HasPrefix(cells[0], "#") || strings.HasPrefix(cells[0], "sep=")
}

// named reports whether a column is among those named.
func named(names []string, column string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return codec.SameName(name, column) })
}
