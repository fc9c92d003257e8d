package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"time"

	"github.com/mixseg/mixseg/codec"
)

// readPlain appends n plainly encoded values of a numeric column to v.
func (l *leaf) readPlain(v *codec.Vector, data *cursor, n int) error {
	if l.physical == typeBytes || l.physical == typeFixedBytes && l.decimal {
		for ; n > 0 && data.err == nil; n-- {
			if err := l.appendDecimal(v, l.nextBytes(data)); err != nil {
				return err
			}
		}
		return data.err
	}
	raw := data.take(uint64(n) * uint64(l.width))
	switch l.physical {
	case typeDouble:
		v.Floats = append(v.Floats, codec.View[float64](raw)...)
	case typeFloat:
		v.Floats = codec.Convert(v.Floats, codec.View[float32](raw))
	case typeFixedBytes:
		for _, half := range codec.View[uint16](raw) {
			v.Floats = append(v.Floats, codec.Half(half))
		}
	case typeInt32:
		first := len(v.Ints)
		v.Ints = codec.Convert(v.Ints, codec.View[int32](raw))
		l.interpret(v, first)
	case typeInt64:
		first := len(v.Ints)
		v.Ints = append(v.Ints, codec.View[int64](raw)...)
		l.interpret(v, first)
	case typeInt96:
		const julian1970 = 2440588
		for ; len(raw) > 0; raw = raw[l.width:] {
			days := int64(binary.LittleEndian.Uint32(raw[8:])) - julian1970
			v.Ints = append(v.Ints, days*int64(24*time.Hour)+int64(binary.LittleEndian.Uint64(raw)))
		}
	}
	return data.err
}

// interpret applies the logical type to the stored integers v.Ints[first:].
func (l *leaf) interpret(v *codec.Vector, first int) {
	stored := v.Ints[first:]
	switch {
	case l.Type == codec.Float64:
		unit := math.Pow10(l.scale)
		for _, x := range stored {
			v.Floats = append(v.Floats, float64(x)/unit)
		}
		v.Ints = v.Ints[:first]
	case l.unsigned && l.physical == typeInt32:
		for i, x := range stored {
			stored[i] = int64(uint32(x))
		}
	}
}

func (l *leaf) nextBytes(data *cursor) []byte {
	if l.width > 0 {
		return data.take(uint64(l.width))
	}
	return data.sized()
}

// appendDecimal appends a decimal stored as a big-endian two's complement integer.
func (l *leaf) appendDecimal(v *codec.Vector, b []byte) error {
	var x int64
	if len(b) > 0 {
		x = int64(int8(b[0])) >> 7
	}
	for _, digit := range b {
		if x<<8>>8 != x {
			return l.appendLargeDecimal(v, b)
		}
		x = x<<8 | int64(digit)
	}
	v.Ints = append(v.Ints, x)
	l.interpret(v, len(v.Ints)-1)
	return nil
}

func (l *leaf) appendLargeDecimal(v *codec.Vector, b []byte) error {
	if l.Type != codec.Float64 {
		return fmt.Errorf("%w: %w", errors.ErrUnsupported, codec.ErrLargeDecimal)
	}
	x := new(big.Int).SetBytes(b)
	if int8(b[0]) < 0 {
		x.Sub(x, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
	}
	unscaled, _ := x.Float64()
	v.Floats = append(v.Floats, unscaled/math.Pow10(l.scale))
	return nil
}

// nextText returns the next plainly encoded value of a text column.
func (l *leaf) nextText(data *cursor) []byte {
	b := l.nextBytes(data)
	if l.uuid && b != nil {
		return fmt.Appendf(nil, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
	}
	return b
}

// joinStreams rewrites a BYTE_STREAM_SPLIT page as a plain one.
func joinStreams(out, streams []byte, width int) []byte {
	n := len(streams) / width
	out, _ = codec.Extend(out[:0], n*width)
	for b := range min(width, len(out)) {
		for i, x := range streams[b*n:][:n] {
			out[i*width+b] = x
		}
	}
	return out
}
