// Package codec turns tables of any format into sequences, and results into tables.
//
// A format is a [Table]: named columns, read in batches of typed vectors. Package format
// opens files by name. An [Index] says which rows form which sequence, and [Sequences]
// gathers them for the decoder.
package codec

import (
	"errors"
	"io"
	"time"

	"github.com/mixseg/mixseg/schemas"
)

// ErrChanged says that two scans of one table disagreed.
var ErrChanged = errors.New("the file changed while it was being read")

// OpenOptions tells a format what its files don't say themselves. All fields are optional.
type OpenOptions struct {
	// Name is the file's name or path.
	Name string
	// Recipe says which columns to compute from a recording.
	Recipe *schemas.Recipe
	// SymbolColumn names the column of a format that holds bare symbols, such as FASTA.
	SymbolColumn string
	// Numbers and Texts name the columns wanted as such, for formats that store no types.
	// They may name columns that the file lacks.
	Numbers, Texts []string
	// Order names the order column, as in a [Request].
	Order string
	// Glance says that little will be read beside the table's description.
	Glance bool `json:"-"`
}

// BatchRows is the number of values in a batch that keeps its vectors in the processor's cache.
const BatchRows = 8192

// A Table is an opened input. It can be scanned any number of times, also concurrently,
// and gives the same rows each time. It holds nothing that needs closing.
type Table interface {
	// Columns describes the table's top-level columns.
	Columns() []Column
	// Metadata returns the table's key-value metadata, which the caller must not change.
	Metadata() map[string]string
	// Rows returns the number of rows, or -1 if only a scan can tell.
	Rows() int64
	// Scan starts reading the columns with these indexes, none of type Other, from the first row.
	Scan(columns []int) (Scanner, error)
}

// A Scanner reads a table's rows in order.
type Scanner interface {
	// Next returns the next batch, of at least one row, or io.EOF after the last. The batch
	// has a vector for each scanned column and is valid until the next call.
	Next() (*Batch, error)
	// Close releases the scanner's buffers.
	Close()
}

// A Writer writes a table. Its bytes depend only on the calls made to it.
type Writer interface {
	// Write appends a batch of any size. It keeps no reference to the batch's slices.
	Write(*Batch) error
	// Close finishes the table. It does not close the underlying io.Writer.
	Close() error
}

// An Extender is a Table that can be written again in its own format with more columns.
type Extender interface {
	// Extend returns a writer that takes the added columns alone, for every row of the table.
	Extend(w io.Writer, added []Column) (Writer, error)
}

// A Releaser is a Table whose memory can serve the next one that is opened. Releasing it is optional.
type Releaser interface {
	// Release ends the use of the table, and of every scanner, writer and view made from it.
	// Its columns and metadata, and the texts that were read from it, stay valid.
	Release()
}

// A Padded table can name sequences that have no rows, such as empty FASTA records.
type Padded interface {
	// EmptyIDs returns their ids. It is called after a scan has reached the end.
	EmptyIDs() []string
}

// Type is the type of a column's values. It decides which slice of a [Vector] holds them.
type Type uint8

// The column types. Narrow integers read as Int32, times and durations as Int64, and decimals
// as Float64, or as Int64 when they have no fraction.
const (
	Other     Type = iota // can be carried along but not read: structs, maps, lists of lists
	Float64               // in Floats
	Float32               // in Floats
	Int64                 // in Ints
	Int32                 // in Ints
	Uint64                // in Ints, as the same 64 bits; read only
	Bool                  // in Ints, as 0 or 1
	Date                  // in Ints, as days since 1970
	Timestamp             // in Ints, as Column.Unit since 1970
	Text                  // in Codes and Dictionary
)

// IsFloat reports whether values of the type are held in [Vector.Floats].
func (t Type) IsFloat() bool { return t == Float64 || t == Float32 }

// IsInt reports whether values of the type are held in [Vector.Ints].
func (t Type) IsInt() bool { return t >= Int64 && t <= Timestamp }

// Column describes a column of a table.
type Column struct {
	Name string
	Type Type
	// List says that each row holds a list of values.
	List bool
	// Categorical asks a writer to declare a Text column as a dictionary of strings. For Arrow
	// files, the first batch's dictionary must be complete and must serve for all batches.
	Categorical bool
	// Unit is a Timestamp's tick, from a second to a nanosecond.
	Unit time.Duration
	// UTC says that a Timestamp is an instant, not a local time.
	UTC bool
}

// Each scans the given columns of a table and calls visit with each batch.
func Each(t Table, columns []int, visit func(*Batch) error) error {
	scanner, err := t.Scan(columns)
	if err != nil {
		return err
	}
	defer scanner.Close()
	for {
		batch, err := scanner.Next()
		if err == io.EOF { //nolint:errorlint // A wrapped EOF is a file cut short, not its end.
			return nil
		}
		if err != nil {
			return err
		}
		if err := visit(batch); err != nil {
			return err
		}
	}
}

// AllColumns returns the indexes of all of a table's columns.
func AllColumns(t Table) []int {
	all := make([]int, len(t.Columns()))
	for i := range all {
		all[i] = i
	}
	return all
}

// ReadAt fills b. The file's size is known, so an early end means that it has shrunk.
func ReadAt(r io.ReaderAt, b []byte, offset int64) error {
	n, err := r.ReadAt(b, offset)
	switch {
	case n == len(b):
		return nil
	case errors.Is(err, io.EOF):
		return ErrChanged
	}
	return err
}
