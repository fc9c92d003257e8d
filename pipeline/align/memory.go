package align

import (
	"context"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/parquet"
	"github.com/mixseg/mixseg/segment"
)

const (
	// fixedMemory covers a job's writers and bundles, and columnMemory the pages of one input column.
	fixedMemory, columnMemory = 16 << 20, 2 << 20
	// guessedMemory bounds the observations held for a sequence whose length is only a guess, so that
	// a large file of short sequences is not refused. It takes the longest human chromosome.
	guessedMemory = 512 << 20
	// smallMemory fits any worker, so a guess below it is not worth improving.
	smallMemory = 64 << 20
	// mixedRowMemory is what a row takes, besides its values and results, when sequences are mixed up.
	mixedRowMemory = 32
)

// Memory estimates the bytes that a job takes for a table in a file of this size, from its
// footer alone. Cores that the job borrows bring their own.
func (a *Aligner) Memory(t codec.Table, size int64) int64 {
	// A file may hold a symbol in two bits, or a number in two bytes.
	spread := parquet.Spread{Likely: 4 * size / int64(len(a.request.Inputs))}
	if a.request.Inputs[0].Alphabet == nil {
		spread.Likely /= 8
	}
	if layout, err := a.request.Check(codec.Source{Table: t}); err == nil {
		if file, ok := t.(*parquet.Table); ok {
			spread = file.Spread(layout.ID, layout.Scanned[0])
		} else if !layout.Lists && a.request.Inputs[0].Alphabet == nil && t.Rows() >= 0 {
			spread.Likely = t.Rows()
		}
	}
	return a.memory(max(spread.Single, min(spread.Likely, guessedMemory/a.inputSize())), spread.Mixed, size)
}

// Measure is like Memory, but it reads the ids where they tell the sequences' lengths. A footer
// cannot tell a row group of short sequences from one with a long one, and most formats have none.
func (a *Aligner) Measure(ctx context.Context, source codec.Source, size int64) (int64, error) {
	guess := a.Memory(source.Table, size)
	if guess < smallMemory {
		return guess, nil
	}
	layout, err := a.request.Layout(source)
	if err != nil || layout.Lists || len(layout.ID) == 0 {
		return guess, err
	}
	longest, held, err := codec.Extent(ctx, source, layout)
	if held == longest {
		held = 0
	}
	return a.memory(longest, held, size), err
}

// memory estimates a job from its longest sequence, and the rows that are held because sequences are mixed up.
func (a *Aligner) memory(longest, mixedRows, size int64) int64 {
	mixed := mixedRows * (a.inputSize() + a.resultSize() + mixedRowMemory)
	return fixedMemory + min(4*size, columnMemory*int64(len(a.request.Inputs)+2)) + max(a.sequenceMemory(longest), mixed)
}

// sequenceMemory estimates the bytes for decoding n observations and holding their results.
func (a *Aligner) sequenceMemory(n int64) int64 {
	return n*a.inputSize() + min(n, a.longSequence())*a.resultSize() + a.mixture.Memory(int(min(n, segment.MaxLength)), a.decoding)
}

// inputSize returns the bytes that an observation takes.
func (a *Aligner) inputSize() int64 { return codec.ObservationBytes(a.request.Inputs) }

// resultSize returns the bytes that an observation's alignment columns take.
func (a *Aligner) resultSize() (size int64) {
	for _, c := range a.added {
		if size++; c.Type == codec.Float32 {
			size += 3
		}
	}
	return size
}

// longSequence is the length past which results are streamed to the tables rather than held.
func (a *Aligner) longSequence() int64 { return (8 << 20) / a.resultSize() }
