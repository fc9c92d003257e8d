package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/format"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/testbed"
)

// TestScripts runs testdata/*.txtar against the built binaries.
//
// $ROOT is the module's folder and $MODEL the lie detector, whose column is tremor. The conditions [corpus] and
// [python] say that $MIXSEG_CORPUS and $MIXSEG_PYTHON are set. Beside testscript's own commands there are:
//
//	exits STATUS PROGRAM ARG...   exec, and require an exit status
//	files FOLDER                  print the paths of the files below a folder, without the records of jobs
//	dump FILE [COLUMN...]         print a table with commas, header first
//	table FROM TO                 copy a table, such as a CSV file, to Parquet or Arrow
//	nats                          start a broker, and set $BROKER
//	lake                          start a fake S3 server for the programs, with the bucket s3://lake
func TestScripts(t *testing.T) {
	testbed.Binary(t, "worker")
	programs := filepath.Dir(testbed.Binary(t, "submit"))
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			for _, variable := range testbed.Env() {
				if strings.HasPrefix(variable, "AWS_") || strings.HasPrefix(variable, "MIXSEG_") {
					env.Vars = append(env.Vars, variable)
				}
			}
			env.Setenv("PATH", programs+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("ROOT", testbed.Root())
			env.Setenv("MODEL", lieDetector())
			env.Values["test"] = env.T()
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "corpus" && name != "python" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return os.Getenv("MIXSEG_"+strings.ToUpper(name)) != "", nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": scriptExits, "files": scriptFiles, "dump": scriptDump, "table": scriptTable,
			"nats": func(ts *testscript.TestScript, _ bool, _ []string) {
				ts.Setenv("BROKER", testbed.NATS(ts.Value("test").(testing.TB)).URL)
			},
			"lake": func(ts *testscript.TestScript, _ bool, _ []string) {
				for _, variable := range testbed.S3(ts.Value("test").(testing.TB)).Env {
					name, value, _ := strings.Cut(variable, "=")
					ts.Setenv(name, value)
				}
			},
		},
	})
}

func lieDetector() string {
	return filepath.Join(testbed.Root(), "examples", "lie-detector", "model.json")
}

func scriptExits(ts *testscript.TestScript, _ bool, args []string) {
	status, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

func scriptFiles(ts *testscript.TestScript, _ bool, args []string) {
	folder := ts.MkAbs(args[0])
	files, err := store.Unconfined().List(context.Background(), folder, nil)
	ts.Check(err)
	out := ts.Stdout()
	for _, file := range files {
		if rel, _ := store.Rel(folder, file.Place); !isRecord(rel) {
			fmt.Fprintln(out, rel)
		}
	}
}

func isRecord(rel string) bool {
	return strings.HasPrefix(rel, "_batch/") && strings.Count(rel, "/") == 1 && strings.HasSuffix(rel, ".json")
}

func scriptOpen(ts *testscript.TestScript, name string) codec.Table {
	data := ts.ReadFile(name)
	table, err := format.Open(strings.NewReader(data), int64(len(data)), codec.OpenOptions{Name: name})
	ts.Check(err)
	return table
}

func scriptDump(ts *testscript.TestScript, _ bool, args []string) {
	table := scriptOpen(ts, args[0])
	var wanted []int
	var cells []string
	for _, name := range args[1:] {
		i, err := codec.Find(table.Columns(), name)
		ts.Check(err)
		wanted = append(wanted, i)
	}
	if wanted == nil {
		wanted = codec.AllColumns(table)
	}
	for _, i := range wanted {
		cells = append(cells, table.Columns()[i].Name)
	}
	out := ts.Stdout()
	fmt.Fprintln(out, strings.Join(cells, ","))
	ts.Check(codec.Each(table, wanted, func(batch *codec.Batch) error {
		for row := range batch.Rows {
			for i, column := range wanted {
				var values []string
				vector, from, to := &batch.Vectors[i], row, row+1
				if table.Columns()[column].List {
					from, to = vector.Span(row)
				}
				for at := from; at < to; at++ {
					if !vector.IsNull(at) {
						values = append(values, table.Columns()[column].Format(vector, at))
					}
				}
				cells[i] = strings.Join(values, " ")
			}
			fmt.Fprintln(out, strings.Join(cells, ","))
		}
		return nil
	}))
}

func scriptTable(ts *testscript.TestScript, _ bool, args []string) {
	table, name := scriptOpen(ts, args[0]), ts.MkAbs(args[1])
	file, err := store.Unconfined().Create(context.Background(), name)
	ts.Check(err)
	defer file.Abort()
	w, err := format.NewWriter(file, name, table.Columns(), table.Metadata())
	ts.Check(err)
	ts.Check(codec.Each(table, codec.AllColumns(table), w.Write))
	ts.Check(w.Close())
	ts.Check(store.Commit(file))
}
