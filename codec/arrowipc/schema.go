package arrowipc

import (
	"bytes"
	"encoding/base64"
	"maps"
	"slices"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/mixseg/mixseg/codec"
)

// Members of Arrow's Type union.
const (
	typeNull, typeInt, typeFloat, typeBinary, typeString, typeBool          = 1, 2, 3, 4, 5, 6
	typeDate, typeTimestamp, typeList, typeStruct, typeUnion, typeFixedList = 8, 10, 12, 13, 14, 16
	typeLargeBinary, typeLargeString, typeRunEnds                           = 19, 20, 22
	typeBinaryView, typeStringView, typeListView, typeLargeListView         = 23, 24, 25, 26
)

// A schema is an existing one, if base is set, followed by more columns and metadata.
type schema struct {
	base     flat
	added    []codec.Column
	metadata map[string]string
}

// EncodeSchema returns the value of a Parquet file's ARROW:schema key.
func EncodeSchema(columns []codec.Column, metadata map[string]string) string {
	return schema{added: columns, metadata: metadata}.encode()
}

// ExtendSchema adds columns to the value of an ARROW:schema key. It returns "" if that is damaged.
func ExtendSchema(encoded string, added []codec.Column) string {
	defer guard(new(error))
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return ""
	}
	start, size := parsePrefix(data)
	base := root(data[start : start+size]).table(messageHeader)
	checkSchema(base)
	return schema{base: base, added: added}.encode()
}

// ExtendFields is like ExtendSchema for a file that has no such key. It returns "" if there are no fields.
func ExtendFields(fields []arrow.Field, metadata map[string]string, added []codec.Column) string {
	defer guard(new(error))
	var stream bytes.Buffer
	pairs := arrow.MetadataFrom(metadata)
	if len(fields) == 0 || ipc.NewWriter(&stream, ipc.WithSchema(arrow.NewSchema(fields, &pairs))).Close() != nil {
		return ""
	}
	return ExtendSchema(base64.StdEncoding.EncodeToString(stream.Bytes()), added)
}

func (s schema) encode() string {
	// pyarrow cannot read lists of dictionaries from more than one row group.
	s.added = slices.Clone(s.added)
	for i, c := range s.added {
		s.added[i].Categorical = c.Categorical && !c.List
	}
	return base64.StdEncoding.EncodeToString(frame(s.message()))
}

func (s schema) message() []byte {
	b := flatbuffers.NewBuilder(2048 + len(s.base.Bytes))
	return finishMessage(b, version5, kindSchema, s.build(b), 0, 0)
}

// firstDictionary returns the dictionary id of the first added column, past those in use.
func (s schema) firstDictionary() int64 {
	return slices.Max(append(dictionaryIDs(s.base.tables(schemaFields)...), -1)) + 1
}

func dictionaryIDs(fields ...flat) (ids []int64) {
	for _, field := range fields {
		if field.target(fieldDictionary) != 0 {
			ids = append(ids, field.table(fieldDictionary).int(dictionaryID))
		}
		ids = append(ids, dictionaryIDs(field.tables(fieldChildren)...)...)
	}
	return ids
}

// checkSchema panics on cycles, and on lengths that a schema's bytes cannot hold, for which
// Arrow's reader would allocate without limit.
func checkSchema(schema flat) {
	const maxDepth = 64
	budget := len(schema.Bytes)
	var walk func(parent flat, children, metadata, depth int)
	walk = func(parent flat, children, metadata, depth int) {
		if budget -= 1 + len(parent.vector(metadata, 4))/4; budget < 0 || depth > maxDepth {
			panic("its schema is not a tree")
		}
		for _, field := range parent.tables(children) {
			walk(field, fieldChildren, fieldMetadata, depth+1)
		}
	}
	walk(schema, schemaFields, schemaMetadata, 0)
}

func (s schema) build(b *flatbuffers.Builder) offset {
	var fields, pairs []offset
	var features offset
	if s.base.Bytes != nil {
		moved := embed(b, s.base)
		for _, field := range s.base.tables(schemaFields) {
			fields = append(fields, moved(field.Pos))
		}
		for _, pair := range s.base.tables(schemaMetadata) {
			pairs = append(pairs, moved(pair.Pos))
		}
		features = moved(s.base.target(schemaFeatures))
	}
	first := s.firstDictionary()
	for i, c := range s.added {
		fields = append(fields, buildField(b, c, first+int64(i)))
	}
	for _, key := range slices.Sorted(maps.Keys(s.metadata)) {
		k, v := b.CreateString(key), b.CreateString(s.metadata[key])
		b.StartObject(2)
		b.PrependUOffsetTSlot(0, k, 0)
		b.PrependUOffsetTSlot(1, v, 0)
		pairs = append(pairs, b.EndObject())
	}
	fieldVector, pairVector := tableVector(b, fields), offset(0)
	if len(pairs) > 0 {
		pairVector = tableVector(b, pairs)
	}
	b.StartObject(4)
	b.PrependUOffsetTSlot(schemaFields, fieldVector, 0)
	b.PrependUOffsetTSlot(schemaMetadata, pairVector, 0)
	b.PrependUOffsetTSlot(schemaFeatures, features, 0)
	return b.EndObject()
}

func buildField(b *flatbuffers.Builder, c codec.Column, id int64) offset {
	var children []offset
	var dictionary offset
	if c.List {
		element := c
		element.Name, element.List = "element", false
		children = []offset{buildField(b, element, id)}
	} else if c.Categorical {
		_, index := buildType(b, codec.Column{Type: codec.Int32})
		b.StartObject(2)
		b.PrependInt64Slot(dictionaryID, id, 0)
		b.PrependUOffsetTSlot(1, index, 0)
		dictionary = b.EndObject()
	}
	kind, detail := buildType(b, c)
	name, childVector := b.CreateString(c.Name), tableVector(b, children)
	b.StartObject(6)
	b.PrependUOffsetTSlot(fieldName, name, 0)
	b.PrependBoolSlot(fieldNullable, true, false)
	b.PrependByteSlot(fieldKind, kind, 0)
	b.PrependUOffsetTSlot(fieldType, detail, 0)
	b.PrependUOffsetTSlot(fieldDictionary, dictionary, 0)
	b.PrependUOffsetTSlot(fieldChildren, childVector, 0)
	return b.EndObject()
}

// buildType builds a type's table, whose first slot is its size, precision or unit.
func buildType(b *flatbuffers.Builder, c codec.Column) (kind byte, detail offset) {
	var zone offset
	if c.UTC && !c.List {
		zone = b.CreateString("UTC")
	}
	b.StartObject(2)
	switch t := c.Type; {
	case c.List:
		kind = typeList
	case t == codec.Text:
		kind = typeString
	case t == codec.Bool:
		kind = typeBool
	case t.IsFloat():
		kind = typeFloat
		b.PrependInt16Slot(0, int16(valueSize(t)/4), 0)
	case t == codec.Date:
		kind = typeDate
		b.PrependInt16Slot(0, 0, 1)
	case t == codec.Timestamp:
		kind = typeTimestamp
		b.PrependInt16Slot(0, int16(slices.Index(timeUnits, c.Unit)), 0)
		b.PrependUOffsetTSlot(1, zone, 0)
	default:
		kind = typeInt
		b.PrependInt32Slot(0, int32(8*valueSize(t)), 0)
		b.PrependBoolSlot(1, t != codec.Uint64, false)
	}
	return kind, b.EndObject()
}

var timeUnits = []time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}

// valueSize returns the bytes in a value of a numeric type.
func valueSize(t codec.Type) int {
	if t == codec.Float32 || t == codec.Int32 || t == codec.Date {
		return 4
	}
	return 8
}
