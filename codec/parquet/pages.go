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
	believedSize  = 64 << 20 // a larger page must agree with the footer, before memory is taken for it
	maxHeaderSize = 16 << 20
	readAhead     = 64 << 10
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
	chunkSize         int64 // when decompressed
	codec             int64
	readErr           error // a fault of the storage, not of the file

	buffer, unread       []byte
	inflated, dictionary []byte
	shared               *[]byte // with the scanner's other columns
	parser               parser
}

func (p *pageReader) start(t *Table, meta *node) error {
	p.r, p.dataEnd, p.codec, p.unread, p.readErr = t.r, t.dataEnd, meta.int(metaCodec), nil, nil
	p.offset, p.chunkSize = meta.int(metaData), meta.int(metaSize)
	if first := meta.int(metaDictionary); first > 0 && (first < p.offset || p.offset == 0) {
		p.offset = first
	}
	if p.offset < int64(len(magic)) || p.offset > p.dataEnd {
		return errors.New("it starts outside the file")
	}
	p.chunkEnd = p.offset + min(max(0, meta.int(metaStoredSize)), p.dataEnd)
	if t.whole != nil {
		p.unread, p.offset = t.whole[p.offset:p.dataEnd], p.dataEnd
	}
	return nil
}

// fetch makes n bytes unread, or all that the file has left.
func (p *pageReader) fetch(n int) error {
	have := len(p.unread)
	if have >= n || p.offset == p.dataEnd {
		return nil
	}
	need := int64(n - have)
	size := min(max(need, min(max(need+headerGuess, readAhead), p.chunkEnd-p.offset)), p.dataEnd-p.offset)
	window := resize(&p.buffer, have+int(size))
	copy(window, p.unread)
	p.unread, p.readErr, p.offset = window, codec.ReadAt(p.r, window[have:], p.offset), p.offset+size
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

// next returns the next page of a column, valid until the following call; a dictionary page
// lasts until the next one.
func (p *pageReader) next(l *leaf) (page, error) {
	header, err := p.header()
	if err != nil {
		return page{}, err
	}
	stored, size := header.int(pageStoredSize), header.int(pageSize)
	if min(stored, size) < 0 || max(stored, size) > maxPageSize {
		return page{}, fmt.Errorf("a page claims %d bytes, and the limit is %d", max(stored, size), maxPageSize)
	}
	if size > believedSize && p.chunkSize > 0 && size/2 > p.chunkSize {
		return page{}, fmt.Errorf("a page claims %d bytes, but the footer gives its whole chunk %d", size, p.chunkSize)
	}
	var body cursor
	if body.rest, err = p.body(int(stored), header.int(pageType) == dictionaryPage); err != nil {
		return page{}, err
	}
	if header.has(pageChecksum) && uint32(header.int(pageChecksum)) != crc32.ChecksumIEEE(body.rest) {
		return page{}, errors.New("a page fails its checksum")
	}

	var out page
	var detail *node
	switch header.int(pageType) {
	case dictionaryPage:
		detail = header.field(pageDictionary)
		out.dictionary = true
		out.values, err = p.inflate(&p.dictionary, body.rest, int(size))
	case dataPage:
		detail = header.field(pageV1)
		out.encoding = detail.int(headerEncoding)
		if l.valueLevel > 0 && detail.int(v1DefinitionCoding) != encodingRLE ||
			l.List && detail.int(v1RepetitionCoding) != encodingRLE {
			return page{}, unsupported("levels that are not run-length encoded")
		}
		body.rest, err = p.inflate(&p.inflated, body.rest, int(size))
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
			out.values, err = p.inflate(&p.inflated, body.rest, int(size)-len(out.repetitions)-len(out.definitions))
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

// body returns the next size bytes. Those of a dictionary page, often the largest by far, go where
// they will not grow the column's own buffer: to the one that keeps it, or to the scanner's.
func (p *pageReader) body(size int, dictionary bool) (body []byte, err error) {
	if int64(size-len(p.unread)) > p.dataEnd-p.offset {
		return nil, errTruncated
	}
	if !dictionary {
		if err = p.fetch(size); err == nil {
			body, p.unread = p.unread[:size], p.unread[size:]
		}
		return body, err
	}
	place := p.shared
	if p.codec == codecNone {
		place = &p.dictionary
	}
	body = resize(place, size)
	n := copy(body, p.unread)
	if p.unread = p.unread[n:]; n < size {
		p.readErr, p.offset = codec.ReadAt(p.r, body[n:], p.offset), p.offset+int64(size-n)
	}
	return body, p.readErr
}

// resize returns a buffer at a new size, without its contents. It grows with some to spare,
// since the next page is often a little larger.
func resize(buffer *[]byte, size int) []byte {
	if cap(*buffer) < size {
		*buffer = make([]byte, size+size/8)
	}
	return (*buffer)[:size]
}

func (p *pageReader) inflate(buffer *[]byte, stored []byte, size int) ([]byte, error) {
	if p.codec == codecNone {
		return stored, nil
	}
	if size <= 0 {
		return nil, nil
	}
	inflated := resize(buffer, size)
	return inflated, decompress(p.codec, inflated, stored)
}

func unsupported(what string) error {
	return fmt.Errorf("%w: reading %s; write the file again with pyarrow or DuckDB", errors.ErrUnsupported, what)
}
