package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/mixseg/mixseg/pipeline/usage"
)

func FuzzFlagsFirst(f *testing.F) {
	f.Add("a.csv --model m.json --prove b.csv --out=results -- --c.csv")
	f.Add("--out")
	app := newApp()
	words := func(args []string) []string {
		return slices.DeleteFunc(slices.Sorted(slices.Values(args)), func(arg string) bool { return arg == "--" })
	}
	f.Fuzz(func(t *testing.T, line string) {
		args := append([]string{"submit", "run"}, strings.Split(line, " ")...)
		moved, err := flagsFirst(app, args)
		switch {
		case err != nil && !usage.Is(err):
			t.Errorf("%q: %v is not marked as the caller's mistake", line, err)
		case err == nil && moved[2] != "--help" && !slices.Equal(words(moved), words(args)):
			t.Errorf("%q became %q", args, moved)
		}
	})
}

func FuzzBands(f *testing.F) {
	f.Add("delta=0.5-4, sigma = 12 - 15")
	f.Fuzz(func(t *testing.T, text string) {
		items := strings.Split(text, ",")
		if bands, err := parseBands(items); err == nil && len(bands) != len(items) || err != nil && !usage.Is(err) {
			t.Errorf("%q gives %v, %v", text, bands, err)
		}
	})
}
