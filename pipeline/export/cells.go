package export

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/mixseg/mixseg/codec"
)

// appendText writes a cell of text, quoted where it has to be. What a spreadsheet would take for a formula gets an
// apostrophe before it.
func appendText(line []byte, text string, separator byte) []byte {
	if isFormula(text) {
		text = "'" + text
	}
	// A semicolon is quoted too, since it separates cells for the spreadsheets of many countries.
	for _, c := range []byte(text) {
		if c == separator || c == '"' || c == ';' || c < ' ' {
			return append(append(append(line, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
		}
	}
	return append(line, text...)
}

// isFormula reports whether text starts like a formula. A lone sign, such as a strand, and a negative number don't.
func isFormula(text string) bool {
	for _, r := range text {
		switch r {
		case '-':
			return text != "-" && !json.Valid([]byte(text))
		case '+':
			return text != "+"
		case '=', '@', '\t', '\r', '＝', '＋', '－', '＠':
			return true
		}
		if !unicode.IsSpace(r) {
			break
		}
	}
	return false
}

// A cellWriter writes the cells of one column.
type cellWriter struct {
	codec.Column
	list []byte
}

// append writes one row's cell. A null is empty, and a list is a JSON array.
func (c *cellWriter) append(line []byte, v *codec.Vector, row int) []byte {
	switch {
	case c.List && !v.IsNullList(row):
		return appendText(line, string(c.array(v, row)), ',')
	case c.List || v.IsNull(row):
		return line
	case c.Type == codec.Text:
		return appendText(line, v.Text(row), ',')
	}
	return c.appendValue(line, v, row)
}

func (c *cellWriter) array(v *codec.Vector, row int) []byte {
	list := append(c.list[:0], '[')
	from, to := v.Span(row)
	for i := from; i < to; i++ {
		if i > from {
			list = append(list, ',')
		}
		switch {
		case v.IsNull(i) || c.Type.IsFloat() && math.IsNaN(v.Floats[i]):
			list = append(list, "null"...)
		case c.Type.IsFloat() && math.IsInf(v.Floats[i], 0): // JSON has no word for it, but this number reads as it.
			list = fmt.Appendf(list, "%ge999", math.Copysign(1, v.Floats[i]))
		case c.Type == codec.Text || c.Type == codec.Date || c.Type == codec.Timestamp:
			quoted, _ := json.Marshal(c.Format(v, i))
			list = append(list, quoted...)
		default:
			list = c.appendValue(list, v, i)
		}
	}
	c.list = append(list, ']')
	return c.list
}

// appendValue writes a float with the fewest digits that read back the same.
func (c *cellWriter) appendValue(line []byte, v *codec.Vector, i int) []byte {
	switch c.Type {
	case codec.Int32, codec.Int64:
		return strconv.AppendInt(line, v.Ints[i], 10)
	case codec.Float32, codec.Float64:
		x, form, bits := v.Floats[i], byte('f'), 64
		if size := math.Abs(x); size != 0 && (size < 1e-6 || size >= 1e21) {
			form = 'e'
		}
		if c.Type == codec.Float32 {
			bits = 32
		}
		return strconv.AppendFloat(line, x, form, -1, bits)
	}
	return append(line, c.Format(v, i)...)
}
