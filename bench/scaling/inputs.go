package main

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/mixseg/mixseg/bench/internal/measure"
	"github.com/mixseg/mixseg/bench/internal/mixtures"
	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/edf/edftest"
	"github.com/mixseg/mixseg/codec/format"
	"github.com/mixseg/mixseg/codec/modelfile"
	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/emission"
)

// table describes one file of simulated observations.
type table struct {
	model     *segment.Model
	length    int    // of a sequence; 1,000 if 0
	extension string // .parquet if empty
	changes   []change
}

// change alters a table's rows. Its first three vectors are the id, the position and the truth.
type change func(*rand.Rand, *codec.Batch)

func missing(random *rand.Rand, batch *codec.Batch) {
	for i := 3; i < len(batch.Vectors); i++ {
		batch.Vectors[i].Null = mixtures.List(batch.Rows, func(int) bool { return random.Float64() < 0.3 })
	}
}

func shuffle(random *rand.Rand, batch *codec.Batch) {
	order := random.Perm(batch.Rows)
	for i := range batch.Vectors {
		v := &batch.Vectors[i]
		v.Floats, v.Ints, v.Codes = permuted(v.Floats, order), permuted(v.Ints, order), permuted(v.Codes, order)
	}
}

func permuted[T any](values []T, order []int) []T {
	return mixtures.List(len(values), func(n int) T { return values[order[n]] })
}

func (b *bench) writeModel(model *segment.Model) *segment.Mixture {
	measure.Check(os.WriteFile(b.path("model.json"), measure.Must(modelfile.Marshal(model, nil)), 0o666))
	return measure.Must(segment.Compile(model))
}

// write writes the model and a file of so many rows, and returns the file's path.
func (t table) write(b *bench, rows int) string {
	mixture, length := b.writeModel(t.model), min(cmp.Or(t.length, 1000), rows)
	columns := []codec.Column{{Name: "sequence_id", Type: codec.Text}, {Name: "position", Type: codec.Int64}, {Name: "truth", Type: codec.Text}}
	vectors := []codec.Vector{{Dictionary: &codec.Dictionary{}}, {}, {Dictionary: &codec.Dictionary{Values: t.model.States}}}
	for _, input := range mixture.Inputs() {
		columns, vectors = append(columns, codec.Column{Name: input.Column, Type: codec.Float64}), append(vectors, codec.Vector{})
		if last := len(columns) - 1; input.Alphabet != nil {
			columns[last].Type, vectors[last].Dictionary = codec.Text, &codec.Dictionary{Values: input.Alphabet.Symbols()}
		}
	}
	for n := range rows / length {
		seq, states, err := mixtures.Draw(mixture, 1, uint64(n), length)
		measure.Check(err)
		vectors[0].Dictionary.Values = append(vectors[0].Dictionary.Values, fmt.Sprint("seq", n))
		for position, state := range states {
			vectors[0].Codes, vectors[1].Ints = append(vectors[0].Codes, int32(n)), append(vectors[1].Ints, int64(position))
			vectors[2].Codes = append(vectors[2].Codes, int32(state))
		}
		for i, series := range seq.Columns {
			v := &vectors[3+i]
			v.Floats = append(v.Floats, series.Numbers...)
			for _, symbol := range series.Symbols {
				v.Codes = append(v.Codes, int32(symbol))
			}
		}
	}
	batch := &codec.Batch{Rows: rows / length * length, Vectors: vectors}
	for _, change := range t.changes {
		change(rand.New(rand.NewPCG(1, 1)), batch)
	}
	return create(b.path("input"+cmp.Or(t.extension, ".parquet")), func(w *bufio.Writer) {
		if t.extension == ".csv" {
			writeCSV(csv.NewWriter(w), columns, batch)
			return
		}
		writer := measure.Must(format.NewWriter(w, "input"+cmp.Or(t.extension, ".parquet"), columns, nil))
		measure.Check(writer.Write(batch))
		measure.Check(writer.Close())
	})
}

func writeCSV(w *csv.Writer, columns []codec.Column, batch *codec.Batch) {
	measure.Check(w.Write(mixtures.List(len(columns), func(i int) string { return columns[i].Name })))
	for row := range batch.Rows {
		measure.Check(w.Write(mixtures.List(len(columns), func(i int) string { return columns[i].Format(&batch.Vectors[i], row) })))
	}
	w.Flush()
}

// create writes a file, and returns its path. An error of w shows when that is flushed.
func create(path string, write func(w *bufio.Writer)) string {
	file := measure.Must(os.Create(path))
	w := bufio.NewWriter(file)
	write(w)
	measure.Check(w.Flush())
	measure.Check(file.Close())
	return path
}

// fasta writes the DNA model and one record of about so many bases.
func (b *bench) fasta(bases int) string {
	const width = 80
	simulation := b.writeModel(dna.Model(1)).Simulate(1, 0)
	states, line := make([]uint8, width), []emission.Series{{Symbols: make([]uint16, width)}}
	return create(b.path("input.fa"), func(w *bufio.Writer) {
		_, _ = w.WriteString(">chr1\n")
		for range bases / width {
			measure.Check(simulation.Next(states, line))
			for _, symbol := range line[0].Symbols {
				_ = w.WriteByte(dna.Symbols[symbol])
			}
			_ = w.WriteByte('\n')
		}
	})
}

// recordings writes a folder of 8-hour EDF files with so many 30 s epochs in all.
func (b *bench) recordings(epochs int) string {
	const night = 960
	folder, random := b.path("nights"), rand.New(rand.NewPCG(1, 1))
	noise := func(float64) float64 { return 30 * random.NormFloat64() }
	measure.Check(os.Mkdir(folder, 0o777))
	for n := range epochs / night {
		recording := edftest.Recording{Start: "01.01.2622.00.00", Onsets: edftest.Seconds(0, 30*night), Signals: []edftest.Signal{
			{Label: "EEG Fpz-Cz", Unit: "uV", Rate: 100, At: noise}, {Label: "EEG Pz-Oz", Unit: "uV", Rate: 100, At: noise}}}
		measure.Check(os.WriteFile(filepath.Join(folder, fmt.Sprint(n, ".edf")), recording.Bytes(), 0o666))
	}
	return folder
}
