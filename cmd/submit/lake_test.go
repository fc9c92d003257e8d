package main

import (
	"net/http"
	"path"
	"path/filepath"
	"sync"
	"testing"

	"github.com/mixseg/mixseg/pipeline/testbed"
)

// The lake answers a job only once it has asked for several files, so one that reads them in turn never ends.
func TestSmallFilesOnS3AreFetchedTogether(t *testing.T) {
	const files, together = 40, 5
	lake, local := testbed.S3(t), writeTremors(t, t.TempDir(), files, 100, 50)
	testbed.Setenv(t, lake.Env...)
	testbed.Upload(t, local, lake.Place+"/in")
	for verb, options := range map[string][]string{
		"run": {"--model", lieDetector(), "--out", lake.Place + "/out"},
		"fit": {"--from", lieDetector(), "--out", filepath.Join(t.TempDir(), "model.json")},
	} {
		var mu sync.Mutex
		asked, again, enough := map[string]int{}, 0, make(chan struct{})
		lake.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
			if input, _ := path.Match("/lake/in/*.parquet", r.URL.Path); !input || path.Base(r.URL.Path) == "000000.parquet" {
				return false // fit also reads the first for its columns
			}
			mu.Lock()
			asked[r.URL.Path]++
			planning := asked[r.URL.Path] == 1
			if !planning {
				if again++; again == together {
					close(enough)
				}
			}
			mu.Unlock()
			if !planning {
				select {
				case <-enough:
				case <-r.Context().Done():
				}
			}
			return false
		})
		command := testbed.Command(t, "submit", append([]string{verb, lake.Place + "/in", "--jobs", "1"}, options...)...)
		command.Env = testbed.Env(lake.Env...)
		status := testbed.Start(t, command).Status()
		mu.Lock()
		if status != 0 || len(asked) != files-1 || again != files-1 {
			t.Errorf("%s exits with %d, after asking for %d files and then %d more times", verb, status, len(asked), again)
		}
		mu.Unlock()
	}
}
