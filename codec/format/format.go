// Package format is the list of file formats: it opens and creates tables by file name.
package format

import (
	"fmt"
	"io"
	"strings"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/arrowipc"
	"github.com/mixseg/mixseg/codec/csv"
	"github.com/mixseg/mixseg/codec/edf"
	"github.com/mixseg/mixseg/codec/fasta"
	"github.com/mixseg/mixseg/codec/parquet"
)

// A Format is one kind of input file.
type Format struct {
	Name string
	// Extensions are the lower-case endings of its files' names.
	Extensions []string
	Open       func(r io.ReaderAt, size int64, options codec.OpenOptions) (codec.Table, error)
}

// The formats whose alignments are written in the same format. All others give Parquet.
var (
	Parquet = &Format{"Parquet", []string{".parquet", ".parq", ".pq"}, parquet.Open}
	Arrow   = &Format{"Arrow", []string{".arrow", ".arrows", ".feather", ".ipc"}, arrowipc.Open}
)

// The formats that planning treats apart.
var (
	CSV = &Format{"CSV", []string{".csv", ".tsv", ".csv.gz", ".tsv.gz"}, csv.Open}
	EDF = &Format{"EDF", []string{".edf", ".bdf"}, edf.OpenTable}
)

// All lists the formats that can be read.
var All = []*Format{
	Parquet,
	Arrow,
	CSV,
	{"FASTA", []string{".fa", ".fasta", ".fna", ".fas", ".faa", ".fa.gz", ".fasta.gz", ".fna.gz", ".fas.gz", ".faa.gz", ".fa.bgz", ".fasta.bgz"}, fasta.Open},
	EDF,
}

// Of returns the format that a file's name announces, or nil.
func Of(name string) *Format {
	name = strings.ToLower(name)
	for _, f := range All {
		for _, extension := range f.Extensions {
			if strings.HasSuffix(name, extension) {
				return f
			}
		}
	}
	return nil
}

// Open opens a table in the format of options.Name. A name that announces none is taken for
// Parquet, since Hive and Trino write such files.
func Open(r io.ReaderAt, size int64, options codec.OpenOptions) (codec.Table, error) {
	if f := Of(options.Name); f != nil {
		return f.Open(r, size, options)
	}
	table, err := Parquet.Open(r, size, options)
	if err != nil {
		return nil, fmt.Errorf("%w. Other formats are known by their names' endings: .arrow, .csv, .tsv, .fa, .edf and the like", err)
	}
	return table, nil
}

// NewWriter starts a Parquet or Arrow table, whichever name announces.
func NewWriter(w io.Writer, name string, columns []codec.Column, metadata map[string]string) (codec.Writer, error) {
	switch Of(name) {
	case Parquet:
		return parquet.NewWriter(w, columns, metadata), nil
	case Arrow:
		stream := strings.HasSuffix(strings.ToLower(name), ".arrows")
		return arrowipc.NewWriter(w, columns, metadata, stream), nil
	}
	return nil, fmt.Errorf("cannot write %s: end its name with .parquet, .arrow or .arrows", name)
}
