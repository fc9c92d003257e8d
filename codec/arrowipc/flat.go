package arrowipc

import (
	"fmt"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"
)

// Slots of the FlatBuffers tables in Arrow's Message.fbs, Schema.fbs and File.fbs.
const (
	messageVersion, messageKind, messageHeader, messageBodySize, messageMetadata = 0, 1, 2, 3, 4

	schemaEndianness, schemaFields, schemaMetadata, schemaFeatures = 0, 1, 2, 3

	fieldName, fieldNullable, fieldKind, fieldType, fieldDictionary, fieldChildren, fieldMetadata = 0, 1, 2, 3, 4, 5, 6

	batchRows, batchNodes, batchBuffers, batchCompression, batchVariadic = 0, 1, 2, 3, 4

	dictionaryID, dictionaryData = 0, 1

	footerVersion, footerSchema, footerDictionaries, footerBatches, footerMetadata = 0, 1, 2, 3, 4
)

// Kinds of message, and the version of the format that is written.
const (
	kindSchema, kindDictionary, kindBatch = 1, 2, 3

	version5 = 4
)

type offset = flatbuffers.UOffsetT

// A flat is a FlatBuffers table. Its methods panic on damaged bytes: see [guard].
type flat struct{ flatbuffers.Table }

func root(b []byte) flat {
	return flat{flatbuffers.Table{Bytes: b[:len(b):len(b)], Pos: flatbuffers.GetUOffsetT(b)}}
}

func slotOffset(slot int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*slot) }

func (f flat) int(slot int) int64 { return f.GetInt64Slot(slotOffset(slot), 0) }

// target returns where the table, vector or string in a slot starts, or 0 if it is absent.
func (f flat) target(slot int) offset {
	if f.Bytes == nil || f.Offset(slotOffset(slot)) == 0 {
		return 0
	}
	return f.Indirect(f.Pos + offset(f.Offset(slotOffset(slot))))
}

func (f flat) table(slot int) flat {
	if f.target(slot) == 0 {
		panic("a part of a message is missing")
	}
	return flat{flatbuffers.Table{Bytes: f.Bytes, Pos: f.target(slot)}}
}

// vector returns the bytes of a vector whose elements have this size.
func (f flat) vector(slot, size int) []byte {
	at := f.target(slot)
	if at == 0 {
		return nil
	}
	return slices.Clip(f.Bytes[at+4:][:int(f.GetUint32(at))*size])
}

func (f flat) tables(slot int) []flat {
	tables := make([]flat, len(f.vector(slot, 4))/4)
	for i := range tables {
		tables[i] = flat{flatbuffers.Table{Bytes: f.Bytes, Pos: f.Indirect(f.target(slot) + offset(4+4*i))}}
	}
	return tables
}

// embed copies the whole buffer of f into b, where new tables can refer to its parts. This
// carries them over unread, whatever they hold. The result maps a target to its new offset.
func embed(b *flatbuffers.Builder, f flat) func(target offset) offset {
	b.Prep(8, len(f.Bytes))
	start := b.CreateByteVector(f.Bytes) - 4
	return func(target offset) offset {
		if target == 0 {
			return 0
		}
		return start - target
	}
}

func tableVector(b *flatbuffers.Builder, tables []offset) offset {
	b.StartVector(4, len(tables), 4)
	for i := len(tables) - 1; i >= 0; i-- {
		b.PrependUOffsetT(tables[i])
	}
	return b.EndVector(len(tables))
}

// structVector builds a vector of structs that each take this many 64-bit words.
func structVector(b *flatbuffers.Builder, words []int64, size int) offset {
	b.StartVector(8*size, len(words)/size, 8)
	for i := len(words) - 1; i >= 0; i-- {
		b.PrependInt64(words[i])
	}
	return b.EndVector(len(words) / size)
}

// guard turns a panic into an error. Arrow's and FlatBuffers' readers panic on damaged input.
func guard(err *error) {
	if cause := recover(); cause != nil {
		*err = damaged(cause)
	}
}

func damaged(cause any) error { return fmt.Errorf("damaged or unsupported Arrow file: %v", cause) }
