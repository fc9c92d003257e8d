// Command method reproduces the experiments behind docs/method.md. It draws the
// figures into a folder and prints the tables, the same on every run.
//
//	go run ./bench/method -out docs
package main

import (
	"context"
	"flag"
	"math"
	"os"
	"path/filepath"

	"github.com/mixseg/mixseg/bench/internal/measure"
	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/emission"
)

func main() {
	out := flag.String("out", "docs", "the folder for the figure")
	trials := flag.Int("trials", 500, "random mixtures for each row of the comparison")
	flag.Parse()
	drawLadders(filepath.Join(*out, "ladders.png"), climb("A", reconstruction(false)), climb("B", reconstruction(true)))
	compareMethods(*trials)
	compareAlphas(*trials)
	lieDetector(measure.Must(os.ReadFile("examples/lie-detector/model.json")))
}

var ctx = context.Background()

func decode(mixture *segment.Mixture, o segment.Options, seq emission.Sequence) *segment.Result {
	return measure.Must(measure.Must(mixture.NewDecoder(o)).Decode(ctx, seq))
}

// accuracy is the share of a rung's path that is right.
func accuracy(result *segment.Result, rung int, truth []uint8) float64 {
	right := 0
	for t, state := range measure.Must(result.Path(ctx, rung)) {
		if state == truth[t] {
			right++
		}
	}
	return float64(right) / float64(len(truth))
}

func impossible(r segment.Rung) bool { return math.IsInf(r.LogPath, -1) }
