package parquet

import (
	"errors"
	"io"
	"slices"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/arrowipc"
)

// foreignSchemaKeys hold other systems' copies of the schema, which would hide added columns.
// Those systems fall back on Parquet's own.
var foreignSchemaKeys = []string{
	"org.apache.spark.sql.parquet.row.metadata", "parquet.avro.schema", "avro.schema", "iceberg.schema",
}

// Extend implements [codec.Extender]. It copies the file up to its footer, appends a chunk
// for each added column and row group, and writes a footer that lists old and new.
func (t *Table) Extend(w io.Writer, added []codec.Column) (codec.Writer, error) {
	out := newSink(w)
	out.copy(t, 0, t.dataEnd)
	return newWriter(out, added, t.GroupRows(), func(groups []node) node { return t.extendFooter(added, groups) }), out.err
}

// NewPart starts a file of added columns alone, with the row groups of t, for [Table.Join].
func (t *Table) NewPart(w io.Writer, added []codec.Column) codec.Writer {
	out := newSink(w)
	out.write([]byte(magic))
	return newWriter(out, added, t.GroupRows(), func(groups []node) node { return newFooter(added, nil, groups) })
}

// Join writes t extended by parts that together have its row groups, in order. It decodes nothing.
func (t *Table) Join(w io.Writer, added []codec.Column, parts []*Table) error {
	var rows []int64
	for _, part := range parts {
		if rows = append(rows, part.GroupRows()...); len(part.columns) != len(added) {
			return errParts
		}
	}
	if !slices.Equal(rows, t.GroupRows()) {
		return errParts
	}
	out := newSink(w)
	out.copy(t, 0, t.dataEnd)
	return out.finish(t.extendFooter(added, copyGroups(out, parts)))
}

var errParts = errors.New("the parts of a shared file don't fit together; was the input changed?")

// Concat writes one file with the row groups of several that [NewWriter] wrote with the same columns.
func Concat(w io.Writer, parts []*Table) error {
	if len(parts) == 0 || slices.ContainsFunc(parts, func(p *Table) bool { return !slices.Equal(p.columns, parts[0].columns) }) {
		return errParts
	}
	out := newSink(w)
	out.write([]byte(magic))
	return out.finish(withGroups(parts[0].footer, copyGroups(out, parts)))
}

// copyGroups copies the pages of files written here, and returns their row groups as they now lie.
func copyGroups(out *sink, parts []*Table) (groups []node) {
	for _, part := range parts {
		shift := out.offset - int64(len(magic))
		out.copy(part, int64(len(magic)), part.dataEnd)
		for _, group := range part.groups {
			var chunks []node
			for _, chunk := range group.list(groupColumns) {
				meta := *chunk.get(chunkMeta)
				for _, id := range []int16{metaData, metaDictionary} {
					if meta.has(id) {
						meta = meta.with(i64(id, meta.int(id)+shift))
					}
				}
				chunks = append(chunks, chunk.with(meta))
			}
			groups = append(groups, group.with(list(groupColumns, kindStruct, chunks...)))
		}
	}
	return groups
}

// extendFooter returns t's footer with more columns, whose chunks are in addedGroups.
func (t *Table) extendFooter(added []codec.Column, addedGroups []node) node {
	groups := make([]node, len(t.groups))
	for i, group := range t.groups {
		chunks := make([]node, 0, len(group.list(groupColumns))+len(added))
		for _, chunk := range group.list(groupColumns) {
			// Some readers refuse a file in which only some chunks have page indexes.
			chunks = append(chunks, chunk.without(chunkOffsetIndex, chunkOffsetIndexLength, chunkColumnIndex, chunkColumnIndexLength))
		}
		more := &addedGroups[i]
		groups[i] = group.without(groupOrdinal, groupStoredSize).with(
			list(groupColumns, kindStruct, append(chunks, more.list(groupColumns)...)...),
			i64(groupSize, group.int(groupSize)+more.int(groupSize)))
	}
	source := record(0, *t.footer.get(fileSchema), *t.footer.get(fileMetadata), *t.footer.get(fileColumnOrders))
	return withGroups(t.footer, groups, headingFor(added, source, func() []node { return t.extendHeading(added) })...)
}

func (t *Table) extendHeading(added []codec.Column) []node {
	elements := slices.Clone(t.footer.list(fileSchema))
	elements[0] = elements[0].with(i32(elementChildren, len(t.columns)+len(added)))
	for _, c := range added {
		elements = appendElements(elements, c)
	}
	fields := []node{list(fileSchema, kindStruct, elements...), list(fileMetadata, kindStruct, t.extendMetadata(added)...)}
	if orders := t.footer.list(fileColumnOrders); len(orders) > 0 {
		fields = append(fields, list(fileColumnOrders, kindStruct, slices.Concat(orders, slices.Repeat(typeOrder, len(added)))...))
	}
	return fields
}

func (t *Table) extendMetadata(added []codec.Column) (pairs []node) {
	var schema string
	kept := map[string]string{}
	for _, p := range t.footer.list(fileMetadata) {
		switch key := p.text(pairKey); {
		case key == arrowSchemaKey:
			schema = arrowipc.ExtendSchema(p.text(pairValue), added)
		case !slices.Contains(foreignSchemaKeys, key):
			pairs, kept[key] = append(pairs, p), p.text(pairValue)
		}
	}
	// Without an Arrow schema, the added dictionaries would read as plain strings.
	if schema == "" {
		schema = arrowipc.ExtendFields(arrowFields(t.footer.list(fileSchema)), kept, added)
	}
	if schema != "" {
		pairs = append(pairs, pair(arrowSchemaKey, schema))
	}
	return pairs
}
