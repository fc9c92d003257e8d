package parquet

import (
	"encoding/binary"
	"errors"
)

var errTruncated = errors.New("it ends too soon")

// A cursor reads from a byte slice. After its first error it gives only zeros.
type cursor struct {
	rest []byte
	err  error
}

func (c *cursor) fail(err error) {
	if c.rest = nil; c.err == nil {
		c.err = err
	}
}

func (c *cursor) take(n uint64) []byte {
	if n > uint64(len(c.rest)) {
		c.fail(errTruncated)
		return nil
	}
	taken := c.rest[:n]
	c.rest = c.rest[n:]
	return taken
}

func (c *cursor) byte() byte {
	if len(c.rest) == 0 {
		c.fail(errTruncated)
		return 0
	}
	b := c.rest[0]
	c.rest = c.rest[1:]
	return b
}

func (c *cursor) uvarint() uint64 {
	n, size := binary.Uvarint(c.rest)
	if size <= 0 {
		c.fail(errTruncated)
		return 0
	}
	c.rest = c.rest[size:]
	return n
}

func (c *cursor) varint() int64 {
	n := c.uvarint()
	return int64(n>>1) ^ -int64(n&1)
}

// sized reads bytes that follow their 32-bit length.
func (c *cursor) sized() []byte {
	if size := c.take(4); size != nil {
		return c.take(uint64(binary.LittleEndian.Uint32(size)))
	}
	return nil
}
