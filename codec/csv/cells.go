package csv

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// readings is a set of ways to read a cell. A column can be read in the ways that all its cells share.
type readings uint16

const (
	pointNumber  readings = 1 << iota // a number, if the decimal mark is a point
	commaNumber                       // the same for a comma
	pointInteger                      // an int64, if the decimal mark is a point: "1,000"
	commaInteger                      // the same for a comma: "1.000"
	notCode                           // loses nothing as a number, unlike "007" or twenty digits
	boolean
	date
	localTime
	instant      // a time with a zone
	microseconds // a time with no finer fraction

	number  = pointNumber | commaNumber
	integer = number | pointInteger | commaInteger
	every   = ^readings(0)
)

// isMissing reports whether a cell is a usual spelling of "no value" that is never meant as text.
func isMissing(cell string) bool {
	switch cell {
	case "", "NA", "N/A", "n/a", "NaN", "nan", "NaT", "NULL", "<NA>", "#N/A", `\N`:
		return true
	}
	return false
}

// isPlaceholder reports whether a cell means "no value" in a column that is not text.
func isPlaceholder(cell string) bool {
	switch cell {
	case "-", "–", "—", ".", "?", "na", "NAN", "null", "None":
		return true
	}
	return isMissing(cell)
}

func isNumber(cell string) bool { return cell != "" && numberReadings(cell)&number != 0 }

// readingsOf returns the ways to read a cell.
func readingsOf(cell string) readings {
	if cell != "" {
		if r := numberReadings(cell); r != 0 {
			return r
		}
	}
	if isPlaceholder(cell) {
		return every
	}
	if _, ok := parseBool(cell); ok {
		return boolean
	}
	_, r := parseTime(cell)
	return r
}

// numberReadings returns the ways to read a cell, which is not empty, as a number.
func numberReadings(cell string) readings {
	s := cell
	if s[0] == '-' || s[0] == '+' {
		s = s[1:]
	} else {
		s = strings.TrimPrefix(s, "−")
	}
	whole := digits(s)
	r, rest, fraction := integer|notCode, s[whole:], 0
	if whole > 1 && s[0] == '0' {
		r &^= notCode
	}
	if rest == "" && whole > 0 {
		if whole < 19 {
			return r
		}
		if _, err := strconv.ParseInt(cell, 10, 64); err != nil {
			return number
		}
		return r
	}
	r &^= pointInteger | commaInteger
	if rest != "" && (rest[0] == '.' || rest[0] == ',') {
		own, other := pointNumber, commaNumber|commaInteger
		if rest[0] == ',' {
			own, other = commaNumber, pointNumber|pointInteger
		}
		fraction = digits(rest[1:])
		r, rest = r&(own|notCode), rest[1+fraction:]
		if rest == "" && fraction == 3 && whole >= 1 && whole <= 3 && s[0] != '0' {
			return r | other // "1.234" may also be a thousand and more.
		}
	}
	if len(rest) > 1 && rest[0]|0x20 == 'e' {
		if exponent := strings.TrimPrefix(strings.TrimPrefix(rest[1:], "+"), "-"); exponent != "" && len(rest)-len(exponent) <= 2 {
			rest = exponent[digits(exponent):]
		}
	}
	switch {
	case rest == "" && whole+fraction > 0:
		return r
	case strings.EqualFold(s, "inf") || strings.EqualFold(s, "infinity"):
		return number | notCode
	case whole < 1 || whole > 3:
		return 0
	}
	return groupedReadings(s)
}

// grouped matches digits in groups of three, and captures a separator and the decimal mark.
var grouped = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[1-9]\d{0,2}(?:(,\d{3}){1,5}(\.\d+)?|(\.\d{3}){1,5}(,\d+)?|(?:[ '’\x{a0}\x{202f}]\d{3}){1,5}(?:(\.\d+)|(,\d+))?)$`)
})

// groupedReadings returns the ways to read a number with separators between its thousands.
func groupedReadings(s string) readings {
	switch parts := grouped().FindStringSubmatch(s); {
	case parts == nil:
		return 0
	case parts[2] != "" || parts[5] != "":
		return pointNumber | notCode
	case parts[4] != "" || parts[6] != "":
		return commaNumber | notCode
	case parts[1] != "":
		return pointNumber | pointInteger | notCode
	case parts[3] != "":
		return commaNumber | commaInteger | notCode
	}
	return integer | notCode
}

// digits counts the digits at the start of s.
func digits(s string) (n int) {
	for n < len(s) && s[n]-'0' < 10 {
		n++
	}
	return n
}

// plain respells a number whose decimal mark is known, for strconv.
func plain(cell string, mark rune) string {
	return strings.Map(func(r rune) rune {
		switch r {
		case mark:
			return '.'
		case '−':
			return '-'
		case '.', ',', ' ', '\'', '’', '\u00a0', '\u202f':
			return -1
		}
		return r
	}, cell)
}

func parseBool(cell string) (value int64, ok bool) {
	if strings.EqualFold(cell, "true") {
		return 1, true
	}
	return 0, strings.EqualFold(cell, "false")
}

// parseTime reads an ISO 8601 date or time. Other spellings, such as 01/02/2024, are ambiguous and stay text.
func parseTime(cell string) (time.Time, readings) {
	if len(cell) < len(time.DateOnly) || cell[4] != '-' {
		return time.Time{}, 0
	}
	if t, err := time.Parse(time.DateOnly, cell); err == nil {
		return t, date | localTime | microseconds
	}
	cell = strings.Replace(cell, " ", "T", 1)
	for i, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.RFC3339, "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05Z0700"} {
		t, err := time.Parse(layout, cell)
		if err != nil || t.Year() < 1678 || t.Year() > 2261 { // the range of nanoseconds in an int64
			continue
		}
		r := localTime
		if i >= 2 {
			r = instant
		}
		if t.Nanosecond()%1000 == 0 {
			r |= microseconds
		}
		return t, r
	}
	return time.Time{}, 0
}
