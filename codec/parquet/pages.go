package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/mixseg/mixseg/codec"
)

const (
	maxPageSize   = 1 << 30
	maxHeaderSize = 16 << 20
	readAhead     = 256 << 10
	headerGuess   = 256
)

// A page is a decompressed dictionary or data page.
type page struct {
	dictionary               bool
	count                    int // of values, with nulls and empty lists
	encoding                 int64
	repetitions, definitions []byte
	values                   []byte
}

// A pageReader reads the pages of one column chunk.
type pageReader struct {
	r      io.ReaderAt
	offset int64 // of the first byte not yet fetched
	// Some writers understate a chunk's size, so chunkEnd only limits reading ahead.
	chunkEnd, dataEnd int64
	codec             int64
	readErr           error // a fault of the storage, not of the file

	buffer, unread []byte
	inflated       []byte
	parser         parser
}

func (p *pageReader) start(t *Table, meta *node) error {
	p.r, p.dataEnd, p.codec, p.unread, p.readErr = t.r, t.dataEnd, meta.int(metaCodec), nil, nil
	p.offset = meta.int(metaData)
	if first := meta.int(metaDictionary); first > 0 && (first < p.offset || p.offset == 0) {
		p.offset = first
	}
	if p.offset < int64(len(magic)) || p.offset > p.dataEnd {
		return errors.New("it starts outside the file")
	}
	p.chunkEnd = p.offset + min(max(0, meta.int(metaStoredSize)), p.dataEnd)
	return nil
}

// fetch makes n bytes unread, or all that the file has left.
func (p *pageReader) fetch(n int) error {
	have := len(p.unread)
	if have >= n {
		return nil
	}
	need := int64(n - have)
	size := min(max(need, min(max(need+headerGuess, readAhead), p.chunkEnd-p.offset)), p.dataEnd-p.offset)
	var fresh []byte
	p.buffer, fresh = codec.Extend(append(p.buffer[:0], p.unread...), int(size))
	p.readErr = codec.ReadAt(p.r, fresh, p.offset)
	p.unread, p.offset = p.buffer, p.offset+size
	return p.readErr
}

func (p *pageReader) header() (node, error) {
	for n := 1; ; n = 2*len(p.unread) + headerGuess {
		if err := p.fetch(n); err != nil {
			return node{}, err
		}
		header, size, err := p.parser.parse(p.unread)
		if err == nil {
			p.unread = p.unread[size:]
			return header, nil
		}
		if !errors.Is(err, errTruncated) || p.offset == p.dataEnd || n > maxHeaderSize {
			return node{}, fmt.Errorf("page header: %w", err)
		}
	}
}

// next returns the next page of a column, valid until the following call.
func (p *pageReader) next(l *leaf) (page, error) {
	header, err := p.header()
	if err != nil {
		return page{}, err
	}
	stored, size := header.int(pageStoredSize), header.int(pageSize)
	if min(stored, size) < 0 || max(stored, size) > maxPageSize {
		return page{}, fmt.Errorf("a page claims %d bytes, and the limit is %d", max(stored, size), maxPageSize)
	}
	if err := p.fetch(int(stored)); err != nil {
		return page{}, err
	}
	if len(p.unread) < int(stored) {
		return page{}, errTruncated
	}
	body := cursor{rest: p.unread[:stored]}
	p.unread = p.unread[stored:]
	if header.has(pageChecksum) && uint32(header.int(pageChecksum)) != crc32.ChecksumIEEE(body.rest) {
		return page{}, errors.New("a page fails its checksum")
	}

	var out page
	var detail *node
	switch header.int(pageType) {
	case dictionaryPage:
		detail = header.field(pageDictionary)
		out.dictionary = true
		out.values, err = p.inflate(body.rest, int(size))
	case dataPage:
		detail = header.field(pageV1)
		out.encoding = detail.int(headerEncoding)
		if l.valueLevel > 0 && detail.int(v1DefinitionCoding) != encodingRLE ||
			l.List && detail.int(v1RepetitionCoding) != encodingRLE {
			return page{}, unsupported("levels that are not run-length encoded")
		}
		body.rest, err = p.inflate(body.rest, int(size))
		if l.List {
			out.repetitions = body.sized()
		}
		if l.valueLevel > 0 {
			out.definitions = body.sized()
		}
		out.values = body.rest
	case dataPageV2:
		detail = header.field(pageV2)
		out.encoding = detail.int(v2Encoding)
		out.repetitions = body.take(uint64(detail.int(v2RepetitionSize)))
		out.definitions = body.take(uint64(detail.int(v2DefinitionSize)))
		if out.values = body.rest; detail.get(v2Compressed).kind != kindFalse {
			out.values, err = p.inflate(body.rest, int(size)-len(out.repetitions)-len(out.definitions))
		}
	default:
		return page{}, nil // an index page, which has no values
	}
	out.count = int(detail.int(headerValues))
	if err == nil && (detail == nil || out.count < 0) {
		err = errors.New("a page header is incomplete")
	}
	return out, cmp.Or(err, body.err)
}

func (p *pageReader) inflate(stored []byte, size int) ([]byte, error) {
	if p.codec == codecNone {
		return stored, nil
	}
	if size <= 0 {
		return nil, nil
	}
	p.inflated, _ = codec.Extend(p.inflated[:0], size)
	return p.inflated, decompress(p.codec, p.inflated, stored)
}

func unsupported(what string) error {
	return fmt.Errorf("%w: reading %s; write the file again with pyarrow or DuckDB", errors.ErrUnsupported, what)
}
