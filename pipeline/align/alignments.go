package align

import (
	"math"
	"slices"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/schemas"
	"github.com/mixseg/mixseg/segment"
)

func alignmentColumns(o schemas.RunOptions, states []string) (columns []codec.Column) {
	add := func(name string, t codec.Type) {
		columns = append(columns, codec.Column{Name: o.Prefix + name, Type: t, Categorical: t == codec.Text})
	}
	add(schemas.StateColumn, codec.Text)
	add(schemas.ConfidenceColumn, codec.Float32)
	for _, alpha := range o.KeepAlphas {
		add(schemas.AlphaColumn(math.Abs(alpha)), codec.Text) // -0 is 0
	}
	for _, state := range states {
		if o.Posteriors {
			add(schemas.PosteriorColumn(state), codec.Float32)
		}
	}
	for n := range o.Samples {
		add(schemas.SampleColumn(n+1), codec.Text)
	}
	return columns
}

// alignmentRows holds some rows of the added columns.
type alignmentRows struct {
	count int
	lists bool
	// paths and floats have the columns of each type, in the table's order.
	paths  [][]uint8
	floats [][]float32
	ends   []int  // of each row's values, for lists
	failed []bool // for each row, up to the last that is true

	view codec.Batch
}

func (r *alignmentRows) start(a *Aligner, lists bool) {
	if r.lists = lists; r.paths == nil {
		paths := 1 + len(a.options.KeepAlphas) + a.options.Samples
		r.paths, r.floats = make([][]uint8, paths), make([][]float32, len(a.added)-paths)
	}
	r.reset()
}

func (r *alignmentRows) reset() {
	r.count, r.ends, r.failed = 0, r.ends[:0], r.failed[:0]
	for i := range r.paths {
		r.paths[i] = r.paths[i][:0]
	}
	for i := range r.floats {
		r.floats[i] = r.floats[i][:0]
	}
}

// reserve makes room for n more values.
func (r *alignmentRows) reserve(n int) {
	for i := range r.paths {
		r.paths[i] = slices.Grow(r.paths[i], n)
	}
	for i := range r.floats {
		r.floats[i] = slices.Grow(r.floats[i], n)
	}
}

func (r *alignmentRows) addChunk(c *segment.Chunk) {
	r.paths[0], r.floats[0] = append(r.paths[0], c.State...), append(r.floats[0], c.Confidence...)
	appendEach(r.paths[1:], c.Kept)
	appendEach(r.paths[1+len(c.Kept):], c.Samples)
	appendEach(r.floats[1:], c.Posteriors)
	if !r.lists {
		r.count += len(c.State)
	}
}

func appendEach[T any](columns, values [][]T) {
	for i, v := range values {
		columns[i] = append(columns[i], v...)
	}
}

// endSequence follows a sequence's chunks. With ranks, it puts their values in the input's order.
func (r *alignmentRows) endSequence(ranks []int32) {
	if ranks != nil {
		unsort(r.paths, ranks)
		unsort(r.floats, ranks)
	}
	if r.lists {
		r.count, r.ends = r.count+1, append(r.ends, len(r.paths[0]))
	}
}

func unsort[T any](columns [][]T, ranks []int32) {
	var sorted []T
	for _, column := range columns {
		start := len(column) - len(ranks)
		sorted = append(sorted[:0], column[start:]...)
		codec.Gather(column[:start], sorted, ranks)
	}
}

// addFailed appends n null rows.
func (r *alignmentRows) addFailed(n int) {
	r.failed = codec.Repeat(codec.Repeat(r.failed, false, r.count-len(r.failed)), true, n)
	if r.count += n; r.lists {
		r.ends = codec.Repeat(r.ends, len(r.paths[0]), n)
		return
	}
	for i := range r.paths {
		r.paths[i] = codec.Repeat(r.paths[i], 0, n)
	}
	for i := range r.floats {
		r.floats[i] = codec.Repeat(r.floats[i], 0, n)
	}
}

// addRows appends n rows of one sequence from other.
func (r *alignmentRows) addRows(other *alignmentRows, from, n int) {
	if from < len(other.failed) && other.failed[from] {
		r.addFailed(n)
		return
	}
	to := from + n
	if r.lists {
		from, to = (&codec.Vector{Ends: other.ends}).Span(from)
		r.ends = append(r.ends, len(r.paths[0])+to-from)
	}
	appendRange(r.paths, other.paths, from, to)
	appendRange(r.floats, other.floats, from, to)
	r.count += n
}

func appendRange[T any](columns, others [][]T, from, to int) {
	for i, other := range others {
		if to == from+1 {
			columns[i] = append(columns[i], other[from])
		} else {
			columns[i] = append(columns[i], other[from:to]...)
		}
	}
}

// batch returns a range of the rows, valid until they change.
func (r *alignmentRows) batch(a *Aligner, from, to int) *codec.Batch {
	if len(r.failed) > 0 {
		r.failed = codec.Repeat(r.failed, false, r.count-len(r.failed))
	}
	r.view = codec.Batch{Rows: to - from, Vectors: r.view.Vectors[:0]}
	paths, floats := r.paths, r.floats
	for _, c := range a.added {
		v := codec.Vector{Null: r.failed}
		if r.lists {
			v = codec.Vector{Ends: r.ends, NullLists: r.failed}
		}
		if c.Type == codec.Text {
			v.SmallCodes, v.Dictionary, paths = paths[0], a.states, paths[1:]
		} else {
			v.Singles, floats = floats[0], floats[1:]
		}
		r.view.Vectors = append(r.view.Vectors, v.Slice(from, to))
	}
	return &r.view
}
