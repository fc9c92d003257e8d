package align

import (
	"encoding/binary"
	"math/bits"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/schemas"
	"github.com/mixseg/mixseg/segment"
)

func segmentColumns(position codec.Column) []codec.Column {
	first, last := position, position
	first.Name, last.Name = "first_position", "last_position"
	return []codec.Column{
		{Name: "source", Type: codec.Text}, {Name: schemas.IDColumn, Type: codec.Text},
		{Name: "start", Type: codec.Int64}, {Name: "end", Type: codec.Int64}, first, last,
		{Name: schemas.StateColumn, Type: codec.Text, Categorical: true},
		{Name: schemas.ConfidenceColumn, Type: codec.Float32},
	}
}

// segmentRows cuts paths into segments as their chunks come, and holds the rows for them.
type segmentRows struct {
	source, id, start, end, first, last, state, confidence codec.Vector
	view                                                   codec.Batch // of those

	// observations counts those in each state.
	observations [segment.MaxStates]int64
	floats       bool // whether positions are

	// The sequence in hand, its gaps still ahead, and its open segment.
	sequence *codec.Sequence
	code     int32
	gaps     []int
	from     int
	current  uint8
	atGap    bool // whether it has reached a gap
	sum      float64
}

func (s *segmentRows) vectors() [8]*codec.Vector {
	return [...]*codec.Vector{&s.source, &s.id, &s.start, &s.end, &s.first, &s.last, &s.state, &s.confidence}
}

// begin starts a sequence, whose id has this code.
func (s *segmentRows) begin(q *codec.Sequence, code int32, gaps []int) {
	s.sequence, s.code, s.gaps, s.from, s.sum = q, code, gaps, 0, 0
}

func (s *segmentRows) addChunk(c *segment.Chunk) {
	first := len(s.end.Ints)
	for i := 0; i < len(c.State); {
		t, limit := c.From+i, len(c.State)
		if len(s.gaps) > 0 && s.gaps[0] == t {
			s.gaps = s.gaps[1:]
		}
		if len(s.gaps) > 0 {
			limit = min(limit, s.gaps[0]-c.From)
		}
		if t > s.from && (i > 0 || c.State[0] != s.current || s.atGap) {
			s.close(t)
		}
		n := runLength(c.State[i:limit])
		s.current, s.sum = c.State[i], s.sum+sum(c.Confidence[i:i+n])
		i += n
		s.atGap = len(s.gaps) > 0 && s.gaps[0] == c.From+i
	}
	if end := c.From + len(c.State); end == s.sequence.Length {
		s.close(end)
	}
	s.describe(first)
}

func (s *segmentRows) close(end int) {
	s.start.Ints, s.end.Ints = append(s.start.Ints, int64(s.from)), append(s.end.Ints, int64(end))
	s.state.SmallCodes = append(s.state.SmallCodes, s.current)
	s.confidence.Singles = append(s.confidence.Singles, float32(s.sum/float64(end-s.from)))
	s.observations[s.current] += int64(end - s.from)
	s.from, s.sum = end, 0
}

// describe fills in the id and positions of the rows from first on.
func (s *segmentRows) describe(first int) {
	positions, ends := &s.sequence.Positions, s.end.Ints[first:]
	s.id.Codes = codec.Repeat(s.id.Codes, s.code, len(ends))
	for i, start := range s.start.Ints[first:] {
		if s.floats {
			s.first.Floats = append(s.first.Floats, positions.Float(int(start)))
			s.last.Floats = append(s.last.Floats, positions.Float(int(ends[i]-1)))
		} else {
			s.first.Ints = append(s.first.Ints, positions.Int(int(start)))
			s.last.Ints = append(s.last.Ints, positions.Int(int(ends[i]-1)))
		}
	}
}

// runLength is [codec.RunLength] for paths, whose runs are mostly short: it looks at eight steps at once.
func runLength(path []uint8) int {
	same, n := uint64(path[0])*0x0101010101010101, 1
	for ; n+8 <= len(path); n += 8 {
		if differing := binary.LittleEndian.Uint64(path[n:]) ^ same; differing != 0 {
			return n + bits.TrailingZeros64(differing)/8
		}
	}
	return n - 1 + codec.RunLength(path[n-1:])
}

func sum(values []float32) float64 {
	var a, b, c, d float64
	for ; len(values) >= 4; values = values[4:] {
		a, b, c, d = a+float64(values[0]), b+float64(values[1]), c+float64(values[2]), d+float64(values[3])
	}
	for _, x := range values {
		a += float64(x)
	}
	return a + b + (c + d)
}
