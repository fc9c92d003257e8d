package parquet

import (
	"errors"
	"slices"
	"time"

	"github.com/mixseg/mixseg/codec"
)

// A leaf says how one top-level column is stored.
type leaf struct {
	codec.Column
	chunk    int // its index among a row group's chunks
	physical int
	width    int // bytes in a plain value; 0 if that varies

	// The definition levels of a value, and of a list's element, null or not.
	// One less than elementLevel is an empty list, and lower still a null one.
	valueLevel, elementLevel int32

	decimal, unsigned, half, uuid bool
	scale                         int
}

var errSchema = errors.New("its schema is not a tree")

// parseSchema appends the top-level columns of a flattened schema to leaves. It also returns the number of chunks
// in a row group.
func parseSchema(leaves []leaf, elements []node) (_ []leaf, chunks int, err error) {
	if len(elements) == 0 {
		return nil, 0, errSchema
	}
	rest := elements[1:]
	for range elements[0].int(elementChildren) {
		size, first := 0, chunks
		for open := int64(1); open > 0; size++ {
			if size == len(rest) {
				return nil, 0, errSchema
			}
			children := rest[size].int(elementChildren)
			if children < 0 || children > int64(len(rest)) {
				return nil, 0, errSchema
			}
			if open += children - 1; children == 0 && rest[size].has(elementType) {
				chunks++
			}
		}
		l := leaf{Column: codec.Column{Name: rest[0].text(elementName)}, chunk: first}
		if chunks == first+1 {
			l.describe(rest[:size])
		}
		leaves, rest = append(leaves, l), rest[size:]
	}
	if len(rest) > 0 {
		return nil, 0, errSchema
	}
	return leaves, chunks, nil
}

// describe fills in a column from the elements on the way to its only value, unless it is
// neither flat nor a flat list.
func (l *leaf) describe(path []node) {
	lists := 0
	for i := range path {
		repetition := path[i].int(elementRepetition)
		if repetition != required {
			l.valueLevel++
		}
		if repetition == repeated {
			lists, l.elementLevel = lists+1, l.valueLevel
		}
	}
	if len(path) == 1 || isList(&path[0]) && lists == 1 && len(path) <= 3 {
		l.List = lists == 1
		l.describeValue(&path[len(path)-1])
	}
}

func isList(e *node) bool {
	return convertedType(e) == convertedList || e.field(elementLogical).has(logicalList)
}

// convertedType returns -1 for an element that has none.
func convertedType(e *node) int64 {
	if e.has(elementConverted) {
		return e.int(elementConverted)
	}
	return -1
}

func (l *leaf) describeValue(e *node) {
	logical, converted := e.field(elementLogical), convertedType(e)
	l.physical = int(e.int(elementType))
	l.unsigned = converted == convertedUint32 || converted == convertedUint64 ||
		logical.field(logicalInteger).get(2).kind == kindFalse
	switch l.physical {
	case typeBoolean:
		l.Type = codec.Bool
	case typeInt32:
		l.Type, l.width = codec.Int32, 4
		if l.unsigned {
			l.Type = codec.Int64
		} else if converted == convertedDate || logical.has(logicalDate) {
			l.Type = codec.Date
		}
	case typeInt64:
		l.Type, l.width = codec.Int64, 8
		if l.unsigned {
			l.Type = codec.Uint64
		}
		l.describeTimestamp(logical.field(logicalTimestamp), converted)
	case typeInt96:
		l.Type, l.width, l.Unit = codec.Timestamp, 12, time.Nanosecond
	case typeFloat:
		l.Type, l.width = codec.Float32, 4
	case typeDouble:
		l.Type, l.width = codec.Float64, 8
	case typeBytes:
		l.Type = codec.Text
	case typeFixedBytes:
		width := e.int(elementWidth)
		if width <= 0 || width > maxPageSize {
			return
		}
		l.Type, l.width = codec.Text, int(width)
		l.uuid = logical.has(logicalUUID) && width == 16
		if l.half = logical.has(logicalFloat16) && width == 2; l.half {
			l.Type = codec.Float32
		}
	}
	if (converted == convertedDecimal || logical.has(logicalDecimal)) &&
		(l.Type == codec.Int32 || l.Type == codec.Int64 || l.Type == codec.Text) {
		l.decimal = true
		l.scale = int(max(e.int(elementScale), logical.field(logicalDecimal).int(1)))
		if l.Type = codec.Float64; l.scale == 0 {
			l.Type = codec.Int64
		}
	}
}

// timeUnits lists the members of TimeUnit, from the first.
var timeUnits = []time.Duration{time.Millisecond, time.Microsecond, time.Nanosecond}

func (l *leaf) describeTimestamp(timestamp *node, converted int64) {
	for i, unit := range timeUnits {
		if timestamp.field(2).has(int16(i + 1)) {
			l.Type, l.Unit, l.UTC = codec.Timestamp, unit, timestamp.get(1).kind == kindTrue
		}
	}
	if timestamp == nil && (converted == convertedMillis || converted == convertedMicros) {
		l.Type, l.Unit, l.UTC = codec.Timestamp, timeUnits[converted-convertedMillis], true
	}
}

// physicalType returns the type that a column is written as.
func physicalType(t codec.Type) int {
	switch t {
	case codec.Bool:
		return typeBoolean
	case codec.Int32, codec.Date:
		return typeInt32
	case codec.Float32:
		return typeFloat
	case codec.Float64:
		return typeDouble
	case codec.Text:
		return typeBytes
	}
	return typeInt64
}

// appendElements appends the schema elements of a column to be written. All are nullable.
func appendElements(elements []node, c codec.Column) []node {
	name := c.Name
	if c.List {
		elements = append(elements,
			record(0, i32(elementRepetition, optional), text(elementName, name), i32(elementChildren, 1),
				i32(elementConverted, convertedList), record(elementLogical, record(logicalList))),
			record(0, i32(elementRepetition, repeated), text(elementName, "list"), i32(elementChildren, 1)))
		name = "element"
	}
	fields := []node{i32(elementType, physicalType(c.Type)), i32(elementRepetition, optional), text(elementName, name)}
	switch c.Type {
	case codec.Text:
		fields = append(fields, i32(elementConverted, convertedString), record(elementLogical, record(logicalString)))
	case codec.Date:
		fields = append(fields, i32(elementConverted, convertedDate), record(elementLogical, record(logicalDate)))
	case codec.Timestamp:
		unit := record(int16(slices.Index(timeUnits, c.Unit) + 1))
		fields = append(fields, record(elementLogical, record(logicalTimestamp, boolean(1, c.UTC), record(2, unit))))
	}
	return append(elements, record(0, fields...))
}
