package labels

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/codectest"
	"github.com/mixseg/mixseg/codec/edf"
	"github.com/mixseg/mixseg/codec/edf/edftest"
	"github.com/mixseg/mixseg/codec/fasta"
)

// night is eight epochs that start at nightStart.
func night() codec.Table {
	data := edftest.Recording{
		Onsets: edftest.Seconds(0, 240), Signals: []edftest.Signal{{Label: "Cz", Unit: "uV", Rate: 100, At: edftest.Sine(3, 9)}},
	}.Bytes()
	table, _ := edf.OpenTable(bytes.NewReader(data), int64(len(data)), codec.OpenOptions{})
	return table
}

var nightStart = time.Date(2003, 2, 1, 23, 59, 30, 0, time.UTC)

func genome(text string) codec.Table {
	table, _ := fasta.Open(strings.NewReader(text), int64(len(text)), codec.OpenOptions{})
	return table
}

// joined returns the label of each of a table's rows, with "-" for null, or else the error.
func joined(table codec.Table, read func() (*Track, error)) string {
	track, err := read()
	if err != nil {
		return err.Error()
	}
	joiner, err := track.Join(table)
	if err != nil {
		return err.Error()
	}
	var labels []string
	err = codec.Each(table, codec.AllColumns(table), func(batch *codec.Batch) error {
		v, err := joiner.Labels(batch)
		for row := range v.Len() {
			labels = append(labels, cmp.Or(v.Text(row), "-"))
		}
		return err
	})
	if err != nil {
		return err.Error()
	}
	return strings.Join(labels, " ")
}

func bed(text string, options Options) func() (*Track, error) {
	return func() (*Track, error) { return ReadBED(strings.NewReader(text), int64(len(text)), options) }
}

func events(text string, options Options) func() (*Track, error) {
	return func() (*Track, error) { return ReadEvents(strings.NewReader(text), int64(len(text)), options) }
}

func hypnogram(data []byte) func() (*Track, error) {
	return func() (*Track, error) {
		return ReadHypnogram(bytes.NewReader(data), int64(len(data)), nightStart, Options{})
	}
}

func scored(start string, notes ...string) []byte {
	return edftest.Recording{Start: start, Onsets: []float64{0}, Notes: notes}.Bytes()
}

func TestHypnogram(t *testing.T) {
	note := edftest.Note
	for want, data := range map[string][]byte{
		"- W N1 N3 N3 - - REM": scored("02.02.0300.00.00", // half a minute later, on the next day
			note(0, 30, "Sleep stage W"), note(30, 30, "Sleep stage 1"), note(60, 30, "Sleep stage 3"), note(90, 30, "Sleep stage 4"),
			note(100, 3, "Mrs Secret snores"), note(120, 30, "Movement time"), note(150, 30, "Sleep stage ?"), note(180, 900, "Sleep stage R")),
		"W N2 N2 N2 REM - - -": scored("01.02.0323.59.00", note(0, 0, "Wake"), note(150, 0, "Sleep_stage_R"), note(60, 0, "N2")),
		"names a sleep stage":  scored("", note(0, 30, "Mrs Secret snores"), note(30, 30, "4")),
		`"W" and "N2" overlap`: scored("", note(0, 60, "W"), note(30, 30, "N2")),
		"start is not a date":  scored("Secret", note(0, 60, "W")),
	} {
		if got := joined(night(), hypnogram(data)); !strings.Contains(got, want) || strings.Contains(got, "Secret") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEvents(t *testing.T) {
	const clean = "onset\tduration\ttrial_type\tvalue\n-5.5\t65.502\tSleep stage 4\t4\n60.000\t30.000\tR\tn/a\n" +
		"100\tn/a\tlights\t1\nn/a\t9\ttone\t2\n150\t30\tn/a\t3\n200\t1000\t007\t4\n"
	for _, c := range []struct {
		text    string
		options Options
		want    string
	}{
		{clean, Options{}, "N3 N3 R - - - - 007"},
		{"\ufeffScored events\r\n" + strings.NewReplacer("\t", ";", ".", ",", "\n", "\r\n", "onset", "Onset").Replace(clean), Options{}, "N3 N3 R - - - - 007"},
		{clean, Options{Only: []string{"R", "007"}, As: "task", Background: "rest"}, "rest rest task rest rest rest rest task"},
		{clean + "10\t5\tarousal\t9\n", Options{}, `"N3" and "arousal" overlap at 10.000 s`},
		{clean + "10\t-5\tarousal\t9\n", Options{}, "event 7 has onset 10 and duration -5"},
		{"onset\tduration\tvalue\n0\t30\t1\n", Options{}, `no column "trial_type"`},
		{"onset\tduration\ttrial_type\n0\t0\ttone\n", Options{}, "no labelled interval"},
	} {
		if got := joined(night(), events(c.text, c.options)); !strings.Contains(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
	if got := joined(genome(">a\nAC"), events(clean, Options{})); !strings.Contains(got, "how long a row lasts") {
		t.Error(got)
	}
}

func TestBED(t *testing.T) {
	const clean, want = "chr1\t3\t4\tx\nchr1\t0\t2\nchr3\t0\t9\tx\n", "region region - x - - -"
	var many string
	for i := range MaxNames + 1 {
		many += fmt.Sprintf("chr1\t%d\t%d\tCpG: %d\n", i, i+1, i)
	}
	for text, want := range map[string]string{
		clean:                 want,
		codectest.Gzip(clean): want,
		"\ufeffbrowser position chr1\ntrack name=\"a b\"\n# note\n\n" + clean: want,
		"chrom\tstart\tend\tname\n" + clean:                                   want,
		strings.NewReplacer("\t", "  ", "\n", "\r").Replace(clean):            want,
		strings.NewReplacer("chr1", `"chr1"`, "\n", "\t\r\n").Replace(clean):  want,
		clean + "chr1\t1\t2\t.\nchr1\t4\t4\ty\n":                              want,
		clean + "chr1\t1\t3\ty\n":                                             `"region" and "y" overlap at chr1:1`,
		clean + "chr1\t1,000\t2,000\n":                                        `line 4: the start "1,000" and end "2,000" must be whole numbers`,
		"chr1\t3.0\t4e+00\tx\nchr1\t0\t2\n":                                   want,
		"chr1\t1.000\t2.000\n":                                                "without separators",
		clean + "chr1\t9\t8\n":                                                "start <= end",
		"chr1,0,2\n":                                                          "line 1: \"chr1,0,2\" is not BED",
		"1\t0\t2\n":                                                           `the sequence "chr1" is "1" in the BED file`,
		many:                                                                  "--label-as",
		strings.Repeat("x", MaxLineBytes+1):                                   "limit of 1 MiB",
	} {
		if got := joined(genome(">chr1\nACGTA\n>chr2\nAC\n"), bed(text, Options{Background: "-"})); !strings.Contains(got, want) {
			t.Errorf("%.60q: got %q, want %q", text, got, want)
		}
	}
}

func TestBEDEqualsPainting(t *testing.T) {
	const length = 3 * codec.BatchRows
	random := rand.New(rand.NewPCG(1, 2))
	want, text := slices.Repeat([]string{"background"}, 2*length), ""
	for range 300 {
		sequence, from := random.IntN(2), random.IntN(length-200)
		to := from + random.IntN(200)
		text += fmt.Sprintf("s%d\t%d\t%d\tname%d\n", sequence, from, to, from)
		for i := from; i < to; i++ {
			want[sequence*length+i] = "island"
		}
	}
	bases := strings.Repeat("A", length)
	if joined(genome(">s0\n"+bases+"\n>s1\n"+bases), bed(text, Options{As: "island"})) != strings.Join(want, " ") {
		t.Error("the labels differ")
	}
}

// fuzz checks that whatever read accepts gives sorted, disjoint intervals.
func fuzz(f *testing.F, seed string, read func(string) func() (*Track, error)) {
	f.Add(seed)
	f.Fuzz(func(t *testing.T, text string) {
		track, err := read(text)()
		if err != nil {
			return
		}
		for _, all := range track.intervals {
			for i, next := range all {
				if !(next.from <= next.to) || i > 0 && all[i-1].to > next.from {
					t.Fatalf("intervals out of order: %v", all)
				}
			}
		}
	})
}

func FuzzBED(f *testing.F) {
	fuzz(f, "track x\na\t5\t9\tb\na 1 6 b\r\n", func(text string) func() (*Track, error) { return bed(text, Options{}) })
}

func FuzzEvents(f *testing.F) {
	fuzz(f, "onset\tduration\ttrial_type\n0\t1.001\ta\n1\t2\tb\n", func(text string) func() (*Track, error) { return events(text, Options{}) })
}

func FuzzHypnogram(f *testing.F) {
	seed := scored("", edftest.Note(0, 30, "Sleep stage W"), edftest.Note(30, 0, "N2"))
	fuzz(f, string(seed), func(text string) func() (*Track, error) { return hypnogram([]byte(text)) })
}
