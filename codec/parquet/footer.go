package parquet

import (
	"bytes"
	"maps"
	"slices"
	"sync"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/arrowipc"
)

// arrowSchemaKey holds the Arrow types that Parquet's own cannot express.
const arrowSchemaKey = "ARROW:schema"

// typeOrder says that a column's statistics follow the natural order of its type.
var typeOrder = []node{record(0, record(1))}

// A heading is the fields of a footer that describe its columns.
type heading struct {
	columns []codec.Column
	source  []byte // whatever else they were made from
	fields  []node
}

// headings keeps the last few, since a batch writes thousands of files with the same columns.
var headings struct {
	sync.Mutex
	recent []heading
	source []byte // of the last that was asked for
}

// headingFor returns the fields that build makes from some columns and a struct.
func headingFor(columns []codec.Column, from node, build func() []node) []node {
	const kept = 8
	headings.Lock()
	defer headings.Unlock()
	source := from.appendTo(headings.source[:0])
	headings.source = source
	i := slices.IndexFunc(headings.recent, func(h heading) bool { return bytes.Equal(h.source, source) && slices.Equal(h.columns, columns) })
	var h heading
	if i >= 0 {
		h = headings.recent[i]
		headings.recent = slices.Delete(headings.recent, i, i+1)
	} else {
		h = heading{slices.Clone(columns), slices.Clone(source), build()}
		for j, f := range h.fields {
			h.fields[j] = f.frozen()
		}
	}
	headings.recent = slices.Insert(headings.recent[:min(len(headings.recent), kept-1)], 0, h)
	return h.fields
}

// newFooter returns the footer of a new file.
func newFooter(columns []codec.Column, metadata map[string]string, groups []node) node {
	var pairs []node
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		pairs = append(pairs, pair(key, metadata[key]))
	}
	fields := headingFor(columns, record(0, list(fileMetadata, kindStruct, pairs...)), func() []node {
		elements := []node{record(0, text(elementName, "schema"), i32(elementChildren, len(columns)))}
		for _, c := range columns {
			elements = appendElements(elements, c)
		}
		return []node{
			list(fileSchema, kindStruct, elements...),
			list(fileMetadata, kindStruct, append(pairs, pair(arrowSchemaKey, arrowipc.EncodeSchema(columns, metadata)))...),
			list(fileColumnOrders, kindStruct, slices.Repeat(typeOrder, len(columns))...),
		}
	})
	return withGroups(blankFooter, groups, fields...)
}

// Java readers trust the statistics only of a writer whose name has this form.
var blankFooter = record(0, i32(fileVersion, 2), text(fileCreatedBy, "mixseg version 1.0.0 (build parquet)"))

func pair(key, value string) node { return record(0, text(pairKey, key), text(pairValue, value)) }

// withGroups sets the row groups of a footer, and some more fields.
func withGroups(footer node, groups []node, more ...node) node {
	var rows int64
	for i := range groups {
		rows += groups[i].int(groupRows)
	}
	return footer.with(append(append(make([]node, 0, 5), i64(fileRows, rows), list(fileGroups, kindStruct, groups...)), more...)...)
}
