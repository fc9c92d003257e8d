// Package edf reads EDF, EDF+ and BDF recordings by ranges, as samples, band powers or annotations.
//
// A header names the patient. Those fields are never decoded, and no error quotes a header field that
// failed to parse, since in a damaged file it may hold the patient's.
package edf

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/charmap"
)

// MaxRecordBytes limits a data record. The format's authors recommend at most 61,440 bytes.
const MaxRecordBytes = 64 << 20

// blockBytes is the size of the fixed header, and of each signal's share of the rest.
const blockBytes = 256

// A File is an open recording. It is not safe for concurrent use.
type File struct {
	// Signals leaves out the annotation signals.
	Signals []Signal

	source        io.ReaderAt
	notes         []Signal // the annotation signals
	start         string   // the header's date and time
	discontinuous bool
	sampleBytes   int
	headerBytes   int
	recordBytes   int
	records       int
	recordSeconds float64

	runs       []run
	block      []byte // whole records, from blockFirst on
	blockFirst int
}

// A Signal is one channel of a recording.
type Signal struct {
	// Label is unique in its file: labels that repeat end in "#1", "#2" and so on.
	Label string
	Unit  string
	// Rate is in samples per second.
	Rate float64

	offset, samples int     // its first byte and its samples in each record
	gain, shift     float64 // physical = gain * (digital + shift)
}

// Open reads the header of a recording of the given size.
func Open(source io.ReaderAt, size int64) (*File, error) {
	fixed, err := readRange(source, nil, 0, int(min(size, blockBytes)))
	if err != nil {
		return nil, err
	}
	f := &File{source: source}
	switch {
	case len(fixed) == blockBytes && text(fixed[:8]) == "0":
		f.sampleBytes = 2
	case len(fixed) == blockBytes && string(fixed[:8]) == "\xffBIOSEMI":
		f.sampleBytes = 3
	default:
		return nil, errors.New("not an EDF or BDF file: it does not start with their header")
	}
	f.start = string(fixed[168:184])
	f.discontinuous = string(fixed[193:197]) == "DF+D"
	f.recordSeconds = number(fixed[244:252])
	declared, signals := number(fixed[236:244]), number(fixed[252:256])
	switch {
	case !whole(signals, 1) || number(fixed[184:192]) != blockBytes*(signals+1):
		return nil, errors.New("damaged header: its length does not match its number of signals")
	case !whole(declared, -1):
		return nil, errors.New("damaged header: the number of records is not a whole number")
	case !(f.recordSeconds >= 0):
		return nil, errors.New("damaged header: the duration of a record is not a number of seconds")
	}
	f.headerBytes = blockBytes * (int(signals) + 1)
	if size < int64(f.headerBytes) {
		return nil, errors.New("the file ends inside its header; copy it again")
	}
	fields, err := readRange(source, nil, blockBytes, f.headerBytes-blockBytes)
	if err != nil {
		return nil, err
	}
	if err := f.parseSignals(fields, int(signals)); err != nil {
		return nil, err
	}
	// A recorder that stops abruptly leaves a count of -1 or a stale one, and part of its last record.
	f.records = int((size - int64(f.headerBytes)) / int64(f.recordBytes))
	if f.records < int(declared)-1 || f.records == 0 {
		return nil, fmt.Errorf("the file is cut short: it holds %d of %.0f data records; copy it again",
			f.records, max(declared, 1))
	}
	return f, nil
}

// parseSignals reads the signals' part of the header, which lists one field at a time for all n signals.
func (f *File) parseSignals(fields []byte, n int) error {
	for i := range n {
		field := func(at, width int) []byte { return fields[at*n+i*width:][:width] }
		samples := number(field(216, 8))
		if !whole(samples, 1) {
			return fmt.Errorf("damaged header: signal %d has no valid number of samples per record", i+1)
		}
		s := Signal{Label: text(field(0, 16)), Unit: text(field(96, 8)), offset: f.recordBytes, samples: int(samples)}
		if f.recordBytes += s.samples * f.sampleBytes; f.recordBytes > MaxRecordBytes {
			return fmt.Errorf("a data record is larger than the limit of %d MiB", MaxRecordBytes>>20)
		}
		if s.Label == "EDF Annotations" || s.Label == "BDF Annotations" {
			f.notes = append(f.notes, s)
			continue
		}
		if s.Rate = samples / f.recordSeconds; s.Rate > MaxRate {
			return fmt.Errorf("signal %d is sampled faster than the limit of %d Hz, or its records last no time", i+1, MaxRate)
		}
		// A signal with a bad scale is refused only when it is asked for.
		physicalMax, digitalMax := number(field(112, 8)), number(field(128, 8))
		s.gain = (physicalMax - number(field(104, 8))) / (digitalMax - number(field(120, 8)))
		s.shift = physicalMax/s.gain - digitalMax
		f.Signals = append(f.Signals, s)
	}
	total, seen := map[string]int{}, map[string]int{}
	for _, s := range f.Signals {
		total[s.Label]++
	}
	for i, s := range f.Signals {
		if seen[s.Label]++; total[s.Label] > 1 || s.Label == "" {
			f.Signals[i].Label += "#" + strconv.Itoa(seen[s.Label])
		}
	}
	return nil
}

// Start returns the time of the first sample, which serves to align a separate hypnogram. The format has
// no time zone, so it is given as UTC. It can identify a patient: keep it out of outputs and messages.
func (f *File) Start() (time.Time, error) {
	// Writers differ in the separators, and some pad with spaces.
	s := []byte(strings.ReplaceAll(f.start, " ", "0"))
	s[2], s[5], s[10], s[13] = '.', '.', '.', '.'
	start, err := time.Parse("02.01.0615.04.05", string(s))
	if err != nil {
		return time.Time{}, errors.New("damaged header: the start is not a date and time as dd.mm.yy and hh.mm.ss")
	}
	onset, err := f.firstOnset()
	return start.Add(time.Duration(onset * float64(time.Second))), err
}

// readRange reads n bytes at offset, into buffer if it has room.
func readRange(source io.ReaderAt, buffer []byte, offset int64, n int) ([]byte, error) {
	if cap(buffer) < n {
		buffer = make([]byte, n)
	}
	_, err := io.ReadFull(io.NewSectionReader(source, offset, int64(n)), buffer[:n])
	return buffer[:n], err
}

// text decodes a header field. The format asks for ASCII; Latin-1 covers the common "µV".
func text(field []byte) string {
	decoded, _ := charmap.ISO8859_1.NewDecoder().Bytes(bytes.Trim(field, " \x00"))
	return string(decoded)
}

// number parses a header field, and gives NaN unless it holds a finite number.
func number(field []byte) float64 {
	x, err := strconv.ParseFloat(strings.Replace(string(bytes.Trim(field, " \x00")), ",", ".", 1), 64)
	if err != nil || math.IsInf(x, 0) {
		return math.NaN()
	}
	return x
}

// whole reports whether x is an integer from least up to the largest that a field can spell in digits.
func whole(x, least float64) bool {
	return x >= least && x < 1e8 && x == math.Trunc(x)
}
