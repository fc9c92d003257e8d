package parquet

import (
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

// A heading is the footer of a file without rows.
type heading struct {
	columns  []codec.Column
	metadata map[string]string
	footer   node
}

// headings keeps the last few, since a batch writes thousands of files with the same columns.
var headings struct {
	sync.Mutex
	recent []heading
}

// emptyFooter returns the footer of a new file, before any row group.
func emptyFooter(columns []codec.Column, metadata map[string]string) node {
	const kept = 4
	headings.Lock()
	defer headings.Unlock()
	for _, h := range headings.recent {
		if slices.Equal(h.columns, columns) && maps.Equal(h.metadata, metadata) {
			return h.footer
		}
	}
	elements := []node{record(0, text(elementName, "schema"), i32(elementChildren, len(columns)))}
	for _, c := range columns {
		elements = appendElements(elements, c)
	}
	var pairs []node
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		pairs = append(pairs, pair(key, metadata[key]))
	}
	footer := record(0,
		i32(fileVersion, 2),
		list(fileSchema, kindStruct, elements...),
		list(fileMetadata, kindStruct, append(pairs, pair(arrowSchemaKey, arrowipc.EncodeSchema(columns, metadata)))...),
		// Java readers trust the statistics only of a writer whose name has this form.
		text(fileCreatedBy, "mixseg version 1.0.0 (build parquet)"),
		list(fileColumnOrders, kindStruct, slices.Repeat(typeOrder, len(columns))...),
	)
	older := headings.recent[:min(len(headings.recent), kept-1)]
	headings.recent = append([]heading{{slices.Clone(columns), maps.Clone(metadata), footer}}, older...)
	return footer
}

func pair(key, value string) node { return record(0, text(pairKey, key), text(pairValue, value)) }

func withGroups(footer node, groups []node) node {
	var rows int64
	for i := range groups {
		rows += groups[i].int(groupRows)
	}
	return footer.with(i64(fileRows, rows), list(fileGroups, kindStruct, groups...))
}
