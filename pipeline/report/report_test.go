package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mixseg/mixseg/pipeline/testbed"
	"github.com/mixseg/mixseg/schemas"
)

// A desk is a folder in which to run submit.
type desk struct {
	*testing.T
	folder string
}

func newDesk(t *testing.T) desk {
	t.Parallel()
	return desk{t, t.TempDir()}
}

func (d desk) write(name, text string) {
	name = filepath.Join(d.folder, name)
	if err := cmp.Or(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
		d.Fatal(err)
	}
}

func (d desk) submit(status int, args ...string) string {
	d.Helper()
	command := testbed.Command(d, "submit", args...)
	command.Dir = d.folder
	out, _ := command.CombinedOutput()
	if command.ProcessState.ExitCode() != status {
		d.Fatalf("submit %v: %v\n%s", args, command.ProcessState, out)
	}
	return string(out)
}

func (d desk) report(place string, args ...string) string {
	d.Helper()
	d.submit(0, append([]string{"report", place}, args...)...)
	page, err := os.ReadFile(filepath.Join(d.folder, place, schemas.ReportFile))
	if err != nil {
		d.Fatal(err)
	}
	return string(page)
}

func (d desk) expect(page string, parts ...string) {
	d.Helper()
	for _, part := range parts {
		if !strings.Contains(page, part) {
			d.Errorf("the page lacks %q", part)
		}
	}
	for _, fault := range []string{"NaN", "Inf", "ZgotmplZ", "%!"} {
		if before, _, found := strings.Cut(page, fault); found && !strings.Contains(before[strings.LastIndexByte(before, '<'):], "base64") {
			d.Errorf("the page has %s after %q", fault, before[len(before)-80:])
		}
	}
}

// model returns a mixture in which the columns of state k have mean 10k.
func model(states []string, components, columns int, stay float64) string {
	k := len(states)
	var names []string
	for i := range columns {
		names = append(names, fmt.Sprint("x", i))
	}
	var transition, mean [][]float64
	for i := range k {
		transition, mean = append(transition, slices.Repeat([]float64{(1 - stay) / float64(k)}, k)), append(mean, slices.Repeat([]float64{10 * float64(i)}, columns))
		transition[i][i] += stay
	}
	type object = map[string]any
	component := object{
		"weight": 1 / float64(components), "initial": slices.Repeat([]float64{1 / float64(k)}, k), "transition": transition,
		"emissions": []object{{"family": "gaussian", "columns": names, "mean": mean, "variance": slices.Repeat([][]float64{slices.Repeat([]float64{1}, columns)}, k)}},
	}
	text, _ := json.Marshal(object{"version": 1, "states": states, "components": slices.Repeat([]object{component}, components)})
	return string(text)
}

// manySequences writes sequences s0, s1… of 10 rows in one state and 20 in the next. That named odd fits badly.
func (d desk) manySequences(n int) {
	rows, rng := []string{"sequence_id,x0", "odd,1000"}, rand.New(rand.NewPCG(1, 2))
	for i := range n * 30 {
		rows = append(rows, fmt.Sprintf("s%d,%.3f", i/30, 10*float64(min(i%30/10, 1))+rng.Float64()))
	}
	d.write("in.csv", strings.Join(rows, "\n"))
	d.write("model.json", model([]string{"low", "high"}, 2, 1, 0.9))
}

func TestThePageSumsUpAllAndDrawsAFew(t *testing.T) {
	d := newDesk(t)
	d.manySequences(500)
	d.submit(0, "run", "in.csv", "--model", "model.json", "--out", "out")
	page := d.report("out", "--epoch", "30", "--sequence", "s333", "--sequence", "in.csv:s444")
	d.expect(page, "<dd>501</dd>", "24 of 501 are drawn", "<td>33.3%</td><td>41.7 h</td><td>500</td><td>5 min</td>", "<td>501</td><td>10 min</td>",
		"<h3>s333 ", "<h3>s444 ", "<h3>odd ", "PMAP, α = 0", "hybrid, α = 0.5", "Viterbi, α = 1", "Pointwise term")
	_, worst, _ := strings.Cut(page, "Worst fit")
	if first, _, _ := strings.Cut(worst, "</a>"); !strings.HasSuffix(first, ">odd") || strings.Index(page, "<h3>s333") > strings.Index(page, "<h3>s0 ") {
		t.Error("the worst fit does not lead its list, or the sequence asked for is not the first drawn")
	}
	if d.report("out", "--epoch", "30", "--sequence", "s333", "--sequence", "in.csv:s444") != page {
		t.Error("a second report differs")
	}
}

func TestThePageSaysWhatTheBatchLacks(t *testing.T) {
	d := newDesk(t)
	d.manySequences(3)
	for i, c := range []struct{ flags, want []string }{
		{[]string{"--tables", "alignments"}, []string{"no diagnostics table", "<td>3</td><td>10</td>", "Viterbi, α = 1"}},
		{[]string{"--tables", "segments"}, []string{"no alignments table", "<td>3</td><td>10</td>", ">Observations</text>"}},
		{[]string{"--tables", "diagnostics"}, []string{"only a diagnostics table", "Pointwise term"}},
		{[]string{"--keep-alphas", "none"}, []string{"--keep-alphas 0,1"}},
		{[]string{"--method", "continuation", "--alpha", "auto", "--prefix", "p_"}, []string{"needs --method full", "--alpha auto", "Viterbi, α = 1"}},
	} {
		place := fmt.Sprint("out", i)
		d.submit(0, append([]string{"run", "in.csv", "--model", "model.json", "--out", place}, c.flags...)...)
		d.expect(d.report(place), c.want...)
	}
	d.write("in.csv", "sequence_id,position,x0\na,1,0\na,1,0\n")
	d.expect(d.report("out1"), "Some paths are not drawn")
	d.submit(1, "run", "in.csv", "--model", "model.json", "--out", "failed")
	d.expect(d.report("failed"), "two observations have position 1")
	if out := d.submit(2, "report", "failed", "--sequence", "a"); !strings.Contains(out, `"a" failed`) {
		t.Error(out)
	}
}

func TestThePageStaysSmall(t *testing.T) {
	var many []string
	for k := range 256 {
		many = append(many, fmt.Sprintf("a state with the long name %d", k))
	}
	for name, c := range map[string]struct {
		model                    string
		sequences, length, steps string
	}{
		"noisy paths":     {model(many[:128], 1, 12, 0), "24", "3000", "1"},
		"a large mixture": {model(many[:64], 32, 24, 0.5), "2", "50", "1"},
		"many rungs":      {model(many[:3], 2, 1, 0.5), "24", "20", "1000"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.write("model.json", c.model)
			d.submit(0, "simulate", "--model", "model.json", "--out", "in.parquet", "--sequences", c.sequences, "--length", c.length, "--seed", "1")
			d.submit(0, "run", "in.parquet", "--model", "model.json", "--out", "out", "--steps", c.steps, "--keep-alphas", "0,0.2,0.8,1")
			page := d.report("out")
			if d.expect(page, "Transitions", "Pointwise term"); len(page) > 10e6 {
				t.Errorf("the page has %d bytes", len(page))
			}
			t.Log(len(page), "bytes")
		})
	}
}

func TestFormats(t *testing.T) {
	_, ticks := span{-1000.26, -1000.01}.ticks(5)
	for _, pair := range [][2]string{
		{number(1234.5678), "1,235"}, {number(-0.012345), "−0.0123"}, {number(math.Inf(-1)), "−∞"}, {number(2e-7), "2e−7"},
		{percent(0.99999), ">99.9%"}, {percent(1e-9), "<0.1%"}, {probability(0.99996), "0.99996"},
		{seconds.format(270), "4.5 min"}, {bases.format(25e4), "250 kb"}, {clip(5, "abcdefgh"), "ab…gh"},
		{strings.Join(ticks, " "), "−1,000.25 −1,000.2 −1,000.15 −1,000.1 −1,000.05"},
		{steps([]int{0, 0, 9, 9, 9, 4}, 0), "h2V9h3V4h1"},
	} {
		if pair[0] != pair[1] {
			t.Errorf("got %q, want %q", pair[0], pair[1])
		}
	}
}
