package labels

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/textfile"
)

// MaxLineBytes limits a line of a BED file.
const MaxLineBytes = 1 << 20

// ReadBED reads a BED file, plain or gzip. An interval's label is its fourth field, or else "region".
func ReadBED(r io.ReaderAt, size int64, options Options) (*Track, error) {
	text, err := textfile.NewReader(r, size)
	if err != nil {
		return nil, err
	}
	options.Background = cmp.Or(options.Background, "background")
	t, lines, line := newTrack(options, false), bufio.NewScanner(text), 0
	lines.Buffer(nil, MaxLineBytes)
	for lines.Scan() {
		for part := range strings.SplitSeq(lines.Text(), "\r") {
			line++
			if err := t.addLine(part); err != nil {
				return nil, fmt.Errorf("line %d: %w", line, err)
			}
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return nil, fmt.Errorf("line %d is longer than the limit of %d MiB", line+1, MaxLineBytes>>20)
	} else if err != nil {
		return nil, err
	}
	return t.finish()
}

func (t *Track) addLine(line string) error {
	// Tabs separate the fields where there are any, since names such as "CpG: 111" hold spaces.
	fields := strings.Split(strings.TrimSpace(line), "\t")
	if len(fields) < 3 {
		fields = strings.Fields(line)
	}
	if len(fields) == 0 || strings.HasPrefix(fields[0], "#") || fields[0] == "track" || fields[0] == "browser" {
		return nil
	}
	if len(fields) < 3 || !utf8.ValidString(line) {
		return fmt.Errorf("%.40q is not BED, which is UTF-8 text with a sequence's name, a start and an end between tabs", line)
	}
	for i, field := range fields {
		fields[i] = strings.Trim(field, ` "`)
	}
	from, to := coordinate(fields[1]), coordinate(fields[2])
	if t.count == 0 && (codec.SameName(fields[1], "start") || codec.SameName(fields[1], "chromStart")) {
		return nil // A header.
	}
	if !(from >= 0 && from <= to && to <= maxCoordinate) {
		return fmt.Errorf("the start %.20q and end %.20q must be whole numbers from 0, without separators and with start <= end", fields[1], fields[2])
	}
	label := "region"
	if len(fields) > 3 && fields[3] != "." {
		label = cmp.Or(fields[3], label)
	}
	return t.add(fields[0], from, to, label)
}

// coordinate parses a whole number, which R may write as 1e+05 and pandas as 5.0, and gives NaN for any
// other text. That includes 1.000, which may be a thousand.
func coordinate(text string) float64 {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil || x != math.Trunc(x) || strings.HasSuffix(text, ".000") {
		return math.NaN()
	}
	return x
}
