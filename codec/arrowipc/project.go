package arrowipc

import (
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"
	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/mixseg/mixseg/codec"
)

// A projection shows Arrow's reader a stream of some columns alone. Only their bytes are read,
// and the others may have types that the library does not know.
type projection struct {
	table        *table
	columns      []int
	dictionaries []int64 // the ids that those use
	started      bool
	pending      []*message
	body         []byte // reused, since the reader copies what it keeps
	err          error  // a fault of the storage, not of the file
}

func (t *table) newReader(columns []int) (*ipc.Reader, *projection, error) {
	p := &projection{table: t, columns: columns, pending: t.messages}
	reader, err := ipc.NewReaderFromMessageReader(p, ipc.WithAllocator(cappedAllocator{limit: t.allocationLimit()}))
	if err != nil {
		return nil, nil, damaged(err)
	}
	return reader, p, nil
}

func (*projection) Retain()  {}
func (*projection) Release() {}

func (p *projection) Message() (*ipc.Message, error) {
	var header []byte
	if p.body = p.body[:0]; !p.started {
		header, p.started = p.schema(), true
	}
	for ; header == nil; p.pending = p.pending[1:] {
		if len(p.pending) == 0 {
			return nil, io.EOF
		}
		if m := p.pending[0]; m.kind != kindDictionary {
			header = p.batch(m)
		} else if slices.Contains(p.dictionaries, m.table(messageHeader).int(dictionaryID)) {
			header = m.Bytes
			p.read(m, 0, m.bodySize)
		}
	}
	return ipc.NewMessage(memory.NewBufferBytes(header), memory.NewBufferBytes(p.body)), p.err
}

func (p *projection) schema() []byte {
	b := flatbuffers.NewBuilder(1024 + len(p.table.schema.Bytes))
	moved := embed(b, p.table.schema)
	var fields []offset
	for _, c := range p.columns {
		fields = append(fields, moved(p.table.fields[c].Pos))
		p.dictionaries = append(p.dictionaries, dictionaryIDs(p.table.fields[c])...)
	}
	vector := tableVector(b, fields)
	b.StartObject(2)
	b.PrependUOffsetTSlot(schemaFields, vector, 0)
	return finishMessage(b, version5, kindSchema, b.EndObject(), 0, 0)
}

// batch reads the columns' buffers of a record batch, and returns a header for them.
func (p *projection) batch(m *message) []byte {
	old := m.table(messageHeader)
	nodes, buffers := codec.View[int64](old.vector(batchNodes, 16)), codec.View[int64](old.vector(batchBuffers, 16))
	variadic := codec.View[int64](old.vector(batchVariadic, 8))
	starts := make([]counts, len(p.table.fields)+1)
	for i, field := range p.table.fields {
		starts[i+1] = starts[i].after(field, variadic)
	}
	var kept body
	var keptVariadic []int64
	for _, c := range p.columns {
		from, to := starts[c], starts[c+1]
		kept.nodes = append(kept.nodes, nodes[2*from.nodes:2*to.nodes]...)
		keptVariadic = append(keptVariadic, variadic[from.variadic:to.variadic]...)
		for buffer := range slices.Chunk(buffers[2*from.buffers:2*to.buffers], 2) {
			kept.buffers = append(kept.buffers, int64(len(p.body)), buffer[1])
			p.read(m, buffer[0], buffer[1])
		}
	}
	b := flatbuffers.NewBuilder(1024 + len(m.Bytes))
	compression := embed(b, m.flat)(old.target(batchCompression))
	header := buildBatch(b, m.rows, &kept, compression, structVector(b, keptVariadic, 1))
	return finishMessage(b, version5, m.kind, header, int64(len(p.body)), 0)
}

// read appends a range of a message's body to p.body.
func (p *projection) read(m *message, at, size int64) {
	if at < 0 || size < 0 || size > m.bodySize-at {
		panic("a buffer lies outside its batch")
	}
	var space []byte
	if p.body, space = codec.Extend(p.body, int(size)); p.err == nil && size > 0 {
		p.err = codec.ReadAt(p.table.r, space, m.bodyAt+at)
	}
}

// counts are places in a record batch's lists of arrays, of buffers, and of how many more buffers views have.
type counts struct{ nodes, buffers, variadic int }

// after returns the places that follow a field's entries.
func (c counts) after(field flat, variadic []int64) counts {
	c.nodes, c.buffers = c.nodes+1, c.buffers+2
	if field.target(fieldDictionary) != 0 {
		return c
	}
	switch field.GetByteSlot(slotOffset(fieldKind), 0) {
	case typeNull, typeRunEnds:
		c.buffers -= 2
	case typeStruct, typeFixedList:
		c.buffers--
	case typeUnion:
		if union := field.table(fieldType); union.GetInt16Slot(slotOffset(0), 0) == 0 { // sparse
			c.buffers--
		}
	case typeBinary, typeString, typeLargeBinary, typeLargeString, typeListView, typeLargeListView:
		c.buffers++
	case typeBinaryView, typeStringView:
		c.buffers, c.variadic = c.buffers+int(variadic[c.variadic]), c.variadic+1
	}
	for _, child := range field.tables(fieldChildren) {
		c = c.after(child, variadic)
	}
	return c
}

// A cappedAllocator refuses the sizes that only a damaged file asks for.
type cappedAllocator struct {
	*memory.GoAllocator
	limit int64
}

func (a cappedAllocator) Allocate(size int) []byte {
	if int64(size) > a.limit {
		panic("a buffer claims more bytes than the file can hold")
	}
	return a.GoAllocator.Allocate(size)
}
