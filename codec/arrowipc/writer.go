package arrowipc

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/mixseg/mixseg/codec"
)

// A new table's record batch ends at whichever of these it reaches first.
const (
	maxBatchRows  = 64 << 10
	maxBatchBytes = 32 << 20
)

// A writer writes a new table, or an input's messages with more columns.
type writer struct {
	out    *bufio.Writer
	offset int64
	stream bool
	schema schema
	arrays []arrayBuilder
	rows   int64 // in arrays
	spare  []byte

	input   *table     // nil for a new table
	pending []*message // the input's, from the next to be written
	// blocks has three words for each message of a kind, as a file's footer lists them.
	blocks map[byte][]int64
}

// NewWriter starts an Arrow file, or a stream.
func NewWriter(w io.Writer, columns []codec.Column, metadata map[string]string, stream bool) codec.Writer {
	return newWriter(w, schema{added: columns, metadata: metadata}, stream)
}

// Extend implements [codec.Extender].
func (t *table) Extend(w io.Writer, added []codec.Column) (_ codec.Writer, err error) {
	defer guard(&err)
	out := newWriter(w, schema{base: t.schema, added: added}, t.stream)
	if out.input = t; t.Rows() > 0 {
		out.pending = t.messages
	}
	return out, out.copyToBatch()
}

func newWriter(out io.Writer, s schema, stream bool) *writer {
	w := &writer{out: bufio.NewWriterSize(out, 64<<10), stream: stream, schema: s, blocks: map[byte][]int64{}}
	for _, c := range s.added {
		w.arrays = append(w.arrays, arrayBuilder{column: c})
	}
	if !stream {
		w.write([]byte(magic + "\x00\x00"))
	}
	w.write(frame(s.message()))
	return w
}

// write leaves errors to the buffer, which keeps the first and returns it from Flush.
func (w *writer) write(b []byte) {
	_, _ = w.out.Write(b)
	w.offset += int64(len(b))
}

func (w *writer) Write(batch *codec.Batch) (err error) {
	defer guard(&err)
	for done := 0; done < batch.Rows && err == nil; {
		limit := int64(maxBatchRows)
		if w.input != nil {
			if len(w.pending) == 0 {
				return errors.New("more rows were added than the table has")
			}
			limit = w.pending[0].rows
		}
		n, held := int(min(int64(batch.Rows-done), limit-w.rows)), 0
		for i := range w.arrays {
			if err := w.arrays[i].add(batch.Vectors[i].Slice(done, done+n)); err != nil {
				return err
			}
			held += len(w.arrays[i].data)
		}
		done, w.rows = done+n, w.rows+int64(n)
		if w.rows == limit || w.input == nil && held >= maxBatchBytes {
			err = w.endBatch()
		}
	}
	return err
}

// copyToBatch copies the input's dictionaries up to its next batch that has rows.
func (w *writer) copyToBatch() error {
	for ; len(w.pending) > 0 && w.pending[0].rows == 0; w.pending = w.pending[1:] {
		if m := w.pending[0]; m.kind == kindDictionary {
			if err := w.writeMessage(m.kind, m.Bytes, m, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *writer) endBatch() error {
	if len(w.blocks[kindBatch]) == 0 {
		if err := w.writeDictionaries(); err != nil {
			return err
		}
	}
	b, added := flatbuffers.NewBuilder(1024), body{data: w.spare[:0]}
	var input *message
	var compression, variadic, metadata offset
	version := int16(version5)
	if w.input != nil {
		input, w.pending = w.pending[0], w.pending[1:]
		old, moved := input.table(messageHeader), embed(b, input.flat)
		compression, variadic = moved(old.target(batchCompression)), moved(old.target(batchVariadic))
		metadata, version = moved(input.target(messageMetadata)), input.GetInt16Slot(slotOffset(messageVersion), 0)
		added.start, added.compressed = input.bodySize+padding(input.bodySize), compression != 0
		added.nodes = slices.Clone(codec.View[int64](old.vector(batchNodes, 16)))
		added.buffers = slices.Clone(codec.View[int64](old.vector(batchBuffers, 16)))
	}
	for i := range w.arrays {
		added.take(&w.arrays[i])
	}
	header := buildBatch(b, w.rows, &added, compression, variadic)
	w.rows, w.spare = 0, added.data
	size := added.start + int64(len(added.data))
	if err := w.writeMessage(kindBatch, finishMessage(b, version, kindBatch, header, size, metadata), input, added.data); err != nil {
		return err
	}
	return w.copyToBatch()
}

func (w *writer) writeDictionaries() error {
	for i, a := range w.arrays {
		if !a.column.Categorical {
			continue
		}
		values := arrayBuilder{column: codec.Column{Type: codec.Text}, null: make([]bool, a.entries)}
		for _, text := range a.dictionary.Values {
			values.data = append(values.data, text...)
			values.textEnds = append(values.textEnds, int32(len(values.data)))
		}
		var content body
		content.take(&values)
		b := flatbuffers.NewBuilder(256)
		data := buildBatch(b, int64(a.entries), &content, 0, 0)
		b.StartObject(2)
		b.PrependInt64Slot(dictionaryID, w.schema.firstDictionary()+int64(i), 0)
		b.PrependUOffsetTSlot(dictionaryData, data, 0)
		header := finishMessage(b, version5, kindDictionary, b.EndObject(), int64(len(content.data)), 0)
		if err := w.writeMessage(kindDictionary, header, nil, content.data); err != nil {
			return err
		}
	}
	return nil
}

func buildBatch(b *flatbuffers.Builder, rows int64, content *body, compression, variadic offset) offset {
	nodes, buffers := structVector(b, content.nodes, 2), structVector(b, content.buffers, 2)
	b.StartObject(5)
	b.PrependInt64Slot(batchRows, rows, 0)
	b.PrependUOffsetTSlot(batchNodes, nodes, 0)
	b.PrependUOffsetTSlot(batchBuffers, buffers, 0)
	b.PrependUOffsetTSlot(batchCompression, compression, 0)
	b.PrependUOffsetTSlot(batchVariadic, variadic, 0)
	return b.EndObject()
}

// writeMessage writes a header, then the body of an input's message, if any, and then more.
func (w *writer) writeMessage(kind byte, header []byte, input *message, more []byte) error {
	start := w.offset
	w.write(frame(header))
	bodyAt := w.offset
	if input != nil {
		n, err := w.out.ReadFrom(io.NewSectionReader(w.input.r, input.bodyAt, input.bodySize))
		if err == nil && n < input.bodySize {
			err = codec.ErrChanged
		}
		if err != nil {
			return err
		}
		w.offset += n
		w.write(make([]byte, padding(n)))
	}
	w.write(more)
	w.blocks[kind] = append(w.blocks[kind], start, bodyAt-start, w.offset-bodyAt)
	return w.out.Flush()
}

func (w *writer) Close() (err error) {
	defer guard(&err)
	if len(w.pending) > 0 {
		return errors.New("fewer rows were added than the table has")
	}
	if w.rows > 0 {
		if err := w.endBatch(); err != nil {
			return err
		}
	}
	if w.write(frame(nil)); !w.stream {
		footer := w.footer()
		w.write(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...))
	}
	return w.out.Flush()
}

func (w *writer) footer() []byte {
	b := flatbuffers.NewBuilder(4096)
	var metadata offset
	if w.input != nil && w.input.footer.target(footerMetadata) != 0 {
		metadata = embed(b, w.input.footer)(w.input.footer.target(footerMetadata))
	}
	schema := w.schema.build(b)
	dictionaries, batches := structVector(b, w.blocks[kindDictionary], 3), structVector(b, w.blocks[kindBatch], 3)
	b.StartObject(5)
	b.PrependUOffsetTSlot(footerSchema, schema, 0)
	b.PrependUOffsetTSlot(footerDictionaries, dictionaries, 0)
	b.PrependUOffsetTSlot(footerBatches, batches, 0)
	b.PrependUOffsetTSlot(footerMetadata, metadata, 0)
	b.PrependInt16Slot(footerVersion, version5, 0)
	b.Finish(b.EndObject())
	return b.FinishedBytes()
}
