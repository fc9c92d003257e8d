package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/parquet"
	"github.com/mixseg/mixseg/pipeline/batch"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/testbed"
	"github.com/mixseg/mixseg/schemas"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// writeTremors cuts one table for the lie detector into files, whose rows are those of sequences of some length.
func writeTremors(t testing.TB, folder string, files, rows, length int) string {
	random := rand.New(rand.NewPCG(1, 2))
	columns := []codec.Column{{Name: "sequence_id", Type: codec.Int64}, {Name: "position", Type: codec.Int64}, {Name: "tremor", Type: codec.Float64}}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		t.Fatal(err)
	}
	for i := range files {
		var id, position, tremor codec.Vector
		for row := i * rows; row < (i+1)*rows; row++ {
			id.Ints, position.Ints = append(id.Ints, int64(row/length)), append(position.Ints, int64(row%length))
			tremor.Floats = append(tremor.Floats, random.NormFloat64()*(1+0.2*float64(row/700%2)))
		}
		var file bytes.Buffer
		w := parquet.NewWriter(&file, columns, nil)
		err := cmp.Or(w.Write(&codec.Batch{Rows: rows, Vectors: []codec.Vector{id, position, tremor}}), w.Close())
		if err := cmp.Or(err, os.WriteFile(filepath.Join(folder, fmt.Sprintf("%06d.parquet", i)), file.Bytes(), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func startRun(t testing.TB, in, out string, more ...string) *testbed.Process {
	return testbed.Start(t, testbed.Command(t, "submit", append([]string{"run", in, "--model", lieDetector(), "--out", out, "--json"}, more...)...))
}

func finishRun(t testing.TB, p *testbed.Process) (status batch.Status) {
	t.Helper()
	if p.Status() != 0 || json.Unmarshal([]byte(p.Stdout.String()), &status) != nil {
		t.Fatalf("submit exits with %d", p.Status())
	}
	return status
}

// tableValues returns some columns of a batch's table, across its files.
func tableValues(t *testing.T, place, table string, names ...string) (values []string) {
	st := store.Unconfined()
	for _, file := range must(batch.Open(t.Context(), st, place)).Files(table) {
		data := must(st.ReadFile(t.Context(), file.Place))
		read := must(parquet.Open(bytes.NewReader(data), int64(len(data)), codec.OpenOptions{}))
		var columns []int
		for _, name := range names {
			columns = append(columns, must(codec.Find(read.Columns(), name)))
		}
		if err := codec.Each(read, columns, func(b *codec.Batch) error {
			for row := range b.Rows {
				for i, column := range columns {
					values = append(values, read.Columns()[column].Format(&b.Vectors[i], row))
				}
			}
			return nil
		}); err != nil {
			t.Fatal(err)
		}
	}
	return values
}

func sameTables(t *testing.T, a, b string) {
	t.Helper()
	for table, columns := range map[string][]string{
		schemas.Alignments:  {"state", "confidence"},
		schemas.Segments:    {"sequence_id", "start", "end", "state"},
		schemas.Diagnostics: {"sequence_id", "length", "alpha", "objective"},
	} {
		if want := tableValues(t, a, table, columns...); want == nil || !slices.Equal(tableValues(t, b, table, columns...), want) {
			t.Errorf("the %s of %s and %s differ", table, a, b)
		}
	}
}

func TestSequencesCutAcrossFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	finishRun(t, startRun(t, writeTremors(t, dir+"/whole", 1, 30_000, 1300), dir+"/a"))
	status := finishRun(t, startRun(t, writeTremors(t, dir+"/cut", 30, 1000, 1300), dir+"/b", "--id-scope", "dataset"))
	if sameTables(t, dir+"/a", dir+"/b"); status.Jobs < 4 || status.Observations != 30_000 {
		t.Errorf("%d jobs saw %d observations", status.Jobs, status.Observations)
	}
}

func TestHugeFileIsSharedAmongWorkers(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	in, broker := writeTremors(t, dir+"/in", 1, 3_200_000, 70_001), testbed.NATS(t)
	finishRun(t, startRun(t, in, dir+"/a"))
	for range 2 {
		testbed.Start(t, testbed.Command(t, "worker", "--nats", broker.URL, "--root", dir, "--jobs", "1"))
	}
	status := finishRun(t, startRun(t, in, dir+"/b", "--nats", broker.URL))
	shards := must(batch.Open(t.Context(), store.Unconfined(), dir+"/b")).Jobs[0].Units[0].Shards
	if sameTables(t, dir+"/a", dir+"/b"); len(shards) < 2 || status.Observations != 3_200_000 {
		t.Errorf("%d shards saw %d observations", len(shards), status.Observations)
	}
	if left := must(os.ReadDir(dir + "/b/_batch")); len(left) != 1 {
		t.Errorf("beside the job's record there are %v", left)
	}
}

func TestInterruptAndResume(t *testing.T) {
	if t.Parallel(); runtime.GOOS == "windows" {
		t.Skip("a process cannot be sent Ctrl-C")
	}
	dir, lake := t.TempDir(), testbed.S3(t)
	in := writeTremors(t, dir+"/in", 4, 1000, 500)
	start := func() *testbed.Process {
		command := testbed.Command(t, "submit", "run", in, "--model", lieDetector(), "--out", lake.Place+"/out", "--jobs", "1", "--json")
		command.Env = testbed.Env(lake.Env...)
		return testbed.Start(t, command)
	}
	// The last two jobs hang in their uploads.
	reached := make(chan bool, 2)
	lake.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if hangs, _ := path.Match("/lake/out/alignments/00000[23].parquet", r.URL.Path); r.Method != http.MethodPut || !hangs {
			return false
		}
		_, _ = io.Copy(io.Discard, r.Body)
		reached <- true
		<-r.Context().Done()
		return true
	})
	first := start()
	testbed.Until(t, "two jobs are done and two hang", func() bool {
		command := testbed.Command(t, "submit", "status", lake.Place+"/out", "--json")
		command.Env = testbed.Env(lake.Env...)
		text, _ := command.Output()
		var status batch.Status
		return json.Unmarshal(text, &status) == nil && status.JobsDone == 2 && len(reached) == 2
	})
	if err := first.Signal(os.Interrupt); err != nil || first.Status() != exitInterrupted || !strings.Contains(first.Stderr.String(), "same command again") {
		t.Fatalf("submit exits with %d (%v)", first.Status(), err)
	}
	lake.Intercept(func(http.ResponseWriter, *http.Request) bool { return false })
	second := start()
	if status := finishRun(t, second); status.Sequences != 8 || !strings.Contains(second.Stderr.String(), "2 of 4 inputs are already done") {
		t.Errorf("the resumed batch has %d sequences", status.Sequences)
	}
}

func TestWaitingSubmitNoticesCancel(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	broker := testbed.NATS(t, "--user", "someone", "--pass", "made-up-password")
	url := strings.Replace(broker.URL, "://", "://someone:made-up-password@", 1)
	run := startRun(t, writeTremors(t, dir+"/in", 1, 10, 10), dir+"/out", "--nats", url)
	run.Await("no worker is connected")
	if out, err := testbed.Command(t, "submit", "cancel", dir+"/out").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if run.Status() != exitFailed || !strings.Contains(run.Stderr.String(), "cancelled") {
		t.Errorf("submit exits with %d", run.Status())
	}
	if all := run.Stdout.String() + run.Stderr.String() + string(must(os.ReadFile(dir+"/out/_batch.json"))); strings.Contains(all, "made-up-password") {
		t.Errorf("the password is in %s", all)
	}
}

// BenchmarkManyFiles reports the whole-process CPU time for each file: of a run, of the same command again, and of status.
func BenchmarkManyFiles(b *testing.B) {
	for _, files := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			in := writeTremors(b, b.TempDir(), files, 10, 10)
			for b.Loop() {
				out := b.TempDir()
				run := []string{"run", in, "--model", lieDetector(), "--out", out}
				for i, args := range [][]string{run, run, {"status", out}} {
					command := testbed.Command(b, "submit", args...)
					if text, err := command.CombinedOutput(); err != nil {
						b.Fatalf("%v: %s", err, text)
					}
					cpu := command.ProcessState.UserTime() + command.ProcessState.SystemTime()
					b.ReportMetric(float64(cpu.Microseconds())/float64(files), []string{"run", "again", "status"}[i]+"-µs/file")
				}
			}
		})
	}
}
