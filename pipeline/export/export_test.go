package export

import (
	"bytes"
	"encoding/csv"
	"errors"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/pipeline/results"
)

func TestFormulasBecomeText(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+A1": "'+A1", "-A1": "'-A1", "@SUM(1)": "'@SUM(1)", " =1": "' =1", "\t1": "\"'\t1\"", "-1-1": "'-1-1", "＝1": "'＝1",
		"-1.5e3": "-1.5e3", "-": "-", "+": "+", "A+": "A+", "": "", "a;=1": `"a;=1"`,
	} {
		if got := string(appendText(nil, text, ',')); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func FuzzCellsReadBack(f *testing.F) {
	for _, seed := range []string{"a,\"b\"\n", "=1", " @x", "-2", "-2+3"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		cells, err := csv.NewReader(bytes.NewReader(appendText([]byte("x,"), text, ','))).Read()
		if text = strings.ReplaceAll(text, "\r\n", "\n"); err != nil || len(cells) != 2 || cells[1] != text && cells[1] != "'"+text {
			t.Fatalf("%q reads back as %q, %v", text, cells, err)
		}
		cell := strings.TrimSpace(cells[1])
		if _, err := strconv.ParseFloat(cell, 64); len(cell) > 1 && strings.IndexAny(cell, "=+-@") == 0 && errors.Is(err, strconv.ErrSyntax) {
			t.Fatalf("%q is a formula", cell)
		}
	})
}

func TestListsAreJSON(t *testing.T) {
	c := cellWriter{Column: codec.Column{Type: codec.Text, List: true}}
	v := &codec.Vector{
		Dictionary: &codec.Dictionary{Values: []string{"a,b"}}, Codes: []int32{0, 0}, Null: []bool{false, true},
		Ends: []int{2, 2, 2}, NullLists: []bool{false, true, false},
	}
	for row, want := range []string{`"[""a,b"",null]"`, "", "[]"} {
		if got := string(c.append(nil, v, row)); got != want {
			t.Errorf("row %d is %s, want %s", row, got, want)
		}
	}
}

func TestFileNames(t *testing.T) {
	n := &namer{taken: map[string]int{}}
	for _, c := range []struct {
		source, id string
		want       string
	}{
		{"sub-01/eeg/sub-01_task-sleep_eeg.edf", "sub-01/eeg/sub-01_task-sleep_eeg", "sub-01_task-sleep"},
		{"01/night.edf", "01/night", "01_night"},
		{"table.csv.gz", "table.csv.gz", "table"},
		{"a.csv", "\u00e9", "a_\u00e9"},
		{"a.csv", "E\u0301", "a_E\u0301~2"},
	} {
		q := &results.Sequence{Key: results.Key{Source: c.source, ID: c.id}, Anonymous: c.source == c.id}
		if got := n.name(q, true); got != c.want+"_events.tsv" {
			t.Errorf("%q of %s is named %s", c.id, c.source, got)
		}
	}
}

func FuzzFileNamesArePlainAndDistinct(f *testing.F) {
	f.Add("../../etc/passwd", `..\x`)
	f.Add("CON.", "con")
	f.Add(strings.Repeat("é", 200), strings.Repeat("é", 201))
	f.Add("", "\x00")
	f.Fuzz(func(t *testing.T, a, b string) {
		n, seen := &namer{taken: map[string]int{}}, map[string]bool{}
		for _, id := range []string{a, b, a} {
			name := n.name(&results.Sequence{Key: results.Key{ID: id}}, false)
			if !filepath.IsLocal(name) || strings.ContainsAny(name, `/\:`) || len(name) > 200 || seen[fold(name)] {
				t.Fatalf("%q is named %q", id, name)
			}
			seen[fold(name)] = true
		}
	})
}
