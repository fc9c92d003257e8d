package parquet

import (
	"encoding/binary"
	"unsafe"

	"github.com/mixseg/mixseg/codec"
)

type integer interface{ uint8 | uint16 | int32 | int64 }

// unpack fills dst with values of width bits, lowest bit first, from value number first of src.
// Bits past the end of src are zeros.
func unpack[T int32 | int64](dst []T, src []byte, width uint, first int) {
	mask, bit := uint64(1)<<width-1, uint(first)*width
	// A 64-bit load holds at least 57 bits from any bit's position.
	switch w := width & 63; {
	case width <= 7:
		for ; len(dst) >= 8 && int(bit/8)+8 <= len(src); dst, bit = dst[8:], bit+8*w {
			a := binary.LittleEndian.Uint64(src[bit/8:]) >> (bit % 8)
			b := a >> w
			c := b >> w
			d := c >> w
			e := d >> w
			f := e >> w
			g := f >> w
			dst[0], dst[1], dst[2], dst[3] = T(a&mask), T(b&mask), T(c&mask), T(d&mask)
			dst[4], dst[5], dst[6], dst[7] = T(e&mask), T(f&mask), T(g&mask), T(g>>w&mask)
		}
	case width <= 14:
		for ; len(dst) >= 4 && int(bit/8)+8 <= len(src); dst, bit = dst[4:], bit+4*w {
			a := binary.LittleEndian.Uint64(src[bit/8:]) >> (bit % 8)
			b := a >> w
			c := b >> w
			dst[0], dst[1], dst[2], dst[3] = T(a&mask), T(b&mask), T(c&mask), T(c>>w&mask)
		}
	case width <= 28:
		for ; len(dst) >= 2 && int(bit/8)+8 <= len(src); dst, bit = dst[2:], bit+2*w {
			a := binary.LittleEndian.Uint64(src[bit/8:]) >> (bit % 8)
			dst[0], dst[1] = T(a&mask), T(a>>w&mask)
		}
	}
	for i := range dst {
		window := src[min(int(bit/8), len(src)):]
		if len(window) < 9 {
			var padded [9]byte
			copy(padded[:], window)
			window = padded[:]
		}
		dst[i] = T((binary.LittleEndian.Uint64(window)>>(bit%8) | uint64(window[8])<<(64-bit%8)) & mask)
		bit += width
	}
}

// pack appends values of width bits to b, lowest bit first, with zeros up to a multiple of 8 values.
func pack[T integer](b []byte, values []T, width uint) []byte {
	size := (len(values) + 7) / 8 * int(width)
	b, out := codec.Extend(b, size+8) // Stores are 8 bytes wide.
	switch small, ok := any(values).([]uint8); {
	case ok:
		out, values = packBytes(out, small, width), values[len(values)&^7:]
	case width == 8*uint(unsafe.Sizeof(values[0])):
		out, values = out[copy(out, codec.View[byte](values)):], nil
	case width <= 16:
		out, values = packNarrow(out, values, width), values[len(values)&^7:]
	}
	clear(out)
	var held uint64
	var bits uint
	for _, v := range values {
		held |= uint64(v) << (bits & 63)
		if bits += width; bits >= 64 {
			binary.LittleEndian.PutUint64(out, held)
			out, bits = out[8:], bits-64
			held = uint64(v) >> (width - bits)
		}
	}
	binary.LittleEndian.PutUint64(out, held)
	return b[:len(b)-8]
}

// packBytes packs whole groups of 8 values by closing the gaps within a word: between
// neighbours, then pairs, then halves. It returns the rest of out.
func packBytes(out, values []uint8, width uint) []byte {
	by1, by2, by4 := uint64(1)<<width, uint64(1)<<(2*width), uint64(1)<<(4*width)
	for ; len(values) >= 8; values, out = values[8:], out[width:] {
		x := binary.LittleEndian.Uint64(values)
		x = x&0x00ff00ff00ff00ff | x>>8&0x00ff00ff00ff00ff*by1
		x = x&0x0000ffff0000ffff | x>>16&0x0000ffff0000ffff*by2
		binary.LittleEndian.PutUint64(out, x&0xffffffff|x>>32*by4)
	}
	return out
}

// packNarrow packs whole groups of 8 values of at most 16 bits, and returns the rest of out.
func packNarrow[T integer](out []byte, values []T, width uint) []byte {
	by1, by2 := uint64(1)<<width, uint64(1)<<(2*width)
	// The second four values start in the middle of a byte when the width is odd.
	half, odd := width/2, 4*(width%2)
	for ; len(values) >= 8; values, out = values[8:], out[width:] {
		low := uint64(values[0]) | uint64(values[1])*by1 | (uint64(values[2])|uint64(values[3])*by1)*by2
		high := uint64(values[4]) | uint64(values[5])*by1 | (uint64(values[6])|uint64(values[7])*by1)*by2
		binary.LittleEndian.PutUint64(out, low)
		binary.LittleEndian.PutUint64(out[half:], low>>(8*half)|high<<odd)
	}
	return out
}
