// Command scaling times everything that users call, at a usual size and at ten
// times it, and then a whole chromosome. It prints the tables of docs/performance.md.
//
//	go run ./bench/scaling [-only REGEXP]
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/mixseg/mixseg/bench/internal/measure"
)

// bench is a scratch folder and the binaries under test.
type bench struct {
	folder, submit, plain string
}

func (b *bench) path(name string) string { return filepath.Join(b.folder, name) }

func main() {
	only := flag.String("only", "", "run the cases whose names match this; the last are called example and chromosome")
	times := flag.Int("times", 2, "runs of each, of which the quickest counts")
	flag.Parse()
	wanted, scratch := regexp.MustCompile(*only), measure.Must(os.MkdirTemp("", "mixseg-scaling"))
	defer os.RemoveAll(scratch)
	b := &bench{folder: filepath.Join(scratch, "case"), submit: measure.Build("submit", scratch), plain: measure.Build("submit", scratch, "-tags=purego")}
	run := func(c testCase, rows int) measure.Cost {
		measure.Check(os.RemoveAll(b.folder))
		measure.Check(os.Mkdir(b.folder, 0o777))
		command := c.prepare(b, rows)
		return measure.Best(*times, b.path("out"), command[0], command[1:]...)
	}

	fmt.Print("| case | rows | CPU ns per row | at 10× the rows | peak MiB at 10× |\n|---|--:|--:|--:|--:|\n")
	for _, c := range cases() {
		if wanted.MatchString(c.name) {
			usual, large := run(c, c.rows), run(c, 10*c.rows)
			fmt.Printf("| %s | %d | %d | %d | %d |\n", c.name, c.rows, usual.CPU.Nanoseconds()/int64(c.rows), large.CPU.Nanoseconds()/int64(10*c.rows), large.Memory>>20)
		}
	}
	fmt.Print("\n| case | rows | wall seconds | CPU seconds | CPU ns per row | peak MiB |\n|---|--:|--:|--:|--:|--:|\n")
	for _, c := range wholeCases() {
		if wanted.MatchString(c.name) {
			cost := run(c, c.rows)
			fmt.Printf("| %s | %d | %.2f | %.2f | %d | %d |\n", c.name, c.rows, cost.Wall.Seconds(), cost.CPU.Seconds(), cost.CPU.Nanoseconds()/int64(c.rows), cost.Memory>>20)
		}
	}
}
