package align_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/codectest"
	"github.com/mixseg/mixseg/codec/parquet"
	"github.com/mixseg/mixseg/pipeline/align"
	"github.com/mixseg/mixseg/schemas"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// manySequences has several bundles' worth of rows, with one sequence that fails.
func manySequences(rng *rand.Rand) []observation {
	var lengths []int
	for range 100 {
		lengths = append(lengths, 1+rng.IntN(800))
	}
	rows := simulate(rng, lengths...)
	rows[len(rows)/3].x = math.Inf(1)
	return rows
}

func shuffle(rng *rand.Rand, rows []observation) {
	rng.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
}

var orders = map[string]func(*rand.Rand, []observation){
	"sorted":   func(*rand.Rand, []observation) {},
	"reversed": func(_ *rand.Rand, rows []observation) { slices.Reverse(rows) },
	"shuffled": shuffle,
	"by time": func(_ *rand.Rand, rows []observation) {
		slices.SortStableFunc(rows, func(a, b observation) int { return cmp.Compare(a.position, b.position) })
	},
	"one row astray": func(_ *rand.Rand, rows []observation) { rows[0], rows[len(rows)-9] = rows[len(rows)-9], rows[0] },
}

func TestRowOrderAndFilesDontChangeTheResult(t *testing.T) {
	sorted := manySequences(rand.New(rand.NewPCG(3, 1)))
	want, wantSummary := alignOne(t, numbers, defaults, saveObservations("t.parquet", sorted))
	aligner := must(align.New(numbers, defaults))
	for order, arrange := range orders {
		t.Run(order, func(t *testing.T) {
			rows := slices.Clone(sorted)
			arrange(rand.New(rand.NewPCG(3, 2)), rows)
			var inputs []align.Input
			var together []*outputs
			for i, part := range [][]observation{rows[:9000], nil, rows[9000:9010], rows[9010:]} {
				out := &outputs{name: strconv.Itoa(i) + []string{".parquet", ".arrow"}[i%2]}
				inputs, together = append(inputs, align.Input{Source: saveObservations(out.name, part), Output: out.writers()}), append(together, out)
			}
			summary := must(aligner.Run(t.Context(), align.Job{Inputs: inputs, Borrow: (&spareCores{n: 2}).borrow}))
			sameTables(t, want, together...)

			// A job for each file, which only reads the others, writes the same rows.
			var sum schemas.Summary
			for i := range inputs {
				out, own := &outputs{name: inputs[i].Name}, slices.Clone(inputs)
				for j := range own {
					own[j].Output = nil
				}
				own[i].Output = out.writers()
				sum.Add(must(aligner.Run(t.Context(), align.Job{Inputs: own})))
				for _, table := range schemas.Tables {
					if !reflect.DeepEqual(out.cells(table), together[i].cells(table)) {
						t.Errorf("%s of file %d differs when it is a job of its own", table, i)
					}
				}
			}
			summary.Failures[0].Source, sum.Failures[0].Source = "t.parquet", "t.parquet"
			if !reflect.DeepEqual(summary, wantSummary) || !reflect.DeepEqual(sum, wantSummary) {
				t.Errorf("summaries are %+v and %+v, want %+v", summary, sum, wantSummary)
			}
		})
	}
}

func TestBytesDontDependOnCores(t *testing.T) {
	// So many columns make the sequences of 30,000 long enough to be streamed.
	options := defaults
	options.Samples = 300
	rng := rand.New(rand.NewPCG(4, 1))
	rows := simulate(rng, 500, 30_000, 100, 30_000, 9000, 9000, 9000, 30_000, 5)
	rows[40_000].x = math.Inf(1)
	source, aligner := saveObservations("t.parquet", rows), must(align.New(numbers, options))
	var first *outputs
	for _, n := range []int32{0, 1, 5} {
		out, cores := &outputs{name: source.Name}, &spareCores{n: n}
		var advanced atomic.Int64
		must(aligner.Run(t.Context(), align.Job{
			Inputs: []align.Input{{Source: source, Output: out.writers()}},
			Borrow: cores.borrow, Advance: func(rows int64) { advanced.Add(rows) },
		}))
		if cores.out.Load() != 0 || cores.loans.Load() < min(n, 1) || advanced.Load() != int64(len(rows)) {
			t.Errorf("%d spare cores: %d loans, %d still out, %d rows advanced", n, cores.loans.Load(), cores.out.Load(), advanced.Load())
		}
		first = cmp.Or(first, out)
		for _, table := range schemas.Tables {
			if !bytes.Equal(out.file(table).Bytes(), first.file(table).Bytes()) {
				t.Errorf("%s differs with %d spare cores", table, n)
			}
		}
	}
	held, _ := alignOne(t, numbers, defaults, source)
	a, b := must(codectest.Numbers(first.table("alignments"), "confidence")), must(codectest.Numbers(held.table("alignments"), "confidence"))
	if !slices.EqualFunc(a, b, func(x, y float64) bool { return cmp.Compare(x, y) == 0 }) ||
		!slices.Equal(sortedRows("segments", first), sortedRows("segments", held)) {
		t.Error("streamed results differ from held ones")
	}
}

// inGroups returns a Parquet file with row groups of 1,000 rows.
func inGroups(rows []observation) codec.Source {
	var groups []*parquet.Table
	for group := range slices.Chunk(rows, 1000) {
		groups = append(groups, saveObservations("t.parquet", group).Table.(*parquet.Table))
	}
	var file bytes.Buffer
	must(0, parquet.Concat(&file, groups))
	return open("t.parquet", file.Bytes())
}

func TestShardsAssembleToTheWhole(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 1))
	rows := manySequences(rng)
	source, aligner := inGroups(rows), must(align.New(numbers, defaults))
	want, wantSummary := alignOne(t, numbers, defaults, source)
	shards := must(aligner.Shards(t.Context(), source, 8000))
	if len(shards) < 4 {
		t.Fatalf("%d shards", len(shards))
	}
	var summary schemas.Summary
	parts := map[string][]codec.Table{}
	for _, shard := range shards {
		out := &outputs{name: source.Name}
		summary.Add(must(aligner.Run(t.Context(), align.Job{Inputs: []align.Input{{Source: source, Output: out.writers(), Shard: &shard}}})))
		for _, table := range schemas.Tables {
			parts[table] = append(parts[table], out.table(table))
		}
	}
	got := &outputs{name: source.Name}
	for _, table := range schemas.Tables {
		must(0, aligner.Assemble(got.file(table), table, source.Table, parts[table]))
		if !reflect.DeepEqual(got.cells(table), want.cells(table)) {
			t.Errorf("%s differs", table)
		}
	}
	if !reflect.DeepEqual(summary, wantSummary) {
		t.Errorf("summary is %+v, want %+v", summary, wantSummary)
	}
	if aligner.Assemble(&bytes.Buffer{}, "alignments", source.Table, parts["alignments"][1:]) == nil {
		t.Error("a missing part went unnoticed")
	}
	shuffle(rng, rows)
	if shards := must(aligner.Shards(t.Context(), inGroups(rows), 8000)); shards != nil {
		t.Errorf("shuffled rows were cut into %d shards", len(shards))
	}
}

func TestMemoryFollowsTheLongestSequence(t *testing.T) {
	rng, aligner := rand.New(rand.NewPCG(6, 1)), must(align.New(numbers, defaults))
	estimate := func(lengths ...int) int64 { return aligner.Memory(inGroups(simulate(rng, lengths...)).Table, 0) }
	if one, many, long := estimate(5000), estimate(5000, 5000, 5000, 5000), estimate(20_000); many != one || long <= one {
		t.Errorf("estimates are %d for one sequence, %d for four and %d for a long one", one, many, long)
	}
	rows := simulate(rng, 5000, 5000, 5000, 5000)
	if shuffle(rng, rows); aligner.Memory(inGroups(rows).Table, 0) <= estimate(5000) {
		t.Error("shuffled rows are estimated like sorted ones")
	}
	if genome := must(align.New(symbols, defaults)).Memory(csv("s", "A").Table, 3<<30); genome > 3<<29 {
		t.Errorf("a genome's file is estimated at %d bytes, more than its longest chromosome needs", genome)
	}
}

func TestMeasuredMemoryFollowsTheRows(t *testing.T) {
	rng, aligner := rand.New(rand.NewPCG(6, 2)), must(align.New(numbers, defaults))
	rows := simulate(rng, slices.Repeat([]int{100}, 10_000)...)
	measure := func() (longest, held, bytes int64) {
		source := saveObservations("t.arrow", rows)
		longest, held, err := codec.Extent(t.Context(), source, must(codec.Request{Inputs: numbers.Inputs()}.Layout(source)))
		if err != nil {
			t.Fatal(err)
		}
		return longest, held, must(aligner.Measure(t.Context(), source, 1<<30))
	}
	longest, held, sorted := measure()
	if longest != 100 || held != 100 || sorted > 48<<20 {
		t.Errorf("sorted: the longest has %d rows, %d are held, in %d bytes", longest, held, sorted)
	}
	shuffle(rng, rows)
	if longest, held, mixed := measure(); longest != 100 || held != 1_000_000 || mixed <= sorted {
		t.Errorf("shuffled: the longest has %d rows, %d are held, in %d bytes", longest, held, mixed)
	}
}

func TestAFaultEndsTheJob(t *testing.T) {
	source, aligner := saveObservations("t.parquet", manySequences(rand.New(rand.NewPCG(7, 1)))), must(align.New(numbers, defaults))
	for _, output := range []*align.Output{
		{Alignments: &codectest.FailingWriter{Room: 500_000}}, {Segments: &codectest.FailingWriter{}}, {Diagnostics: &codectest.FailingWriter{}},
	} {
		cores := &spareCores{n: 3}
		_, err := aligner.Run(t.Context(), align.Job{Inputs: []align.Input{{Source: source, Output: output}}, Borrow: cores.borrow})
		if !errors.Is(err, codectest.ErrDisk) || cores.out.Load() != 0 {
			t.Errorf("got %v with %d cores still out", err, cores.out.Load())
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := aligner.Run(ctx, align.Job{Inputs: []align.Input{{Source: source, Output: &align.Output{}}}, Advance: func(int64) { cancel() }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancelling", err)
	}
}
