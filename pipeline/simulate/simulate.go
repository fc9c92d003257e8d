// Package simulate writes a table of sequences drawn from a model.
package simulate

import (
	"bufio"
	"context"
	"errors"
	"io/fs"
	"math"
	"strconv"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/format"
	"github.com/mixseg/mixseg/codec/modelfile"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/usage"
	"github.com/mixseg/mixseg/schemas"
	"github.com/mixseg/mixseg/segment"
)

// Request says what to simulate. Errors name its fields as the command's flags.
type Request struct {
	Model *modelfile.File
	// Out is a resolved place, whose ending chooses Parquet or Arrow.
	Out               string
	Sequences, Length int
	Seed              uint64
	// Overwrite lets Out replace a file that is not itself a simulation.
	Overwrite bool
	// Progress, unless nil, is told the rows written so far.
	Progress func(rows int64)
}

// Run writes the table, a batch at a time. It appears whole or not at all, and the
// same request gives the same bytes.
func Run(ctx context.Context, st *store.Store, r Request) error {
	rows, err := newRows(r.Model)
	if err != nil {
		return usage.Wrap(err)
	}
	if err := r.check(ctx, st); err != nil {
		return err
	}
	file, err := st.Create(ctx, r.Out)
	if err != nil {
		return err
	}
	defer file.Abort()
	buffer := bufio.NewWriter(file)
	table, err := format.NewWriter(buffer, r.Out, rows.columns, map[string]string{schemas.SimulationKey: strconv.FormatUint(r.Seed, 10)})
	if err != nil {
		return err
	}
	if err := r.write(ctx, rows, table); err != nil {
		return err
	}
	if err := table.Close(); err != nil {
		return err
	}
	if err := buffer.Flush(); err != nil {
		return err
	}
	return store.Commit(file)
}

func (r Request) check(ctx context.Context, st *store.Store) error {
	switch f := format.Of(r.Out); {
	case r.Sequences < 1 || r.Sequences > math.MaxInt32:
		return usage.Errorf("--sequences is %d; it must be from 1 to %d", r.Sequences, math.MaxInt32)
	case r.Length < 1 || r.Length > segment.MaxLength:
		return usage.Errorf("--length is %d; it must be from 1 to %d", r.Length, segment.MaxLength)
	case f != format.Parquet && f != format.Arrow:
		return usage.Errorf("--out is %s; its name must end with .parquet, .arrow or .arrows", r.Out)
	}
	switch info, err := st.Stat(ctx, r.Out); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.Dir:
		return usage.Errorf("--out is %s, which is a folder; name a file", r.Out)
	case !r.Overwrite && info.Size > 0 && !isSimulation(ctx, st, r.Out):
		return usage.Errorf("%s exists and is not a simulated table; choose another --out, or add --overwrite to replace it", r.Out)
	}
	return nil
}

func isSimulation(ctx context.Context, st *store.Store, place string) bool {
	file, err := st.Open(ctx, place)
	if err != nil {
		return false
	}
	defer file.Close()
	table, err := format.Open(file, file.Size(), codec.OpenOptions{Name: place})
	return err == nil && table.Metadata()[schemas.SimulationKey] != ""
}

func (r Request) write(ctx context.Context, rows *rows, table codec.Writer) error {
	var written int64
	for id := range r.Sequences {
		simulation := r.Model.Mixture.Simulate(r.Seed, uint64(id))
		for from := 0; from < r.Length; {
			n := min(r.Length-from, codec.BatchRows-rows.batch.Rows)
			if err := rows.add(simulation, id, from, n); err != nil {
				return usage.Wrap(err)
			}
			from, written = from+n, written+int64(n)
			if last := id == r.Sequences-1 && from == r.Length; !last && rows.batch.Rows < codec.BatchRows {
				continue
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := table.Write(&rows.batch); err != nil {
				return err
			}
			if rows.reset(); r.Progress != nil {
				r.Progress(written)
			}
		}
	}
	return nil
}
