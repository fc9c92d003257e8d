package fleet

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/mixseg/mixseg/bench/internal/measure"
	"github.com/mixseg/mixseg/bench/internal/mixtures"
	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/format"
	"github.com/mixseg/mixseg/codec/modelfile"
	"github.com/mixseg/mixseg/schemas"
	"github.com/mixseg/mixseg/segment"
)

var scale = flag.Float64("scale", 1, "the share of the full size")

func scaled(n int) int { return max(1, int(float64(n)**scale)) }

// The models of the workloads of the same names: a usual one, the cheapest and the dearest.
var shapes = map[string]mixtures.Shape{
	"eeg":    {Components: 4, States: 5, Columns: 6, Stay: 0.9, Alike: 0.7},
	"signal": {Components: 2, States: 2, Columns: 1, Stay: 0.999, Alike: 0.7},
	"wide":   {Components: 2, States: 25, Columns: 12, Stay: 0.9, Alike: 0.7},
}

const sequenceRows = 1000

// dataset writes sequences into Parquet files, and returns the arguments of a
// default run over them, and its output folder. The rows do not depend on files.
func dataset(b *testing.B, shape string, sequences, files int) (run []string, out string) {
	folder, model := b.TempDir(), shapes[shape].Model(1)
	in, out, modelFile := filepath.Join(folder, "in"), filepath.Join(folder, "out"), filepath.Join(folder, "model.json")
	measure.Check(os.Mkdir(in, 0o777))
	measure.Check(os.WriteFile(modelFile, measure.Must(modelfile.Marshal(model, nil)), 0o666))
	mixture := measure.Must(segment.Compile(model))
	columns := []codec.Column{{Name: schemas.IDColumn, Type: codec.Int64}, {Name: schemas.OrderColumn, Type: codec.Int64}}
	for _, input := range mixture.Inputs() {
		columns = append(columns, codec.Column{Name: input.Column, Type: codec.Float64})
	}
	positions := mixtures.List(sequenceRows, func(t int) int64 { return int64(t) })
	for i := range files {
		var file bytes.Buffer
		name := filepath.Join(in, fmt.Sprintf("%05d.parquet", i))
		table := measure.Must(format.NewWriter(&file, name, columns, nil))
		for id := i * sequences / files; id < (i+1)*sequences/files; id++ {
			sequence, _, err := mixtures.Draw(mixture, 1, uint64(id), sequenceRows)
			measure.Check(err)
			vectors := []codec.Vector{{Ints: codec.Repeat(nil, int64(id), sequenceRows)}, {Ints: positions}}
			for _, series := range sequence.Columns {
				vectors = append(vectors, codec.Vector{Floats: series.Numbers})
			}
			measure.Check(table.Write(&codec.Batch{Rows: sequenceRows, Vectors: vectors}))
		}
		measure.Check(table.Close())
		measure.Check(os.WriteFile(name, file.Bytes(), 0o666))
	}
	return []string{"run", in, "--model", modelFile, "--out", out}, out
}
