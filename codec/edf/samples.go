package edf

import (
	"fmt"
	"math"
	"sort"
)

// MaxRate limits a signal's samples per second.
const MaxRate = 1_000_000

const (
	// readAhead is the size of one ranged read.
	readAhead = 4 << 20
	// jitter is how many seconds a record's time stamp may be off, by rounding, without making a gap.
	jitter = 0.002
)

// A run is a stretch of records with no gap between them.
type run struct {
	onset, end     float64 // seconds from the first sample
	first, records int
}

// A window is a stretch of one signal. Samples are numbered by their time, so gaps use up numbers.
type window struct {
	Signal
	first  int
	values []float64
}

// findRuns works out when each record was recorded. Only a discontinuous file has to be read for that.
func (f *File) findRuns() error {
	if !f.discontinuous {
		f.runs = []run{{end: float64(f.records) * f.recordSeconds, records: f.records}}
		return nil
	}
	origin, err := f.onset(0)
	if err != nil {
		return err
	}
	f.runs = []run{{}}
	for i := range f.records {
		onset, err := f.onset(i)
		if err != nil {
			return err
		}
		switch late := onset - origin - f.seconds(); {
		case late < -jitter:
			return fmt.Errorf("data record %d starts %.3f s before the previous one ends", i+1, -late)
		case late > jitter:
			f.runs = append(f.runs, run{onset: onset - origin, first: i})
		}
		last := &f.runs[len(f.runs)-1]
		last.records++
		last.end = last.onset + float64(last.records)*f.recordSeconds
	}
	return nil
}

// seconds returns the time from the first sample to the end of the last, gaps included.
func (f *File) seconds() float64 { return f.runs[len(f.runs)-1].end }

// read fills windows, which cover about the same time, with physical values, and NaN in gaps.
// It goes through the records once, however many windows there are.
func (f *File) read(windows []window) error {
	from, to := math.Inf(1), 0.0
	for _, w := range windows {
		from, to = min(from, float64(w.first)/w.Rate), max(to, float64(w.first+len(w.values))/w.Rate)
		for i := range w.values {
			w.values[i] = math.NaN()
		}
	}
	for _, r := range f.runs[sort.Search(len(f.runs), func(i int) bool { return f.runs[i].end > from }):] {
		if r.onset > to+f.recordSeconds {
			break
		}
		// A run's samples start up to one period before its onset, hence the record to spare.
		last := min(r.records-1, int((to-r.onset)/f.recordSeconds)+1)
		for i := max(0, int((from-r.onset)/f.recordSeconds)); i <= last; i++ {
			record, err := f.record(r.first + i)
			if err != nil {
				return err
			}
			for _, w := range windows {
				at := count(r.onset*w.Rate) + i*w.samples - w.first
				if lo, hi := max(at, 0), min(at+w.samples, len(w.values)); lo < hi {
					f.decode(w.Signal, f.bytesOf(w.Signal, record)[(lo-at)*f.sampleBytes:], w.values[lo:hi])
				}
			}
		}
	}
	return nil
}

// decode turns little-endian digital samples into physical values.
func (f *File) decode(s Signal, data []byte, values []float64) {
	if f.sampleBytes == 2 {
		for i := range values {
			values[i] = s.gain * (float64(int16(data[2*i])|int16(data[2*i+1])<<8) + s.shift)
		}
		return
	}
	for i := range values {
		values[i] = s.gain * (float64(int32(data[3*i])|int32(data[3*i+1])<<8|int32(int8(data[3*i+2]))<<16) + s.shift)
	}
}

// record returns the bytes of data record i, valid until the next call.
func (f *File) record(i int) ([]byte, error) {
	if i < f.blockFirst || (i-f.blockFirst)*f.recordBytes >= len(f.block) {
		n := min(max(1, readAhead/f.recordBytes), f.records-i)
		block, err := readRange(f.source, f.block, int64(f.headerBytes)+int64(i)*int64(f.recordBytes), n*f.recordBytes)
		if err != nil {
			f.block = nil
			return nil, fmt.Errorf("read data record %d: %w", i+1, err)
		}
		f.block, f.blockFirst = block, i
	}
	return f.block[(i-f.blockFirst)*f.recordBytes:][:f.recordBytes], nil
}

// clone returns the same recording with a buffer of its own.
func (f *File) clone() *File {
	own := *f
	own.block = nil
	return &own
}

func (f *File) bytesOf(s Signal, record []byte) []byte {
	return record[s.offset:][:s.samples*f.sampleBytes]
}

// count returns how many whole units fit in x, forgiving the rounding of the product that gave it.
func count(x float64) int { return int(x + 1e-6) }
