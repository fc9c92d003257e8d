package parquet

import (
	"cmp"
	"encoding/binary"
	"math/bits"

	"github.com/klauspost/compress/s2"

	"github.com/mixseg/mixseg/codec"
)

const maxPageLevels = 1 << 20

// A chunkWriter gathers one column's rows into pages, and its pages into a chunk.
type chunkWriter struct {
	column codec.Column
	values valueWriter
	direct *sink // if set, takes each page at once

	// The open page has this many levels. definitions ends at the last that is not of a value.
	levels                   int
	repetitions, definitions []uint8

	pages spool
	totals
	body, header, packed []byte
}

// totals describe a chunk so far.
type totals struct {
	count, nulls         int64
	size, stored         int64 // of all pages with their headers, before and after compression
	dictionaryAt, dataAt int64
	encodings            uint // a bit for each one used
}

// start begins a chunk.
func (c *chunkWriter) start() {
	c.totals = totals{}
	c.values.start(c.column)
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
func (c *chunkWriter) held() int { return c.pages.size + len(c.values.texts.page) }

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
		n, level := min(end-row, room), uint8(1)
		for last++; last < row+n && v.Ends[last] == from && v.IsNullList(last) == v.IsNullList(row); {
			last++
		}
		if v.IsNullList(row) {
			level = 0
		}
		c.repetitions = codec.Repeat(c.repetitions, 0, last-row)
		c.addNulls(level, last-row)
		return last
	}
	c.repetitions = codec.Repeat(c.repetitions, 1, to-from)
	starts := c.repetitions[c.levels:]
	starts[0] = 0
	for _, start := range v.Ends[row : last-1] {
		starts[start-from] = 0
	}
	// A row spans pages only if it is so long that one page could not be held, or sized in 32 bits.
	for ; to-from > maxPageLevels; from += maxPageLevels {
		c.addValues(v, from, from+maxPageLevels)
		rest := c.repetitions[c.levels:]
		c.repetitions = c.repetitions[:c.levels]
		c.endPage()
		c.repetitions = rest
	}
	c.addValues(v, from, to)
	return last
}

func (c *chunkWriter) addNulls(level uint8, n int) {
	c.definitions = codec.Repeat(codec.Repeat(c.definitions, c.valueLevel(), c.levels-len(c.definitions)), level, n)
	c.levels, c.nulls = c.levels+n, c.nulls+int64(n)
}

// addValues appends some values of v, null or not.
func (c *chunkWriter) addValues(v *codec.Vector, from, to int) {
	for from < to {
		n := to - from
		if len(v.Null) > 0 {
			n = codec.RunLength(v.Null[from:to])
		}
		if v.IsNull(from) {
			c.addNulls(c.valueLevel()-1, n)
		} else {
			c.values.add(v, from, from+n)
			c.levels += n
		}
		from += n
	}
}

// endPage ends the open page, which has levels.
func (c *chunkWriter) endPage() {
	body, plain, encoding := c.encodePage()
	write := c.pages.write
	if c.direct != nil {
		write, c.dataAt = c.direct.write, cmp.Or(c.dataAt, c.direct.offset)
	}
	c.writeDataPage(write, encoding, body, plain)
}

// encodePage returns the open page in two parts.
func (c *chunkWriter) encodePage() (_, plain []byte, encoding int) {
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
	c.body, plain, encoding = c.values.endPage(setSize(body, start))
	c.encodings |= 1 << encoding
	return c.body, plain, encoding
}

func (c *chunkWriter) writeDataPage(write func([]byte), encoding int, body, plain []byte) {
	c.writePage(write, dataPage, c.levels, encoding, body, plain)
	c.count += int64(c.levels)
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

// writePage writes a page whose body is in two parts. Text, the only kind that is compressed, has no second.
func (c *chunkWriter) writePage(write func([]byte), kind, count, encoding int, body, more []byte) {
	size := len(body) + len(more)
	if c.compression() == codecSnappy {
		c.packed = s2.EncodeSnappy(c.packed[:cap(c.packed)], body)
		body = c.packed
	}
	stored := len(body) + len(more)
	e := encoder{b: c.header[:0]}
	e.i32(pageType, kind)
	e.i32(pageSize, size)
	e.i32(pageStoredSize, stored)
	if kind == dictionaryPage {
		e.open(pageDictionary)
	} else {
		e.open(pageV1)
	}
	e.i32(headerValues, count)
	e.i32(headerEncoding, encoding)
	if kind == dataPage {
		e.i32(v1DefinitionCoding, encodingRLE)
		e.i32(v1RepetitionCoding, encodingRLE)
	}
	c.header = e.close(2)
	c.size, c.stored = c.size+int64(len(c.header)+size), c.stored+int64(len(c.header)+stored)
	write(c.header)
	write(body)
	write(more)
}

// writePages ends the chunk, and writes what it still holds. An only page does not go by way of the spool.
func (c *chunkWriter) writePages(out *sink) {
	if c.count == 0 && c.levels > 0 {
		body, plain, encoding := c.encodePage()
		c.writeDictionary(out)
		c.writeDataPage(out.write, encoding, body, plain)
		return
	}
	if c.levels > 0 {
		c.endPage()
	}
	c.writeDictionary(out)
	c.pages.drain(out)
}

// writeDictionary writes the chunk's dictionary page, if any, before its other pages.
func (c *chunkWriter) writeDictionary(out *sink) {
	if c.encodings&(1<<encodingDictionary) != 0 {
		values, count := c.values.dictionaryPage()
		c.dictionaryAt, c.encodings = out.offset, c.encodings|1<<encodingPlain
		c.writePage(out.write, dictionaryPage, count, encodingPlain, values, nil)
	}
	c.dataAt = cmp.Or(c.dataAt, out.offset)
}

// describe appends the ColumnChunk of a written chunk.
func (c *chunkWriter) describe(b []byte) []byte {
	e := encoder{b: b}
	e.i64(chunkOffset, 0)
	e.open(chunkMeta)
	e.i32(metaType, physicalType(c.column.Type))
	encodings := c.encodings | 1<<encodingRLE
	for e.list(metaEncodings, kindI32, bits.OnesCount(encodings)); encodings != 0; encodings &= encodings - 1 {
		e.number(int64(bits.TrailingZeros(encodings)))
	}
	path := []string{c.column.Name, "list", "element"}
	if !c.column.List {
		path = path[:1]
	}
	e.list(metaPath, kindBinary, len(path))
	for _, name := range path {
		e.b = appendBinary(e.b, name)
	}
	e.i32(metaCodec, c.compression())
	e.i64(metaValues, c.count)
	e.i64(metaSize, c.size)
	e.i64(metaStoredSize, c.stored)
	e.i64(metaData, c.dataAt)
	if c.dictionaryAt > 0 {
		e.i64(metaDictionary, c.dictionaryAt)
	}
	e.open(metaStatistics)
	e.i64(statisticsNulls, c.nulls)
	if least, greatest, bounded := c.values.bounds(); bounded {
		e.text(statisticsMax, greatest)
		e.text(statisticsMin, least)
	}
	return e.close(3)
}
