package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

var errPageSize = errors.New("a page does not decompress to its stated size")

// decompress fills dst from src.
func decompress(method int64, dst, src []byte) (err error) {
	var n int
	switch method {
	case codecSnappy:
		if n, err = s2.DecodedLen(src); err == nil && n == len(dst) {
			_, err = s2.Decode(dst, src)
		}
	case codecZstd:
		var decoder *zstd.Decoder
		var out []byte
		if decoder, err = zstdDecoder(); err == nil {
			out, err = decoder.DecodeAll(src, dst[:0])
			n = len(out)
		}
	case codecGzip:
		var r *gzip.Reader
		if r, err = gzip.NewReader(bytes.NewReader(src)); err == nil {
			n, err = readWhole(r, dst)
		}
	case codecBrotli:
		n, err = readWhole(brotli.NewReader(bytes.NewReader(src)), dst)
	case codecHadoopLZ4:
		if decompressHadoop(dst, src) {
			return nil
		}
		fallthrough // Some writers put a bare block under this codec.
	case codecLZ4:
		n, err = lz4.UncompressBlock(src, dst)
	default:
		return unsupported(fmt.Sprintf("compression method %d", method))
	}
	if err == nil && n != len(dst) {
		return errPageSize
	}
	return err
}

// readWhole fills dst and reads on to the stream's end, where its checksum is verified.
func readWhole(r io.Reader, dst []byte) (int, error) {
	n, err := io.ReadFull(r, dst)
	if err != nil {
		return n, err
	}
	extra, err := io.Copy(io.Discard, io.LimitReader(r, 1))
	return n + int(extra), err
}

// decompressHadoop reads LZ4 blocks that each follow their two big-endian sizes.
func decompressHadoop(dst, src []byte) bool {
	for len(src) >= 8 {
		size, stored := int(binary.BigEndian.Uint32(src)), int(binary.BigEndian.Uint32(src[4:]))
		if src = src[8:]; size > len(dst) || stored > len(src) {
			return false
		}
		if n, err := lz4.UncompressBlock(src[:stored], dst[:size]); err != nil || n != size {
			return false
		}
		dst, src = dst[size:], src[stored:]
	}
	return len(dst) == 0
}
