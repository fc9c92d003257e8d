package parquet

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"

	"github.com/mixseg/mixseg/codec"
)

var errDelta = errors.New("a delta-encoded page is inconsistent")

// A delta reads DELTA_BINARY_PACKED integers. Sums wrap, so 32-bit values are their low halves.
type delta struct {
	cursor
	miniblocks, miniblockSize uint64
	left                      uint64 // values not yet read
	last                      int64
	started                   bool

	smallest int64  // of the block's differences
	widths   []byte // of its remaining miniblocks
	width    uint
	packed   []byte
	used     uint64 // values taken from the miniblock
}

func newDelta(data []byte) delta {
	d := delta{cursor: cursor{rest: data}}
	blockSize := d.uvarint()
	d.miniblocks, d.left, d.last = d.uvarint(), d.uvarint(), d.varint()
	d.miniblockSize = blockSize / max(1, d.miniblocks)
	if d.miniblocks == 0 || d.miniblockSize == 0 || d.miniblockSize%8 != 0 || blockSize > maxPageSize {
		d.fail(errDelta)
	}
	d.used = d.miniblockSize
	return d
}

// read appends the next n values to dst.
func (d *delta) read(dst []int64, n int) ([]int64, error) {
	if uint64(n) > d.left {
		d.fail(errDelta)
	}
	d.left -= uint64(n)
	if !d.started && n > 0 {
		dst, n, d.started = append(dst, d.last), n-1, true
	}
	for n > 0 && d.advance() == nil {
		var out []int64
		dst, out = codec.Extend(dst, min(n, int(d.miniblockSize-d.used)))
		if d.width == 0 {
			clear(out)
		} else {
			unpack(out, d.packed, d.width, int(d.used))
		}
		last, smallest := d.last, d.smallest
		for i, difference := range out {
			last += difference + smallest
			out[i] = last
		}
		d.last, d.used, n = last, d.used+uint64(len(out)), n-len(out)
	}
	return dst, d.err
}

// advance moves to the next miniblock if the current one is used up.
func (d *delta) advance() error {
	if d.used < d.miniblockSize || d.err != nil {
		return d.err
	}
	if len(d.widths) == 0 {
		if d.smallest, d.widths = d.varint(), d.take(d.miniblocks); d.err != nil {
			return d.err
		}
	}
	if d.width, d.widths, d.used = uint(d.widths[0]), d.widths[1:], 0; d.width > 64 {
		d.fail(errDelta)
	}
	d.packed = d.take(d.miniblockSize * uint64(d.width) / 8)
	return d.err
}

// readLengths reads all the 32-bit values at the start of data, at most limit, and returns the rest.
func readLengths(data []byte, limit int) ([]int64, cursor) {
	d := newDelta(data)
	if d.left > uint64(limit) {
		d.fail(errDelta)
	}
	lengths, _ := d.read(nil, int(min(d.left, uint64(limit))))
	return lengths, d.cursor
}

// expandBytes rewrites a DELTA_LENGTH_BYTE_ARRAY or DELTA_BYTE_ARRAY page as a plain one.
func expandBytes(out []byte, p page, fixedWidth int) ([]byte, error) {
	var prefixes []int64
	data := cursor{rest: p.values}
	if p.encoding == encodingDeltaBytes {
		if prefixes, data = readLengths(data.rest, p.count); data.err != nil {
			return out, data.err
		}
	}
	lengths, data := readLengths(data.rest, p.count)
	var previous []byte
	for i, length := range lengths {
		shared := 0
		if i < len(prefixes) {
			shared = int(uint32(prefixes[i]))
		}
		suffix := data.take(uint64(uint32(length)))
		size := shared + len(suffix)
		if shared > len(previous) || len(out)+size > maxPageSize || fixedWidth > 0 && size != fixedWidth {
			return out, errDelta
		}
		if fixedWidth == 0 {
			out = binary.LittleEndian.AppendUint32(out, uint32(size))
		}
		out = append(append(out, previous[:shared]...), suffix...)
		previous = out[len(out)-size:]
	}
	return out, data.err
}

// appendDelta appends values as DELTA_BINARY_PACKED integers of size bits, 32 or 64.
func appendDelta(b []byte, values []int64, size uint) []byte {
	const miniblocks, miniblockSize = 4, 64
	var block [miniblocks * miniblockSize]int64
	b = binary.AppendUvarint(append(binary.AppendUvarint(b, uint64(len(block))), miniblocks), uint64(len(values)))
	if len(values) == 0 {
		return append(b, 0)
	}
	b = binary.AppendVarint(b, values[0])
	for spare := (64 - size) & 63; len(values) > 1; {
		differences := block[:min(len(block), len(values)-1)]
		next, previous := values[1:][:len(differences)], values[:len(differences)]
		smallest, largest := int64(math.MaxInt64), int64(math.MinInt64)
		for i := range differences {
			d := (next[i] - previous[i]) << spare >> spare
			differences[i], smallest, largest = d, min(smallest, d), max(largest, d)
		}
		values = values[len(differences):]
		b = append(binary.AppendVarint(b, smallest), 0, 0, 0, 0)
		if smallest == largest {
			continue
		}
		for i := range differences {
			differences[i] -= smallest
		}
		clear(block[len(differences):])
		for m, widths := 0, len(b)-miniblocks; m*miniblockSize < len(differences); m++ {
			miniblock, all := block[m*miniblockSize:][:miniblockSize], int64(0)
			for _, d := range miniblock {
				all |= d
			}
			b[widths+m] = byte(bits.Len64(uint64(all)))
			b = pack(b, miniblock, uint(b[widths+m]))
		}
	}
	return b
}
