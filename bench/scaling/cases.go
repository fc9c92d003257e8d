package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/mixseg/mixseg/bench/internal/measure"
	"github.com/mixseg/mixseg/bench/internal/mixtures"
	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/emission"
)

// testCase is a command, and the making of its input. Its output is named "out".
type testCase struct {
	name    string
	rows    int
	prepare func(b *bench, rows int) (command []string)
}

var (
	eeg = mixtures.Shape{Components: 4, States: 5, Columns: 6, Stay: 0.9, Alike: 0.7}
	dna = mixtures.Shape{Components: 2, States: 4, Symbols: "ACGT", Stay: 0.998, Alike: 0.7}
)

// like returns a model of eeg's shape, after a change to that.
func like(change func(*mixtures.Shape)) *segment.Model {
	shape := eeg
	change(&shape)
	return shape.Model(1)
}

// family returns a model of eeg's shape whose Gaussian blocks are turned into others.
func family(from func(g *emission.Gaussian, of func(func(mean float64) float64) [][]float64) emission.Block) *segment.Model {
	model := eeg.Model(1)
	for _, c := range model.Components {
		g := c.Emissions[0].(*emission.Gaussian)
		c.Emissions[0] = from(g, func(f func(float64) float64) [][]float64 {
			return mixtures.Table(eeg.States, eeg.Columns, func(k, d int) float64 { return f(g.Mean[k][d]) })
		})
	}
	return model
}

func familyCases() (cases []testCase) {
	type of = func(func(float64) float64) [][]float64
	rate := func(mean float64) float64 { return 10 * math.Exp(mean/2) }
	add := func(name string, from func(*emission.Gaussian, of) emission.Block, changes ...change) {
		cases = append(cases, testCase{"run, " + name, 400000, running(table{model: family(from), changes: changes})})
	}
	full := func(g *emission.Gaussian, _ of) emission.Block {
		return &emission.Gaussian{Columns: g.Columns, Mean: g.Mean, Covariance: mixtures.List(eeg.States, func(k int) [][]float64 {
			return mixtures.Table(eeg.Columns, eeg.Columns, func(i, j int) float64 { return g.Variance[k][0] * math.Pow(0.5, math.Abs(float64(i-j))) })
		})}
	}
	add("full covariance", full)
	add("full covariance, 30% missing", full, missing)
	add("offsets", func(g *emission.Gaussian, _ of) emission.Block {
		g.OffsetCovariance = mixtures.Table(eeg.Columns, eeg.Columns, func(i, j int) float64 { return 0.2 * math.Pow(0.5, math.Abs(float64(i-j))) })
		return g
	})
	add("Student-t", func(g *emission.Gaussian, _ of) emission.Block {
		return &emission.StudentT{Gaussian: *g, DegreesOfFreedom: slices.Repeat([]float64{5}, eeg.States)}
	})
	add("autoregressive, order 4", func(g *emission.Gaussian, _ of) emission.Block {
		return &emission.Autoregressive{Columns: g.Columns, Order: 4, Intercept: g.Mean, Variance: g.Variance,
			Coefficients: slices.Repeat([][][]float64{slices.Repeat([][]float64{{0.4, -0.2, 0.1, 0.05}}, eeg.Columns)}, eeg.States)}
	})
	add("Poisson", func(g *emission.Gaussian, means of) emission.Block {
		return &emission.Poisson{Columns: g.Columns, Rate: means(rate)}
	})
	add("negative binomial", func(g *emission.Gaussian, means of) emission.Block {
		return &emission.NegativeBinomial{Columns: g.Columns, Mean: means(rate), Size: means(math.Exp)}
	})
	add("Bernoulli", func(g *emission.Gaussian, means of) emission.Block {
		return &emission.Bernoulli{Columns: g.Columns, Probability: means(func(mean float64) float64 { return 1 / (1 + math.Exp(2*mean)) })}
	})
	return cases
}

func (b *bench) run(input string, flags ...string) []string {
	return append([]string{b.submit, "run", input, "--model", b.path("model.json"), "--out", b.path("out")}, flags...)
}

// running makes the case of `submit run` on a table.
func running(t table, flags ...string) func(*bench, int) []string {
	return func(b *bench, rows int) []string { return b.run(t.write(b, rows), flags...) }
}

// reading makes the case of a command that reads a finished batch.
func reading(t table, command string, flags ...string) func(*bench, int) []string {
	return func(b *bench, rows int) []string {
		measure.Run(b.submit, b.run(t.write(b, rows), "--out", b.path("batch"))[1:]...)
		if command != "evaluate" {
			return append([]string{b.submit, command, b.path("batch"), "--out", b.path("out")}, flags...)
		}
		return append([]string{b.submit, command, b.path("batch")}, flags...)
	}
}

// making makes the case of fit or convert.
func making(input func(*bench, int) string, command string, flags ...string) func(*bench, int) []string {
	return func(b *bench, rows int) []string {
		return append([]string{b.submit, command, input(b, rows), "--out", b.path("out")}, flags...)
	}
}

func cases() []testCase {
	usual, bases := table{model: eeg.Model(1)}, table{model: dna.Model(1), length: 100000}
	csv, short := table{model: usual.model, extension: ".csv"}, table{model: usual.model, length: 25}
	return slices.Concat([]testCase{
		{"run", 400000, running(usual)},
		{"run, plain Go kernels", 400000, func(b *bench, rows int) []string {
			return append([]string{b.plain}, b.run(usual.write(b, rows))[1:]...)
		}},
		{"run, one long sequence", 400000, running(table{model: usual.model, length: math.MaxInt})},
		{"run, 25 rows a sequence", 100000, running(short)},
		{"run --prove, 25 rows a sequence", 100000, running(short, "--prove")},
		{"run --prove", 400000, running(usual, "--prove")},
		{"run --steps 1000", 100000, running(usual, "--steps", "1000")},
		{"run --method continuation", 100000, running(usual, "--method", "continuation")},
		{"run --method best-component", 400000, running(usual, "--method", "best-component")},
		{"run --alpha auto --posteriors --samples 5", 400000, running(usual, "--alpha", "auto", "--posteriors", "--samples", "5")},
		{"run, 64 states", 100000, running(table{model: like(func(s *mixtures.Shape) { s.States = 64 })})},
		{"run, 32 components", 400000, running(table{model: like(func(s *mixtures.Shape) { s.Components = 32 })})},
		{"run, 64 columns", 100000, running(table{model: like(func(s *mixtures.Shape) { s.Columns = 64 })})},
		{"run, 30% of transitions 0", 400000, running(table{model: like(func(s *mixtures.Shape) { s.Zeros = 0.3 })})},
		{"run, left to right (log space)", 400000, running(table{model: like(func(s *mixtures.Shape) { s.Band, s.Stay = 1, 0.99 })})},
		{"run, 30% missing", 400000, running(table{model: usual.model, changes: []change{missing}})},
		{"run, shuffled rows", 400000, running(table{model: usual.model, changes: []change{shuffle}})},
	}, familyCases(), []testCase{
		{"run, categorical", 1000000, running(bases)},
		{"run, Arrow", 400000, running(table{model: usual.model, extension: ".arrow"})},
		{"run, CSV", 400000, running(csv)},
		{"run, FASTA", 2000000, func(b *bench, rows int) []string { return b.run(b.fasta(rows)) }},
		{"run, EDF (a row is 30 s of two channels)", 2880, func(b *bench, rows int) []string {
			return b.run(b.recordings(rows), "--model", "examples/sleep/model.json")
		}},
		{"simulate", 400000, func(b *bench, rows int) []string {
			b.writeModel(usual.model)
			return []string{b.submit, "simulate", "--model", b.path("model.json"), "--out", b.path("out.parquet"), "--overwrite", "--sequences", fmt.Sprint(rows / 1000)}
		}},
		{"fit --labels", 400000, making(usual.write, "fit", "--labels", "truth")},
		{"fit --states 5", 400000, making(usual.write, "fit", "--states", "5")},
		{"fit --labels --components 4 --adapt", 400000, making(usual.write, "fit", "--labels", "truth", "--components", "4", "--adapt")},
		{"convert, CSV", 400000, making(csv.write, "convert")},
		{"convert, FASTA", 2000000, making((*bench).fasta, "convert")},
		{"convert, EDF (a row is 30 s of two channels)", 2880, making((*bench).recordings, "convert")},
		{"evaluate", 400000, reading(usual, "evaluate", "--truth", "truth")},
		{"export --format bed", 1000000, reading(bases, "export", "--format", "bed")},
		{"export --format events", 400000, reading(usual, "export", "--format", "events", "--epoch", "30")},
		{"export --format csv --table alignments", 400000, reading(usual, "export", "--format", "csv", "--table", "alignments")},
		{"report", 400000, reading(usual, "report")},
		{"report, 25 rows a sequence", 250000, reading(short, "report")},
	})
}

// wholeCases are run at one size only.
func wholeCases() []testCase {
	return []testCase{
		{"the lie-detector example", 30000, func(b *bench, _ int) []string {
			return b.run("examples/lie-detector/tremor.parquet", "--model", "examples/lie-detector/model.json")
		}},
		{"a chromosome in FASTA, 2 components of 4 states", 250000000, func(b *bench, rows int) []string { return b.run(b.fasta(rows)) }},
	}
}
