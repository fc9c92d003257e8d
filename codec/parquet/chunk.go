package parquet

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"

	"github.com/mixseg/mixseg/codec"
)

// A chunkWriter gathers one column's rows into pages, and its pages into a chunk.
type chunkWriter struct {
	column codec.Column
	values valueWriter
	// direct, if set, takes each page at once. The chunk then starts at directStart.
	direct      *sink
	directStart int64

	// The open page has this many levels. definitions is empty while all are of values.
	levels                   int
	repetitions, definitions []uint8

	pages               []byte
	count, nulls        int64
	size, stored        int64 // of all pages with their headers, before and after compression
	encodings           uint  // a bit for each one used
	body, packed, first []byte
}

var chunkWriters = sync.Pool{New: func() any { return new(chunkWriter) }}

func newChunkWriter(column codec.Column) *chunkWriter {
	c := chunkWriters.Get().(*chunkWriter)
	c.column, c.direct = column, nil
	c.values.start(column)
	return c
}

// valueLevel is the definition level of a value; one less is a null. In a list column,
// 1 is an empty list and 0 a null one.
func (c *chunkWriter) valueLevel() uint8 {
	if c.column.List {
		return 3
	}
	return 1
}

// pageLevels is the size at which a page ends: small enough to be encoded within the cache.
func (c *chunkWriter) pageLevels() int {
	if c.column.Type == codec.Float32 || c.column.Categorical {
		return 4 * codec.BatchRows
	}
	return codec.BatchRows
}

// held returns about how many bytes wait for the end of the row group.
func (c *chunkWriter) held() int { return len(c.pages) + len(c.values.texts.page) }

// add appends some rows of v.
func (c *chunkWriter) add(v *codec.Vector, row, end int) {
	for row < end {
		if c.column.List {
			row = c.addLists(v, row, end)
		} else {
			n := min(end-row, c.pageLevels()-c.levels)
			c.addValues(v, row, row+n)
			row += n
		}
		if c.levels >= c.pageLevels() {
			c.endPage()
		}
	}
}

// addLists appends rows until the page is full or a list is empty, and returns the next row.
func (c *chunkWriter) addLists(v *codec.Vector, row, end int) int {
	from, _ := v.Span(row)
	to, room := from, c.pageLevels()-c.levels
	last := row
	for ; last < end && v.Ends[last] > to && to-from < room; last++ {
		to = v.Ends[last]
	}
	if last == row {
		for ; row < end && v.Ends[row] == from && c.levels < c.pageLevels(); row++ {
			var level uint8
			if !v.IsNullList(row) {
				level = 1
			}
			c.repetitions = append(c.repetitions, 0)
			c.addNull(level)
		}
		return row
	}
	c.repetitions = codec.Repeat(c.repetitions, 1, to-from)
	starts := c.repetitions[c.levels:]
	starts[0] = 0
	for _, start := range v.Ends[row : last-1] {
		starts[start-from] = 0
	}
	c.addValues(v, from, to)
	return last
}

func (c *chunkWriter) addNull(level uint8) {
	if len(c.definitions) < c.levels {
		c.definitions = codec.Repeat(c.definitions, c.valueLevel(), c.levels-len(c.definitions))
	}
	c.definitions, c.levels, c.nulls = append(c.definitions, level), c.levels+1, c.nulls+1
}

// addValues appends some values of v, null or not.
func (c *chunkWriter) addValues(v *codec.Vector, from, to int) {
	for from < to {
		n := to - from
		if len(v.Null) > 0 {
			n = codec.RunLength(v.Null[from:to])
		}
		if v.IsNull(from) {
			for range n {
				c.addNull(c.valueLevel() - 1)
			}
		} else {
			c.values.add(v, from, from+n)
			c.levels += n
		}
		from += n
	}
}

func (c *chunkWriter) endPage() {
	if c.levels == 0 {
		return
	}
	body, width := c.body[:0], uint(1)
	if c.column.List {
		body, width = setSize(appendHybrid(append(body, 0, 0, 0, 0), c.repetitions, 1), 0), 2
	}
	start := len(body)
	if body = append(body, 0, 0, 0, 0); len(c.definitions) == 0 {
		body = appendRun(body, uint32(c.valueLevel()), c.levels, width)
	} else {
		c.definitions = codec.Repeat(c.definitions, c.valueLevel(), c.levels-len(c.definitions))
		body = appendHybrid(body, c.definitions, width)
	}
	var encoding int
	c.body, encoding = c.values.endPage(setSize(body, start))
	c.pages = c.appendPage(c.pages, dataPage, c.body, record(pageV1, i32(headerValues, c.levels),
		i32(headerEncoding, encoding), i32(v1DefinitionCoding, encodingRLE), i32(v1RepetitionCoding, encodingRLE)))
	if c.direct != nil {
		if c.count == 0 {
			c.directStart = c.direct.offset
		}
		c.direct.write(c.pages)
		c.pages = c.pages[:0]
	}
	c.count, c.encodings = c.count+int64(c.levels), c.encodings|1<<encoding
	c.levels, c.repetitions, c.definitions = 0, c.repetitions[:0], c.definitions[:0]
}

// setSize stores in the four bytes at b[start:] how many follow them.
func setSize(b []byte, start int) []byte {
	binary.LittleEndian.PutUint32(b[start:], uint32(len(b)-start-4))
	return b
}

// compression is Snappy for free text alone. Measured numbers and packed codes gain almost
// nothing from it, and the encodings have already dealt with repeats.
func (c *chunkWriter) compression() int {
	if c.column.Type == codec.Text && !c.column.Categorical {
		return codecSnappy
	}
	return codecNone
}

func (c *chunkWriter) appendPage(b []byte, kind int, body []byte, detail node) []byte {
	size, start := len(body), len(b)
	if c.compression() == codecSnappy {
		c.packed = s2.EncodeSnappy(c.packed[:cap(c.packed)], body)
		body = c.packed
	}
	header := record(0, i32(pageType, kind), i32(pageSize, size), i32(pageStoredSize, len(body)), detail)
	b = header.appendTo(b)
	c.size, c.stored = c.size+int64(len(b)-start+size), c.stored+int64(len(b)-start+len(body))
	if need := len(b) + len(body); need > cap(b) {
		b = append(make([]byte, 0, 2*need), b...) // append's own growth would copy a chunk five times
	}
	return append(b, body...)
}

// finish writes the chunk, whose last page has ended, and returns its ColumnChunk.
func (c *chunkWriter) finish(out *sink) node {
	path := []node{text(0, c.column.Name)}
	if c.column.List {
		path = append(path, text(0, "list"), text(0, "element"))
	}
	var offsets []node
	start := out.offset
	switch {
	case c.direct != nil:
		offsets = []node{i64(metaData, c.directStart)}
	case c.encodings&(1<<encodingDictionary) != 0:
		values, count := c.values.dictionaryPage()
		c.first = c.appendPage(c.first[:0], dictionaryPage, values,
			record(pageDictionary, i32(headerValues, count), i32(headerEncoding, encodingPlain)))
		out.write(c.first)
		offsets, c.encodings = []node{i64(metaData, out.offset), i64(metaDictionary, start)}, c.encodings|1<<encodingPlain
	default:
		offsets = []node{i64(metaData, start)}
	}
	out.write(c.pages)
	var encodings []node
	for e := range encodingStreamSplit {
		if e == encodingRLE || c.encodings&(1<<e) != 0 {
			encodings = append(encodings, i32(0, e))
		}
	}
	meta := slices.Concat([]node{
		i32(metaType, physicalType(c.column.Type)), list(metaEncodings, kindI32, encodings...),
		list(metaPath, kindBinary, path...), i32(metaCodec, c.compression()), i64(metaValues, c.count),
		i64(metaSize, c.size), i64(metaStoredSize, c.stored),
	}, offsets, []node{record(metaStatistics, append([]node{i64(statisticsNulls, c.nulls)}, c.values.bounds()...)...)})
	c.pages, c.count, c.nulls, c.size, c.stored, c.encodings = c.pages[:0], 0, 0, 0, 0, 0
	c.values.start(c.column)
	return record(0, i64(chunkOffset, 0), record(chunkMeta, meta...))
}
