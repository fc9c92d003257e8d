package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/mixseg/mixseg/codec/edf/edftest"
	"github.com/mixseg/mixseg/pipeline/testbed"
)

// A reader has a clone, some files of their own and a shell.
type reader struct {
	*testing.T
	folder string
}

func newReader(t *testing.T) reader {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no sh on PATH")
	}
	t.Parallel()
	r := reader{t, t.TempDir()}
	if err := os.CopyFS(filepath.Join(r.folder, "examples"), os.DirFS(filepath.Join(testbed.Root(), "examples"))); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r reader) write(name string, data []byte) {
	name = filepath.Join(r.folder, name)
	if err := cmp.Or(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, data, 0o644)); err != nil {
		r.Fatal(err)
	}
}

// run runs a command line, and returns what it printed.
func (r reader) run(line string) string {
	r.Helper()
	var stderr bytes.Buffer
	shell := exec.CommandContext(r.Context(), "sh", "-c", line)
	shell.Dir, shell.Stderr = r.folder, &stderr
	shell.Env = testbed.Env("PATH=" + filepath.Dir(testbed.Binary(r, "submit")) + string(os.PathListSeparator) + os.Getenv("PATH"))
	out, err := shell.Output()
	if err != nil {
		r.Fatalf("%s: %v\n%s", line, err, &stderr)
	}
	return string(out)
}

// follow runs the commands of a page of the manual, and returns what each printed, by its first two words.
func (r reader) follow(page string) map[string]string {
	text, err := os.ReadFile(filepath.Join(testbed.Root(), "docs", page))
	if err != nil {
		r.Fatal(err)
	}
	printed := map[string]string{}
	for _, block := range regexp.MustCompile("(?s)```sh\r?\n(.*?)```").FindAllSubmatch(text, -1) {
		for line := range strings.Lines(string(block[1])) {
			words := strings.Fields(line)
			if _, err := exec.LookPath(words[0]); err == nil || words[0] == "submit" {
				printed[words[0]+" "+words[1]] = r.run(strings.TrimSpace(line))
			}
		}
	}
	return printed
}

// figure returns the nth number after a word that starts a line.
func (r reader) figure(text, word string, n int) float64 {
	r.Helper()
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) > n && fields[0] == word {
			if x, err := strconv.ParseFloat(fields[n], 64); err == nil {
				return x
			}
		}
	}
	r.Fatalf("no figure for %s in:\n%s", word, text)
	return 0
}

func TestEEGWalkThrough(t *testing.T) {
	r, rng := newReader(t), rand.New(rand.NewPCG(1, 2))
	stages, rhythms := []string{"W", "1", "2", "3", "R"}, []float64{10, 6, 14, 1.5, 40}
	const stay, seconds = 300, 3000
	wave := func(at float64) float64 {
		return 40*math.Sin(2*math.Pi*rhythms[int(at/stay)%5]*at) + 10*rng.NormFloat64()
	}
	hypnogram := edftest.Recording{Onsets: []float64{0}}
	for at := 0; at < seconds; at += stay {
		hypnogram.Notes = append(hypnogram.Notes, edftest.Note(float64(at), stay, "Sleep stage "+stages[at/stay%5]))
	}
	for _, name := range []string{"nights/a", "nights/b", "scored/c", "scored/d", "held-out/e"} {
		r.write(name+".edf", edftest.Recording{
			Onsets:  edftest.Seconds(0, seconds),
			Signals: []edftest.Signal{{Label: "EEG Fpz-Cz", Unit: "uV", Rate: 100, At: wave}, {Label: "EEG Pz-Oz", Unit: "uV", Rate: 100, At: wave}},
		}.Bytes())
		if !strings.HasPrefix(name, "nights") {
			r.write(name+"-Hypnogram.edf", hypnogram.Bytes())
		}
	}

	if kappa := r.figure(r.follow("eeg.md")["submit evaluate"], "state", 3); kappa < 0.95 {
		t.Errorf("κ is %g on stages that are easy to tell apart", kappa)
	}
	if got := r.run(`awk 'NR > 1 {sum += $2} END {print sum}' hypnograms/b_events.tsv; grep -c '' epochs.csv`); got != "3000\n201\n" {
		t.Errorf("seconds in a hypnogram, and lines in epochs.csv: %q", got)
	}
	if page := r.run("cat staged/report.html"); !strings.Contains(page, ">Hypnogram<") || strings.Contains(page, "Patient_Secret") {
		t.Error("the report has no hypnogram, or names the patient")
	}

	// A pause in a recording is a pause in its events.
	r.write("paused.edf", edftest.Recording{
		Onsets:  append(edftest.Seconds(0, 120), edftest.Seconds(180, 300)...),
		Signals: []edftest.Signal{{Label: "EEG Fpz-Cz", Unit: "uV", Rate: 100, At: wave}, {Label: "EEG Pz-Oz", Unit: "uV", Rate: 100, At: wave}},
	}.Bytes())
	r.run("submit run paused.edf --model my-model.json --out paused")
	if got := r.run("submit export paused --format events --out - | cut -f 1-3"); got != "onset\tduration\ttrial_type\n0\t120\tW\n180\t120\tW\n" {
		t.Errorf("events of a recording with a pause:\n%s", got)
	}
}

func TestDNAWalkThrough(t *testing.T) {
	r, rng := newReader(t), rand.New(rand.NewPCG(3, 4))
	var fasta, known bytes.Buffer
	zipped := gzip.NewWriter(&fasta)
	for _, name := range []string{"chr2", "chr1"} {
		bases := make([]byte, 30000)
		for i := range bases {
			island := i%10000 >= 4000 && i%10000 < 5500
			if bases[i] = "AAATTTCCGG"[rng.IntN(10)]; island {
				bases[i] = "ATCCCGGG"[rng.IntN(8)]
			} else if i > 0 && bases[i-1] == 'C' && bases[i] == 'G' && rng.IntN(5) > 0 {
				bases[i] = 'A'
			}
			if i%10000 == 4000 {
				fmt.Fprintf(&known, "%s\t%d\t%d\n", name, i, i+1500)
			}
		}
		copy(bases[8000:], strings.Repeat("N", 500))
		fmt.Fprintf(zipped, ">%s made up\n%s\n", name, bases)
	}
	zipped.Close()
	r.write("genome.fa.gz", fasta.Bytes())
	r.write("known.bed", known.Bytes())

	printed := r.follow("dna.md")
	if f1 := r.figure(printed["submit evaluate"], "island", 3); f1 < 0.9 {
		t.Errorf("F1 is %g on planted islands", f1)
	}
	if got := r.run("cut -f 1,4 islands.bed | uniq -c"); !regexp.MustCompile(`^ *3 chr1\tisland\n *3 chr2\tisland\n$`).MatchString(got) {
		t.Errorf("islands.bed has\n%s", got)
	}
	if got, ran := printed["bedtools intersect"]; ran && strings.TrimSpace(got) != "6" {
		t.Errorf("bedtools finds %s of the 6 islands", got)
	}
	if got := r.run(`awk '{sum += $3 - $2} END {print sum}' domains.bed`); got != "59000\n" {
		t.Errorf("domains.bed covers %s bases, want all but the Ns", got)
	}
}

func TestExampleModelsOnTheCorpus(t *testing.T) {
	if os.Getenv("MIXSEG_CORPUS") == "" {
		t.Skip("MIXSEG_CORPUS is not set")
	}
	r := newReader(t)
	r.run(`submit run "$MIXSEG_CORPUS/edf/edfio_short_psg.edf" --model examples/sleep/model.json --out psg`)
	if got := r.run("submit export psg --format events --out - | cut -f 1-3"); got != "onset\tduration\ttrial_type\n0\t300\tW\n" {
		t.Errorf("five minutes awake gave\n%s", got)
	}

	r.run(`submit run "$MIXSEG_CORPUS/dna/rRNA16S.gold.fasta.gz" --model examples/cpg/model.json --out genes && submit report genes`)
	if got := r.run("submit export genes --format bed --out - | cut -f 1 | uniq | wc -l"); strings.TrimSpace(got) != "5181" {
		t.Errorf("the track has %s genes", got)
	}

	r.run(`submit run "$MIXSEG_CORPUS/dna/cpg_regions.fa.gz" --model examples/cpg/model.json --out cpg`)
	if got := r.run("submit export cpg --format bed --out all.bed"); !strings.Contains(got, "Left out 100,000 positions") {
		t.Errorf("the run of N: %s", got)
	}
	if _, err := exec.LookPath("bedtools"); err != nil {
		t.Skip("there is no bedtools on PATH")
	}
	r.run("submit export cpg --format bed --states island --out islands.bed && bedtools merge -i all.bed") // merge needs sorted input
	found := r.run(`printf 'found '; bedtools intersect -u -a "$MIXSEG_CORPUS/dna/cpg_islands.bed" -b islands.bed | wc -l`)
	if t.Log(found); r.figure(found, "found", 1) < 55 {
		t.Errorf("%s of 67 islands", found)
	}
}
