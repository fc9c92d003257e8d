package parquet

import (
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
)

// maxNesting is the deepest column that is given an Arrow type.
const maxNesting = 32

// An arrowTyper takes the elements of a schema in turn, and gives each column the type that Arrow
// readers infer for it. Some believe a stored Arrow schema over Parquet's own, so it must not guess.
type arrowTyper struct {
	rest []node
	// unsure says that readers differ on some column, or that Arrow has no plain type for it.
	unsure bool
}

// arrowFields returns the columns of a schema that parseSchema accepts, or nil if it is unsure of any.
func arrowFields(elements []node) []arrow.Field {
	t := arrowTyper{rest: elements[1:]}
	if fields := t.children(&elements[0], 0); !t.unsure {
		return fields
	}
	return nil
}

func (t *arrowTyper) next() (e *node) {
	e, t.rest = &t.rest[0], t.rest[1:]
	return e
}

func (t *arrowTyper) children(parent *node, depth int) (fields []arrow.Field) {
	for i := int64(0); i < parent.int(elementChildren) && !t.unsure; i++ {
		e := t.next()
		field := arrow.Field{Name: e.text(elementName), Nullable: e.int(elementRepetition) == optional}
		if e.int(elementChildren) == 0 {
			field.Type = valueType(e)
		} else if depth < maxNesting {
			field.Type = t.groupType(e, depth+1)
		}
		t.unsure = t.unsure || field.Type == nil || e.int(elementRepetition) == repeated
		fields = append(fields, field)
	}
	return fields
}

// groupType knows structs, and lists of the standard three levels.
func (t *arrowTyper) groupType(e *node, depth int) arrow.DataType {
	if !e.has(elementConverted) && !e.has(elementLogical) {
		if fields := t.children(e, depth); !t.unsure {
			return arrow.StructOf(fields...)
		}
	} else if isList(e) && e.int(elementChildren) == 1 {
		middle := t.next()
		if name := middle.text(elementName); middle.int(elementChildren) != 1 || name == "array" || strings.HasSuffix(name, "_tuple") {
			return nil
		}
		if fields := t.children(middle, depth); !t.unsure {
			return arrow.ListOfField(fields[0])
		}
	}
	return nil
}

func valueType(e *node) arrow.DataType {
	var l leaf
	l.describeValue(e)
	logical, converted := e.field(elementLogical), convertedType(e)
	precision := e.int(elementPrecision)
	integers := []arrow.DataType{ // in the order of their converted types
		&arrow.Uint8Type{}, &arrow.Uint16Type{}, &arrow.Uint32Type{}, &arrow.Uint64Type{},
		&arrow.Int8Type{}, &arrow.Int16Type{}, &arrow.Int32Type{}, &arrow.Int64Type{},
	}
	switch {
	case l.decimal && precision > 0 && precision <= 38:
		return &arrow.Decimal128Type{Precision: int32(precision), Scale: int32(l.scale)}
	case converted >= convertedUint8 && converted <= convertedInt64:
		return integers[converted-convertedUint8]
	case converted == convertedString || logical.has(logicalString):
		return &arrow.StringType{}
	case converted == convertedDate || logical.has(logicalDate):
		return &arrow.Date32Type{}
	case logical.field(logicalTime).field(2).has(2): // in µs
		return &arrow.Time64Type{Unit: arrow.Microsecond}
	case logical.has(logicalTimestamp):
		timestamp := &arrow.TimestampType{Unit: arrow.Millisecond + arrow.TimeUnit(slices.Index(timeUnits, l.Unit))}
		if l.UTC {
			timestamp.TimeZone = "UTC"
		}
		return timestamp
	case logical != nil || converted >= 0 || !e.has(elementType) || l.physical < 0 || l.physical > typeBytes:
		return nil
	}
	return []arrow.DataType{
		typeBoolean: &arrow.BooleanType{}, typeInt32: &arrow.Int32Type{}, typeInt64: &arrow.Int64Type{},
		typeInt96: &arrow.TimestampType{Unit: arrow.Nanosecond}, typeFloat: &arrow.Float32Type{},
		typeDouble: &arrow.Float64Type{}, typeBytes: &arrow.BinaryType{},
	}[l.physical]
}
