package parquet

import (
	"errors"
	"sync"

	"github.com/mixseg/mixseg/codec"
)

var errCount = errors.New("its values don't add up to its rows")

// A columnReader turns one column's levels and values into vectors.
type columnReader struct {
	leaf   *leaf
	vector codec.Vector
	pages  pageReader
	values valueReader

	chunkLeft                int64 // levels in pages not yet started
	pageLeft                 int   // levels of this page not yet decoded
	repetitions, definitions hybrid
	levels                   [2][]int32 // decoded: repetitions and definitions
	used                     int        // of those, in a list column
}

var columnReaders = sync.Pool{New: func() any { return new(columnReader) }}

func newColumnReader(l *leaf, shared *[]byte) *columnReader {
	r := columnReaders.Get().(*columnReader)
	r.leaf, r.values.leaf, r.pages.shared = l, l, shared
	return r
}

func (r *columnReader) release() {
	r.pages.r, r.pages.readErr, r.pages.shared = nil, nil, nil
	columnReaders.Put(r)
}

func (r *columnReader) start(t *Table, chunk *node) error {
	if chunk.text(chunkPath) != "" {
		return unsupported("columns kept in other files")
	}
	meta := chunk.field(chunkMeta)
	if meta == nil || meta.int(metaType) != int64(r.leaf.physical) {
		return errors.New("its type is not the schema's")
	}
	r.chunkLeft, r.pageLeft, r.used, r.levels[0] = meta.int(metaValues), 0, 0, r.levels[0][:0]
	r.values.startChunk()
	return r.pages.start(t, meta)
}

// nextPage moves to a data page with levels left, if the current one has none.
func (r *columnReader) nextPage() error {
	for r.pageLeft == 0 {
		if r.chunkLeft <= 0 {
			return errCount
		}
		p, err := r.pages.next(r.leaf)
		switch {
		case err != nil:
		case p.dictionary:
			err = r.values.readDictionary(p)
		case p.count > 0:
			r.pageLeft, r.chunkLeft = p.count, r.chunkLeft-int64(p.count)
			r.repetitions, r.definitions = newLevels(p.repetitions, 1), newLevels(p.definitions, r.leaf.valueLevel)
			err = r.values.startPage(p)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// read fills the vector with the next rows. If they are the chunk's last, nothing may follow them.
func (r *columnReader) read(rows int, last bool) (err error) {
	v := &r.vector
	v.Reset()
	v.Dictionary = r.values.dictionary.Dictionary
	if r.leaf.List {
		err = r.readLists(rows)
	} else {
		err = r.readFlat(rows)
	}
	if err == nil && last && (r.chunkLeft != 0 || r.pageLeft != 0 || r.used < len(r.levels[0])) {
		return errCount
	}
	if len(v.Null) > 0 {
		v.Null = codec.Repeat(v.Null, false, v.Len()-len(v.Null))
	}
	return err
}

func (r *columnReader) readFlat(rows int) (err error) {
	for rows > 0 && err == nil {
		if err := r.nextPage(); err != nil {
			return err
		}
		n := min(rows, r.pageLeft)
		rows, r.pageLeft = rows-n, r.pageLeft-n
		if r.leaf.valueLevel == 0 || r.definitions.skipRun(r.leaf.valueLevel, n) {
			err = r.values.read(&r.vector, n)
		} else if r.levels[1], err = r.definitions.read(r.levels[1][:0], n); err == nil {
			err = r.readNullable(r.levels[1])
		}
	}
	return err
}

// readNullable appends a value, or a null, for each definition level.
func (r *columnReader) readNullable(definitions []int32) error {
	v, present := &r.vector, 0
	for _, d := range definitions {
		if d == r.leaf.valueLevel {
			present++
		}
	}
	first := v.Len()
	if err := r.values.read(v, present); err != nil || present == len(definitions) {
		return err
	}
	var null []bool
	v.Null, null = codec.Extend(codec.Repeat(v.Null, false, first-len(v.Null)), len(definitions))
	for i, d := range definitions {
		null[i] = d != r.leaf.valueLevel
	}
	switch {
	case r.leaf.Type.IsFloat():
		v.Floats = spread(v.Floats, first, null)
	case r.leaf.Type.IsInt():
		v.Ints = spread(v.Ints, first, null)
	default:
		v.Codes = spread(v.Codes, first, null)
	}
	return nil
}

// spread moves the values from s[first] on apart, leaving a zero for each null.
func spread[T any](s []T, first int, null []bool) []T {
	from := len(s)
	s, _ = codec.Extend(s, first+len(null)-len(s))
	for i := len(null) - 1; i >= 0; i-- {
		var value T
		if !null[i] {
			from--
			value = s[from]
		}
		s[first+i] = value
	}
	return s
}

// readLists reads up to the start of the row after the last. A row may span pages.
func (r *columnReader) readLists(rows int) error {
	v, l := &r.vector, r.leaf
	for r.used < len(r.levels[0]) || r.pageLeft > 0 || r.chunkLeft > 0 {
		if err := r.decodeLevels(); err != nil {
			return err
		}
		repetitions, definitions := r.levels[0], r.levels[1]
		elements := definitions[r.used:r.used] // overwrites the levels that have been looked at
		for base := v.Len(); r.used < len(repetitions); r.used++ {
			d := definitions[r.used]
			if repetitions[r.used] == 0 {
				if len(v.Ends) == rows {
					return r.readNullable(elements)
				}
				v.Ends, v.NullLists = append(v.Ends, 0), append(v.NullLists, d < l.elementLevel-1)
			} else if len(v.Ends) == 0 {
				return errCount
			}
			if d >= l.elementLevel {
				elements = append(elements, d)
			}
			v.Ends[len(v.Ends)-1] = base + len(elements)
		}
		if err := r.readNullable(elements); err != nil {
			return err
		}
	}
	if len(v.Ends) < rows {
		return errCount
	}
	return nil
}

// decodeLevels decodes more levels of a list column, if all decoded ones are used.
func (r *columnReader) decodeLevels() (err error) {
	if r.used < len(r.levels[0]) {
		return nil
	}
	if err := r.nextPage(); err != nil {
		return err
	}
	n := min(r.pageLeft, codec.BatchRows)
	r.pageLeft, r.used = r.pageLeft-n, 0
	if r.levels[0], err = r.repetitions.read(r.levels[0][:0], n); err == nil {
		r.levels[1], err = r.definitions.read(r.levels[1][:0], n)
	}
	return err
}
