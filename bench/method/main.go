// Command method reproduces the experiments behind docs/method.md. It draws the
// figures into a folder and prints the tables, the same on every run.
//
//	go run ./bench/method -out docs
package main

import (
	"context"
	"flag"
	"log"
	"math"
	"os"
	"path/filepath"

	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/emission"
)

func main() {
	out := flag.String("out", "docs", "the folder for the figure")
	trials := flag.Int("trials", 500, "random mixtures for each row of the comparison")
	flag.Parse()
	log.SetFlags(0)
	drawLadders(filepath.Join(*out, "ladders.png"), climb("A", reconstruction(false)), climb("B", reconstruction(true)))
	compareMethods(*trials)
	compareAlphas(*trials)
	lieDetector(must(os.ReadFile("examples/lie-detector/model.json")))
}

// must ends the program on an error, which here is a mistake in the program.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

var ctx = context.Background()

func decode(mixture *segment.Mixture, o segment.Options, seq emission.Sequence) *segment.Result {
	return must(must(mixture.NewDecoder(o)).Decode(ctx, seq))
}

// accuracy is the share of a rung's path that is right.
func accuracy(result *segment.Result, rung int, truth []uint8) float64 {
	right := 0
	for t, state := range must(result.Path(ctx, rung)) {
		if state == truth[t] {
			right++
		}
	}
	return float64(right) / float64(len(truth))
}

func impossible(r segment.Rung) bool { return math.IsInf(r.LogPath, -1) }
