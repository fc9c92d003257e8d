// Command peers times a default `submit run` beside hmmlearn and a numba loop, on
// the same files in the same run, and prints the table of docs/performance.md.
//
//	go run ./bench/peers -peers DIR -python PATH
//
// DIR holds workloads.py, which writes a workload, and peers.py, which decodes one
// and prints its CPU seconds without imports and compilation. submit is timed as a
// whole process.
package main

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/mixseg/mixseg/bench/internal/measure"
	"github.com/mixseg/mixseg/segment/kernel"
)

// targets holds how many times faster than each peer a workload should be.
var targets = map[string][2]float64{"eeg": {10, 2}, "signal": {5, 2}, "dna": {3, 2}, "wide": {14, 2}, "short": {100, 1}}

func main() {
	peers := flag.String("peers", "../shared/peers", "the folder of workloads.py and peers.py")
	python := flag.String("python", cmp.Or(os.Getenv("MIXSEG_PYTHON"), "python3"), "a Python with hmmlearn, numba and pyarrow")
	names := flag.String("workloads", "eeg,signal,dna,wide,short", "which to run")
	seed := flag.String("seed", "0", "of the workloads")
	times := flag.Int("times", 3, "runs of each program, of which the quickest counts")
	flag.Parse()
	scratch := measure.Must(os.MkdirTemp("", "mixseg-peers"))
	defer os.RemoveAll(scratch)
	measure.Check(os.Setenv("NUMBA_CACHE_DIR", scratch))
	submit := measure.Build("submit", scratch)

	fmt.Printf("CPU ns per row, with the %s kernels\n\n", kernel.Level())
	fmt.Print("| workload | rows | hmmlearn | numba | mixseg | over hmmlearn (target) | over numba (target) |\n|---|--:|--:|--:|--:|--:|--:|\n")
	for name := range strings.SplitSeq(*names, ",") {
		folder := filepath.Join(scratch, name)
		measure.Run(*python, filepath.Join(*peers, "workloads.py"), name, folder, *seed)
		out, seconds := filepath.Join(folder, "out"), [2]float64{math.Inf(1), math.Inf(1)}
		for n, peer := range [2]string{"hmmlearn", "numba"} {
			for range *times {
				printed := measure.Run(*python, filepath.Join(*peers, "peers.py"), peer, folder).Stdout
				seconds[n] = min(seconds[n], measure.Must(strconv.ParseFloat(strings.TrimSpace(printed), 64)))
			}
		}
		cost := measure.Best(*times, out, submit, "run", filepath.Join(folder, "data"), "--model", filepath.Join(folder, "model.json"), "--out", out, "--json")
		var summary struct{ Observations float64 }
		measure.Check(json.Unmarshal([]byte(cost.Stdout), &summary))
		perRow := 1e9 / summary.Observations
		fmt.Printf("| %s | %.0f | %.0f | %.0f | %.0f |", name, summary.Observations, seconds[0]*perRow, seconds[1]*perRow, cost.CPU.Seconds()*perRow)
		for n, target := range targets[name] {
			ratio, verdict := seconds[n]/cost.CPU.Seconds(), ""
			if ratio < target {
				verdict = ", missed"
			}
			fmt.Printf(" %.2f× (%g×%s) |", ratio, target, verdict)
		}
		fmt.Println()
		measure.Check(os.RemoveAll(folder))
	}
}
