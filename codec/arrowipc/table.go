// Package arrowipc reads, writes and extends Arrow IPC files and streams.
//
// Arrow's library decodes the record batches. Extending works on messages instead: each batch's
// bytes are copied and the new buffers appended, so no input column is decoded and written again.
package arrowipc

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/mixseg/mixseg/codec"
)

var errCutShort = errors.New("not an Arrow file, or one that is cut short")

type table struct {
	r      io.ReaderAt
	size   int64
	stream bool
	footer flat // of a file
	schema flat
	fields []flat
	// messages are the dictionaries and record batches, in an order that suits a stream.
	messages []*message
	columns  []codec.Column
	metadata map[string]string
}

// Open reads the schema of an Arrow file or stream, and the header of each batch.
func Open(r io.ReaderAt, size int64, _ codec.OpenOptions) (_ codec.Table, err error) {
	defer guard(&err)
	t := &table{r: r, size: size}
	start, err := t.read(0, 8)
	switch t.stream = !bytes.HasPrefix(start, []byte(magic)); {
	case err != nil:
	case bytes.HasPrefix(start, []byte("FEA1")):
		err = errors.New("this is a Feather version 1 file; write it again as version 2")
	case t.stream:
		err = t.indexStream()
	default:
		err = t.indexFile()
	}
	if err != nil {
		return nil, err
	}
	if t.schema.GetInt16Slot(slotOffset(schemaEndianness), 0) != 0 {
		return nil, errors.New("big-endian Arrow files are not supported")
	}
	checkSchema(t.schema)
	t.fields, t.metadata = t.schema.tables(schemaFields), map[string]string{}
	for _, pair := range t.schema.tables(schemaMetadata) {
		t.metadata[string(pair.vector(0, 1))] = string(pair.vector(1, 1))
	}
	t.columns = make([]codec.Column, len(t.fields))
	t.describe(codec.AllColumns(t))
	return t, nil
}

// describe fills in some columns. One whose type Arrow's library does not know is of type Other.
func (t *table) describe(columns []int) {
	reader, _, err := t.newReader(columns)
	switch {
	case err == nil:
		for i, c := range columns {
			t.columns[c] = describe(reader.Schema().Field(i))
		}
	case len(columns) == 1:
		t.columns[columns[0]].Name = string(t.fields[columns[0]].vector(fieldName, 1))
	case len(columns) > 1:
		t.describe(columns[:len(columns)/2])
		t.describe(columns[len(columns)/2:])
	}
}

func (t *table) read(at, size int64) ([]byte, error) {
	if at < 0 || size < 0 || size > t.size-at {
		return nil, errCutShort
	}
	b := make([]byte, size)
	return b, codec.ReadAt(t.r, b, at)
}

func (t *table) indexStream() error {
	for at := int64(0); ; {
		m, err := t.readMessage(at)
		switch {
		case err != nil:
			return err
		case at == 0 && (m == nil || m.kind != kindSchema):
			return errCutShort
		case m == nil:
			return t.checkEnd(at)
		case at == 0:
			t.schema = m.table(messageHeader)
		default:
			t.messages = append(t.messages, m)
		}
		at = m.bodyAt + m.bodySize
	}
}

// checkEnd refuses bytes after a stream's end marker, which would be rows left unread.
func (t *table) checkEnd(marker int64) error {
	if t.size-marker > 8 {
		return damaged("there is more after the end of its stream; save each stream as its own file")
	}
	return nil
}

func (t *table) indexFile() error {
	const tailSize = int64(4 + len(magic))
	tail, err := t.read(t.size-tailSize, tailSize)
	if err != nil {
		return err
	}
	if !bytes.HasSuffix(tail, []byte(magic)) {
		return errCutShort
	}
	size := int64(binary.LittleEndian.Uint32(tail))
	footer, err := t.read(t.size-tailSize-size, size)
	if err != nil {
		return err
	}
	t.footer = root(footer)
	t.schema = t.footer.table(footerSchema)
	for _, slot := range []int{footerDictionaries, footerBatches} {
		for blocks := codec.View[int64](t.footer.vector(slot, 24)); len(blocks) > 0; blocks = blocks[3:] {
			m, err := t.readMessage(blocks[0])
			if err != nil {
				return err
			}
			if m == nil || (m.kind == kindBatch) != (slot == footerBatches) {
				return damaged("its footer lists a batch that is not there")
			}
			t.messages = append(t.messages, m)
		}
	}
	return nil
}

func (t *table) Columns() []codec.Column     { return t.columns }
func (t *table) Metadata() map[string]string { return t.metadata }

func (t *table) Rows() (rows int64) {
	for _, m := range t.messages {
		rows += m.rows
	}
	return rows
}

// allocationLimit is more than any buffer of the file can decompress to.
func (t *table) allocationLimit() int64 { return min(t.size<<15, max(t.size, 8<<30)) }
