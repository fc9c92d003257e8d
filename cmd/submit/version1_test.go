package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mixseg/mixseg/pipeline/testbed"
)

// testdata/version1 is a batch as format version 1 stored it, with its inputs and its tables as CSV.
// Every later release must open it whole, so it is never regenerated.
func TestVersion1BatchOpensWholeAndResumes(t *testing.T) {
	folder := t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(folder, name))
		check(err)
		return data
	}
	submit := func(want string, args ...string) {
		t.Helper()
		command := testbed.Command(t, "submit", args...)
		command.Dir = folder
		if out, err := command.CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
			t.Fatalf("submit %v: %v, and no %q in\n%s", args, err, want, out)
		}
	}
	check(os.CopyFS(folder, os.DirFS("testdata/version1")))

	// A checkout keeps neither the inputs' place nor their times.
	parent, err := json.Marshal(filepath.Join(folder, "in"))
	check(err)
	stored := bytes.Replace(read("batch/_batch.json"), []byte(`"/data/in"`), parent, 1)
	check(os.WriteFile(filepath.Join(folder, "batch/_batch.json"), stored, 0o666))
	var batch struct {
		Inputs []struct {
			Path  string
			Stamp int64 `json:",string"`
		}
	}
	check(json.Unmarshal(stored, &batch))
	for _, input := range batch.Inputs {
		check(os.Chtimes(filepath.Join(folder, "in", input.Path), time.Time{}, time.Unix(0, input.Stamp)))
	}

	submit("3, with 24 observations", "status", "batch")
	submit("0.792", "evaluate", "batch", "--truth", "true_state")
	submit("report.html", "report", "batch")
	submit("2 of 2 inputs are already done", "run", "in", "--model", "model.json", "--out", "batch", "--id-scope", "file", "--steps", "2", "--posteriors")
	for _, table := range []string{"alignments", "segments", "diagnostics"} {
		submit(string(read(table+".csv")), "export", "batch", "--format", "csv", "--table", table, "--out", "-")
	}
}
