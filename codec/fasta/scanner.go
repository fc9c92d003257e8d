package fasta

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/mixseg/mixseg/codec"
)

type scanner struct {
	*table
	in      *bufio.Reader
	scanned []int
	codes   [256]int32 // each byte's code in the symbols' dictionary, or -1
	line    int
	midLine bool // the line has had a symbol

	id       string // of the current record; empty before the first
	position int64
	emptyIDs []string

	ids, positions, symbols codec.Vector
	out                     codec.Batch
}

func (s *scanner) Close() {}

func (s *scanner) Next() (*codec.Batch, error) {
	s.ids.Reset()
	s.positions.Reset()
	s.symbols.Reset()
	if s.ids.Dictionary == nil || len(s.ids.Dictionary.Values) > 1 {
		s.ids.Dictionary = &codec.Dictionary{}
	}
	for len(s.symbols.Codes) < codec.BatchRows {
		err := s.readBases()
		s.labelRows()
		if err == nil {
			continue
		}
		if errors.Is(err, errHeader) {
			err = s.readHeader()
		}
		if errors.Is(err, io.EOF) {
			if len(s.symbols.Codes) > 0 {
				break
			}
			return nil, s.finish()
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", s.line, err)
		}
	}
	s.out = codec.Batch{Rows: len(s.symbols.Codes), Vectors: s.out.Vectors[:0]}
	for _, column := range s.scanned {
		s.out.Vectors = append(s.out.Vectors, *[]*codec.Vector{&s.ids, &s.positions, &s.symbols}[column])
	}
	return &s.out, nil
}

// errHeader says that a ">" has been read.
var errHeader = errors.New("header")

// readBases appends symbols until the batch is full or the record ends.
func (s *scanner) readBases() error {
	for len(s.symbols.Codes) < codec.BatchRows {
		if _, err := s.in.Peek(1); err != nil {
			return err
		}
		text, _ := s.in.Peek(min(s.in.Buffered(), codec.BatchRows-len(s.symbols.Codes)))
		all, added := codec.Extend(s.symbols.Codes, len(text))
		n := translate(&s.codes, text, added)
		s.symbols.Codes = all[:len(s.symbols.Codes)+n]
		s.midLine = s.midLine || n > 0
		_, _ = s.in.Discard(min(n+1, len(text)))
		if n < len(text) {
			if err := s.readOther(text[n]); err != nil {
				return err
			}
		}
	}
	return nil
}

// translate writes the codes of text's bytes up to the first that has none, and returns how many.
func translate(codes *[256]int32, text []byte, dst []int32) int {
	dst = dst[:len(text)]
	for i, b := range text {
		code := codes[b]
		if code < 0 {
			return i
		}
		dst[i] = code
	}
	return len(text)
}

// readOther acts on a byte that is not a symbol seen before.
func (s *scanner) readOther(b byte) error {
	switch {
	case b == '\n':
		s.line, s.midLine = s.line+1, false
	case b == '\r':
		s.midLine = false
	case b == ' ' || b == '\t':
	case b == '>': // Also within a line, where joining two files without a final newline leaves it.
		return errHeader
	case (b == ';' || b == '#') && !s.midLine:
		return s.skipLine()
	case s.id == "":
		return errors.New(`not FASTA: a line such as ">name" must come before the sequence`)
	case b < ' ' || b > '~' || b == ';' || b == '#':
		return fmt.Errorf("record %q holds %q, which is not a symbol; remove it", s.id, []byte{b})
	default:
		dictionary := s.symbols.Dictionary
		s.codes[b] = int32(len(dictionary.Values))
		dictionary.Values = append(dictionary.Values, string(b))
		s.symbols.Codes, s.midLine = append(s.symbols.Codes, s.codes[b]), true
	}
	return nil
}

// labelRows gives the symbols just read their id and positions.
func (s *scanner) labelRows() {
	n := len(s.symbols.Codes) - len(s.ids.Codes)
	if n == 0 {
		return
	}
	ids := s.ids.Dictionary
	if len(ids.Values) == 0 || ids.Values[len(ids.Values)-1] != s.id {
		ids.Values = append(ids.Values, s.id)
	}
	s.ids.Codes = codec.Repeat(s.ids.Codes, int32(len(ids.Values)-1), n)
	all, added := codec.Extend(s.positions.Ints, n)
	first := s.position
	for i := range added {
		added[i] = first + int64(i)
	}
	s.positions.Ints, s.position = all, first+int64(n)
}

// readHeader ends the current record and reads the rest of the next one's header.
func (s *scanner) readHeader() error {
	s.endRecord()
	var id []byte
	for len(id) <= MaxIDBytes {
		b, err := s.in.ReadByte()
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		switch {
		case err == nil && b > ' ':
			id = append(id, b)
		case len(id) == 0 && (b == ' ' || b == '\t'):
		case len(id) == 0:
			return errors.New(`a record has no name; write one after its ">"`)
		case !utf8.Valid(id):
			return fmt.Errorf("the name %q is not UTF-8 text; save the file as UTF-8", id)
		default:
			if s.id, s.position = string(id), 0; err != nil {
				return err
			}
			_ = s.in.UnreadByte()
			return s.skipLine()
		}
	}
	return fmt.Errorf("a record's name is longer than the limit of %d bytes", MaxIDBytes)
}

// skipLine reads up to the end of the line.
func (s *scanner) skipLine() error {
	for {
		b, err := s.in.ReadByte()
		if err != nil {
			return err
		}
		if b == '\n' || b == '\r' {
			return s.in.UnreadByte()
		}
	}
}

func (s *scanner) endRecord() {
	if s.id != "" && s.position == 0 {
		s.emptyIDs = append(s.emptyIDs, s.id)
		s.position = -1 // Listed.
	}
}

// finish returns the error that ends a scan.
func (s *scanner) finish() error {
	if s.id == "" {
		return errors.New("the file holds no FASTA record")
	}
	s.endRecord()
	s.empty.Store(&s.emptyIDs)
	return io.EOF
}
