package edf

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/codectest"
	"github.com/mixseg/mixseg/codec/edf/edftest"
	"github.com/mixseg/mixseg/schemas"
)

func open(data []byte, recipe schemas.Recipe) (codec.Table, error) {
	return OpenTable(bytes.NewReader(data), int64(len(data)), codec.OpenOptions{Name: "ward/night.edf", Recipe: &recipe})
}

func column(t *testing.T, data []byte, recipe schemas.Recipe, name string) []float64 {
	t.Helper()
	table, err := open(data, recipe)
	if err != nil {
		t.Fatal(err)
	}
	values, err := codectest.Numbers(table, name)
	if err != nil {
		t.Fatal(err)
	}
	return values
}

// night has a wave of 10 Hz and 20 units in its EEG channel.
func night(unit string, onsets ...[]float64) edftest.Recording {
	return edftest.Recording{Onsets: slices.Concat(onsets...), Signals: []edftest.Signal{
		{Label: "EEG Fpz-Cz", Unit: unit, Rate: 100, At: edftest.Sine(10, 20)},
		{Label: "Resp", Rate: 1, At: edftest.Sine(0.1, 1)},
	}}
}

func missing(values []float64) (rows []int) {
	for i, x := range values {
		if math.IsNaN(x) {
			rows = append(rows, i)
		}
	}
	return rows
}

func TestBandPowerHoldsAWavesVariance(t *testing.T) {
	// The band from 8 to 13 Hz has 13 frequencies, 100/256 Hz apart, and the wave's variance is 200.
	want := math.Log10(200 / (13 * 100.0 / 256))
	for unit, decades := range map[string]float64{"uV": 0, "\xb5V": 0, "µV": 0, "μV": 0, "mV": 6, "V": 12, "nV": -6, "": 0} {
		for _, bdf := range []bool{false, true} {
			recording := night(unit, edftest.Seconds(0.25, 70))
			recording.BDF = bdf
			got := column(t, recording.Bytes(), schemas.Recipe{}, "fpz_alpha")
			if len(got) != 2 || !(math.Abs(got[1]-want-decades) < 1e-3) {
				t.Errorf("unit %q: got %v, want two of %v", unit, got, want+decades)
			}
		}
	}
}

func TestTableRecordsItsRecipe(t *testing.T) {
	table, err := open(night("uV", edftest.Seconds(0, 30)).Bytes(), schemas.Recipe{})
	if err != nil {
		t.Fatal(err)
	}
	recipe, err := schemas.ParseRecipe([]byte(table.Metadata()[schemas.RecipeKey]))
	if err != nil || !slices.Equal(recipe.Channels, []schemas.Channel{{Label: "EEG Fpz-Cz", Name: "fpz"}}) {
		t.Errorf("recipe %+v, %v", recipe, err)
	}
	if rows, _ := codectest.Rows(table); rows[0][0] != "ward/night" || table.Metadata()[schemas.StepSecondsKey] != "30" {
		t.Errorf("rows %v, metadata %v", rows, table.Metadata())
	}
}

func TestGapsAndFlatEpochsAreMissing(t *testing.T) {
	recording := night("uV", edftest.Seconds(0, 70), edftest.Seconds(149.5, 241))
	recording.Signals[0].At = func(seconds float64) float64 { return min(seconds, 209) }
	if got := column(t, recording.Bytes(), schemas.Recipe{}, "fpz_delta"); len(got) != 8 || !slices.Equal(missing(got), []int{2, 3, 4, 7}) {
		t.Errorf("got %v", got)
	}
	samples := column(t, recording.Bytes(), schemas.Recipe{Raw: true}, "fpz")
	if gap := missing(samples); len(samples) != 24150 || len(gap) != 7950 || gap[0] != 7000 {
		t.Fatalf("%d samples, of which %d are missing", len(samples), len(gap))
	}
	for i, x := range samples {
		if math.Abs(x-min(float64(i)/100, 209)) > 1e-9 {
			t.Fatalf("sample %d is %v", i, x)
		}
	}
}

func TestRawSamplesTakeTheRecipesUnit(t *testing.T) {
	data := night("mV", edftest.Seconds(0, 1)).Bytes()
	own := column(t, data, schemas.Recipe{Raw: true}, "fpz")
	converted := column(t, data, schemas.Recipe{Raw: true, Channels: []schemas.Channel{{Label: "fpz-cz", Name: "x", Unit: "uV"}}}, "x")
	if math.Abs(own[1]-11.76) > 1e-9 || math.Abs(converted[1]-11760) > 1e-6 {
		t.Errorf("got %v and %v", own[1], converted[1])
	}
}

func patched(data []byte, at int, text string) []byte {
	data = bytes.Clone(data)
	copy(data[at:], text)
	return data
}

func TestRecordCountsAsRecordersLeaveThem(t *testing.T) {
	data := night("uV", edftest.Seconds(0, 10)).Bytes()
	for name, c := range map[string]struct {
		data    []byte
		samples int
	}{
		"unknown":         {patched(data, 236, "-1      "), 1000},
		"stale":           {patched(data, 236, "3       "), 1000},
		"padded left":     {patched(data, 236, "      10"), 1000},
		"last record cut": {data[:len(data)-7], 900},
	} {
		if got := len(column(t, c.data, schemas.Recipe{Raw: true}, "fpz")); got != c.samples {
			t.Errorf("%s: %d samples, want %d", name, got, c.samples)
		}
	}
}

func TestChannelNames(t *testing.T) {
	for labels, want := range map[string]string{
		"EEG Fpz-Cz,EEG Pz-Oz": "fpz pz", "FP1-F7,FP1-F3,Cz..": "fp1_f7 fp1_f3 cz", "EEG,EEG(sec)": "eeg sec", "F1-Ref#1,F1-Ref#2": "f1_ref_1 f1_ref_2",
	} {
		recipe := schemas.Recipe{Raw: true, Channels: Channels(strings.Split(labels, ","))}
		if got := strings.Join(recipe.Columns(), " "); got != want {
			t.Errorf("%s: got %q, want %q", labels, got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	data := night("uV", edftest.Seconds(0, 40)).Bytes()
	channels := func(labels ...string) schemas.Recipe { return schemas.Recipe{Channels: Channels(labels)} }
	for want, c := range map[string]struct {
		data   []byte
		recipe schemas.Recipe
	}{
		`"Pz-Oz"; the recording has "EEG Fpz-Cz" (100 Hz), "Resp" (1 Hz)`: {data, channels("Pz-Oz")},
		"above half the sample rate":                                      {data, channels("Resp")},
		"channels of one rate":                                            {data, schemas.Recipe{Raw: true, Channels: channels("Fpz-Cz", "Resp").Channels}},
		"not sampled at 256 Hz":                                           {data, schemas.Recipe{Raw: true, SampleRate: 256}},
		"between two frequencies":                                         {data, schemas.Recipe{Bands: []schemas.Band{{Name: "thin", Low: 1, High: 1.1}}}},
		"less than one epoch":                                             {data, schemas.Recipe{EpochSeconds: 60}},
		"not an EDF":                                                      {data: []byte(edftest.Patient)},
		"holds 17 of 40":                                                  {data: data[:5000]},
		"inside its header":                                               {data: data[:600]},
		"number of records":                                               {data: patched(data, 236, "Secret  ")},
		"has no scale":                                                    {data: patched(data, 256+3*128, "-30000  ")},
		"limit of 64 MiB":                                                 {data: patched(data, 256+3*216, "99999999")},
		"before the previous one ends":                                    {data: night("uV", edftest.Seconds(0, 40), edftest.Seconds(20, 60)).Bytes()},
		"split the recording":                                             {night("uV", []float64{0, 1e6}).Bytes(), schemas.Recipe{Raw: true}},
		"convert --labels":                                                {data: edftest.Recording{Onsets: []float64{0}}.Bytes()},
	} {
		if _, err := open(c.data, c.recipe); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "Secret") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzTable(f *testing.F) {
	recording := night("uV", edftest.Seconds(0, 2), edftest.Seconds(3, 5))
	recording.Notes = []string{edftest.Note(1, 2, "Sleep stage W")}
	f.Add(recording.Bytes(), true)
	recording.BDF, recording.Onsets = true, edftest.Seconds(0, 2)
	f.Add(recording.Bytes(), false)
	f.Fuzz(func(t *testing.T, data []byte, raw bool) {
		if file, err := Open(bytes.NewReader(data), int64(len(data))); err == nil {
			_, _ = file.Start()
			_ = file.Annotations(func(Annotation) {})
		}
		recipe := schemas.Recipe{EpochSeconds: 1}
		if raw {
			recipe = schemas.Recipe{Raw: true}
		}
		table, err := open(data, recipe)
		if err != nil || table.Rows() > 1e5 {
			return
		}
		if rows, err := codectest.Drain(table); err != nil || rows != table.Rows() {
			t.Errorf("scanned %d of %d rows: %v", rows, table.Rows(), err)
		}
	})
}

// BenchmarkDay computes the default band powers of one channel for 24 hours.
func BenchmarkDay(b *testing.B) {
	for _, rate := range []int{100, 200, 256, 512, 1024} {
		b.Run(fmt.Sprint(rate, "Hz"), func(b *testing.B) {
			recording := night("uV", edftest.Seconds(0, 24*60*60))
			recording.Signals[0].Rate = rate
			data := recording.Bytes()
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				table, err := open(data, schemas.Recipe{})
				if err != nil {
					b.Fatal(err)
				}
				if _, err := codectest.Drain(table); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
