package format_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/mixseg/mixseg/codec/codectest"
)

const script = "testdata/test_interop.py"

// checkWithPython extends each file, and has the script compare what was read and written here
// with what pyarrow, DuckDB and polars make of the same files.
func checkWithPython(t *testing.T, paths []string) {
	if len(paths) == 0 {
		t.Fatal("no files")
	}
	rng, folder := rand.New(rand.NewPCG(7, 7)), t.TempDir()
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			data := codectest.ReadFile(t, path)
			table, err := openBytes(path, data)
			if err != nil {
				t.Fatal(err)
			}
			var longer bytes.Buffer
			if _, err := extendRandom(rng, &longer, table); err != nil {
				t.Fatal(err)
			}
			if table, err = openBytes(path, longer.Bytes()); err != nil {
				t.Fatal(err)
			}
			cells, err := codectest.Cells(table)
			if err != nil {
				t.Fatal(err)
			}
			out := filepath.Join(folder, filepath.Base(path))
			save(t, out, longer.Bytes())
			save(t, out+".json", must(json.Marshal(cells)))
			damage(t, rng, path, data, min(200, 1e6/len(data)))
		})
	}
	codectest.Python(t, append([]string{script, "check", folder}, paths...)...)
}

func save(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestFilesOfOtherWritersAndOurOwn(t *testing.T) {
	folder := t.TempDir()
	codectest.Python(t, script, "write", folder)
	for seed, rows := range []int{0, 5, 9000} {
		for _, name := range writable {
			data, _ := writeRandom(t, rand.New(rand.NewPCG(uint64(seed), 8)), name, rows)
			save(t, filepath.Join(folder, "own"+strconv.Itoa(rows)+name), data)
		}
	}
	checkWithPython(t, must(filepath.Glob(filepath.Join(folder, "*"))))
}

func TestCorpusReadsAsInPyarrow(t *testing.T) {
	var paths []string
	for _, pattern := range []string{"parquet-testing/*.parquet", "writers/*.parquet", "writers/*.arrow*"} {
		paths = append(paths, must(filepath.Glob(codectest.Corpus(t, pattern)))...)
	}
	checkWithPython(t, paths)
}

func TestChecksumsAreVerified(t *testing.T) {
	data := codectest.ReadFile(t, codectest.Corpus(t, "parquet-testing/plain-dict-uncompressed-checksum.parquet"))
	data[30] ^= 1 // in the first dictionary's only value
	_, err := codectest.Drain(must(openBytes("t.parquet", data)))
	if err == nil || !strings.Contains(err.Error(), "checksum") {
		t.Errorf("got %v, want a failed checksum", err)
	}
}
