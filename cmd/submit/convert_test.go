package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/codectest"
	"github.com/mixseg/mixseg/codec/edf/edftest"
	"github.com/mixseg/mixseg/codec/format"
	"github.com/mixseg/mixseg/pipeline/testbed"
	"github.com/mixseg/mixseg/schemas"
)

// A ward is a folder to run submit in. Nothing that submit prints there may name the patient.
type ward struct {
	*testing.T
	folder string
}

func (w ward) write(name string, data []byte) {
	path := filepath.Join(w.folder, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		w.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o600); err != nil {
		w.Fatal(err)
	}
}

func (w ward) submit(status int, args ...string) string {
	w.Helper()
	command := testbed.Command(w, "submit", args...)
	command.Dir = w.folder
	out, _ := command.CombinedOutput()
	if command.ProcessState.ExitCode() != status || bytes.Contains(out, []byte("Secret")) {
		w.Fatalf("submit %v: status %d\n%s", args, command.ProcessState.ExitCode(), out)
	}
	return string(out)
}

func (w ward) table(path string) codec.Table {
	w.Helper()
	data := codectest.ReadFile(w, filepath.Join(w.folder, path))
	table, err := format.Open(bytes.NewReader(data), int64(len(data)), codec.OpenOptions{Name: path})
	if err != nil {
		w.Fatal(err)
	}
	if rows, _ := codectest.Rows(table); strings.Contains(fmt.Sprint(rows, table.Metadata())+string(data), "Secret") {
		w.Errorf("%s names the patient", path)
	}
	return table
}

func (w ward) column(path, name string) string {
	w.Helper()
	table := w.table(path)
	column, err := codec.Find(table.Columns(), name)
	rows, _ := codectest.Rows(table)
	if err != nil {
		w.Fatal(err)
	}
	var cells []string
	for _, row := range rows {
		cells = append(cells, row[column])
	}
	return strings.Join(cells, " ")
}

func TestRecordingsFromConvertToRun(t *testing.T) {
	w := ward{t, t.TempDir()}
	// A minute of fast waves, half a minute unrecorded, and a minute of slow ones.
	recording := edftest.Recording{
		Onsets: slices.Concat(edftest.Seconds(0, 60), edftest.Seconds(90, 150)),
		Notes:  []string{edftest.Note(0, 150, "Sleep stage R"), edftest.Note(5, 1, "Mrs Secret coughs")},
		Signals: []edftest.Signal{{Label: "EEG C3-M2", Unit: "uV", Rate: 128, At: func(s float64) float64 {
			return edftest.Sine(map[bool]float64{true: 20, false: 2}[s < 60], 50)(s) + edftest.Sine(1, 1)(s)
		}}},
	}.Bytes()
	for _, name := range []string{"SC4001E0-PSG.edf", "sub-01/sub-01_eeg.edf", "own.edf"} {
		w.write("nights/"+name, recording)
	}
	w.write("nights/SC4001EC-Hypnogram.edf", edftest.Recording{
		Onsets: []float64{0}, Notes: []string{edftest.Note(0, 60, "Sleep stage W"), edftest.Note(90, 60, "Sleep stage 4")},
	}.Bytes())
	w.write("nights/sub-01/sub-01_events.tsv", []byte("onset\tduration\ttrial_type\n30\t60\tN1\n"))
	w.write("nights/participants.tsv", []byte("participant_id\tname\nsub-01\tSecret\n"))

	w.submit(0, "convert", "nights", "--labels", "nights", "--channels", "c=c3-m2", "--bands", "slow=0.5-4", "--out", "features")
	for name, want := range map[string]string{"SC4001E0-PSG": "W W ∅ N3 N3", "sub-01/sub-01_eeg": "∅ N1 N1 ∅ ∅", "own": "REM REM REM REM REM"} {
		if got := w.column("features/"+name+".edf.parquet", "label"); got != want {
			t.Errorf("%s has the labels %s, want %s", name, got, want)
		}
	}

	model := `{"version": 1, "states": ["W", "N3"], "recipe": %s, "components": [{"name": "a", "weight": 1, "initial": [0.5, 0.5],
		"transition": [[0.9, 0.1], [0.2, 0.8]], "emissions": [{"family": "gaussian", "columns": ["c_slow"], "mean": [[-1], [2.5]], "variance": [[1], [1]]}]}]}`
	recipe := w.table("features/own.edf.parquet").Metadata()[schemas.RecipeKey]
	w.write("model.json", fmt.Appendf(nil, model, recipe))
	w.submit(0, "run", "nights/SC4001E0-PSG.edf", "nights/SC4001EC-Hypnogram.edf", "nights/own.edf", "--model", "model.json", "--out", "out")
	const aligned = "out/alignments/own.edf.parquet"
	if got := w.column(aligned, "state"); got != "W W W N3 N3" {
		t.Errorf("states %s", got)
	}
	if got, want := w.column(aligned, "c_slow"), w.column("features/own.edf.parquet", "c_slow"); got != want || !strings.Contains(got, " ∅ ") {
		t.Errorf("run computed %s, and convert %s", got, want)
	}
	if got := w.table(aligned).Metadata(); got[schemas.RecipeKey] != recipe || got[schemas.StepSecondsKey] != "30" {
		t.Errorf("the alignments' metadata is %v", got)
	}
	for _, name := range []string{"out/_batch.json", "features/_batch.json"} {
		if bytes.Contains(codectest.ReadFile(t, filepath.Join(w.folder, name)), []byte("Secret")) {
			t.Errorf("%s names the patient", name)
		}
	}
	w.submit(0, "run", "features", "--model", "model.json", "--out", "again")
	for want, flags := range map[string][]string{"other epochs": {"--epoch=10", "--bands=slow=0.5-4"}, "other bands": {"--bands=slow=1-3"}} {
		w.submit(0, append([]string{"convert", "nights/own.edf", "--channels", "c=C3-M2", "--out", want}, flags...)...)
		if out := w.submit(2, "run", want, "--model", "model.json", "--out", "refused"); !strings.Contains(out, "converted with "+want) {
			t.Error(out)
		}
	}
	if out := w.submit(1, "convert", "nights/own.edf", "--channels", "Pz", "--out", "none"); !strings.Contains(out, `has "EEG C3-M2" (128 Hz)`) {
		t.Error(out)
	}
}

func TestDefaultConversionGivesTheCorpusFeatures(t *testing.T) {
	corpus, err := filepath.Abs(codectest.Corpus(t, "."))
	if err != nil {
		t.Fatal(err)
	}
	w := ward{t, t.TempDir()}
	w.submit(0, "convert", corpus+"/edf/edfio_short_psg.edf", "--labels", corpus+"/edf/edfio_SC4001EC-Hypnogram.edf", "--out", "out")
	const path = "out/edfio_short_psg.edf.parquet"
	converted, published := w.table(path), ward{t, corpus}.table("sleep/whole_recordings.parquet")
	for _, column := range converted.Columns()[2:12] {
		got, _ := codectest.Numbers(converted, column.Name)
		if want, err := codectest.Numbers(published, column.Name); err != nil || !floats.EqualApprox(got, want[:10], 1e-6) {
			t.Errorf("%s is %v (%v)", column.Name, got, err)
		}
	}
	if got := w.column(path, "label"); got != "W W W W W W W W W W" {
		t.Errorf("labels %s", got)
	}
}
