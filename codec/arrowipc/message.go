package arrowipc

import (
	"encoding/binary"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/mixseg/mixseg/codec"
)

const (
	magic        = "ARROW1"
	continuation = 0xffffffff
)

// A message is the header of a schema, dictionary or record batch, and the place of its body.
type message struct {
	flat
	kind             byte
	rows             int64
	bodyAt, bodySize int64
}

// parsePrefix returns where a message's header starts, and its size: 0 at the end of a stream.
func parsePrefix(b []byte) (start, size int64) {
	if first := binary.LittleEndian.Uint32(b); first != continuation {
		return 4, int64(first) // as written before Arrow 0.15
	}
	return 8, int64(binary.LittleEndian.Uint32(b[4:]))
}

func padding(size int64) int64 { return -size & 7 }

// frame returns a message's header with its prefix and padding.
func frame(header []byte) []byte {
	size := int64(len(header))
	b := binary.LittleEndian.AppendUint32(make([]byte, 0, size+16), continuation)
	b = binary.LittleEndian.AppendUint32(b, uint32(size+padding(size)))
	return codec.Repeat(append(b, header...), 0, int(padding(size)))
}

// readMessage reads the header at an offset. It returns nil at the end of a stream.
func (t *table) readMessage(at int64) (*message, error) {
	if at == t.size {
		return nil, nil
	}
	prefix, err := t.read(at, min(8, t.size-at))
	if err != nil {
		return nil, err
	}
	start, size := parsePrefix(prefix)
	if size == 0 {
		return nil, nil
	}
	header, err := t.read(at+start, size)
	if err != nil {
		return nil, err
	}
	m := &message{flat: root(header), bodyAt: at + start + size}
	m.kind, m.bodySize = m.GetByteSlot(slotOffset(messageKind), 0), m.int(messageBodySize)
	if m.bodySize < 0 || m.bodySize > t.size-m.bodyAt {
		return nil, errCutShort
	}
	switch m.kind {
	case kindBatch:
		m.rows = t.checkBatch(m.table(messageHeader))
	case kindDictionary:
		t.checkBatch(m.table(messageHeader).table(dictionaryData))
	}
	return m, nil
}

// checkBatch returns a batch's rows. It panics on counts that Arrow's reader would allocate by.
func (t *table) checkBatch(batch flat) int64 {
	for _, count := range codec.View[uint64](batch.vector(batchVariadic, 8)) {
		if count > uint64(len(batch.vector(batchBuffers, 16))) {
			panic("a batch has fewer buffers than it claims")
		}
	}
	rows := batch.int(batchRows)
	if rows < 0 || rows > t.allocationLimit() {
		panic("a batch has fewer rows than it claims")
	}
	return rows
}

func finishMessage(b *flatbuffers.Builder, version int16, kind byte, header offset, bodySize int64, metadata offset) []byte {
	b.StartObject(5)
	b.PrependInt64Slot(messageBodySize, bodySize, 0)
	b.PrependUOffsetTSlot(messageHeader, header, 0)
	b.PrependUOffsetTSlot(messageMetadata, metadata, 0)
	b.PrependInt16Slot(messageVersion, version, 0)
	b.PrependByteSlot(messageKind, kind, 0)
	b.Finish(b.EndObject())
	return b.FinishedBytes()
}
