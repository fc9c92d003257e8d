package parquet

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"

	"github.com/mixseg/mixseg/codec"
)

// A hybrid reads levels or dictionary indexes: repeated values and bit-packed ones, in turns.
type hybrid struct {
	cursor
	width uint
	limit int // every value must be less

	left   int    // values in the current stretch
	value  int32  // what it repeats, unless
	packed []byte // it is bit-packed
	used   int    // values already taken from packed
}

var errIndex = errors.New("a level or dictionary index is out of range")

func newHybrid(data []byte, width uint, limit int) hybrid {
	return hybrid{cursor: cursor{rest: data}, width: width, limit: limit}
}

func newLevels(data []byte, highest int32) hybrid {
	return newHybrid(data, uint(bits.Len32(uint32(highest))), int(highest)+1)
}

// advance moves to the next stretch that has values, if the current one has none left.
func (h *hybrid) advance() error {
	for h.left == 0 && h.err == nil {
		head := h.uvarint()
		count := min(head>>1, math.MaxInt32)
		h.left, h.packed, h.used = int(count), nil, 0
		if head&1 == 1 && h.width > 0 {
			// Some writers leave out the padding of the last group.
			h.packed = h.take(min(count*uint64(h.width), uint64(len(h.rest))))
			h.left = len(h.packed) * 8 / int(h.width)
			continue
		}
		if head&1 == 1 {
			h.left *= 8
		}
		var value uint32
		for i, b := range h.take(uint64(h.width+7) / 8) {
			value |= uint32(b) << (8 * i)
		}
		if h.value = int32(value); h.left > 0 && int(value) >= h.limit {
			h.fail(errIndex)
		}
	}
	return h.err
}

// skipRun skips the next n values if one stretch says that they all equal value.
func (h *hybrid) skipRun(value int32, n int) bool {
	if h.advance() != nil || h.packed != nil || h.value != value || h.left < n {
		return false
	}
	h.left -= n
	return true
}

// read appends the next n values to dst.
func (h *hybrid) read(dst []int32, n int) ([]int32, error) {
	for n > 0 {
		if err := h.advance(); err != nil {
			return dst, err
		}
		count := min(n, h.left)
		n, h.left = n-count, h.left-count
		if h.packed == nil {
			dst = codec.Repeat(dst, h.value, count)
			continue
		}
		var out []int32
		dst, out = codec.Extend(dst, count)
		unpack(out, h.packed[:min(cap(h.packed), len(h.packed)+8)], h.width, h.used)
		h.used += count
		if h.limit < 1<<h.width && !allBelow(out, h.limit) {
			return dst, errIndex
		}
	}
	return dst, nil
}

func allBelow(values []int32, limit int) bool {
	for _, v := range values {
		if int(uint32(v)) >= limit {
			return false
		}
	}
	return true
}

// appendHybrid appends values of width bits, repeating where that saves space.
func appendHybrid[T integer](b []byte, values []T, width uint) []byte {
	shortest := max(8, 64/int(max(width, 1)))
	written := 0
	for i := 0; i+shortest <= len(values); {
		v := values[i]
		if (v^values[i+shortest-1])|(v^values[i+shortest/2])|(v^values[i+1]) != 0 {
			i += 8
			continue
		}
		run := codec.RunLength(values[i:])
		if run < shortest {
			i += run&^7 + 8
			continue
		}
		b = appendRun(appendPacked(b, values[written:i], width), uint32(v), run, width)
		i += run
		written = i
	}
	return appendPacked(b, values[written:], width)
}

func appendPacked[T integer](b []byte, values []T, width uint) []byte {
	if len(values) == 0 {
		return b
	}
	return pack(binary.AppendUvarint(b, uint64(len(values)+7)/8<<1|1), values, width)
}

func appendRun(b []byte, value uint32, n int, width uint) []byte {
	b = binary.LittleEndian.AppendUint32(binary.AppendUvarint(b, uint64(n)<<1), value)
	return b[:len(b)-4+int(width+7)/8]
}
