package convert

import (
	"strings"
	"testing"

	"github.com/mixseg/mixseg/pipeline/store"
)

func TestPair(t *testing.T) {
	const folder = "s3://lake/"
	for _, c := range []struct {
		inputs, files string
		lone          bool
		want          string // each input's label file; "none" or "unclear" for an error
	}{
		{"SC4001E0-PSG.edf SC4002E0-PSG.edf ST7011J0-PSG.edf", "h/SC4001EC-Hypnogram.edf h/ST7011JP-Hypnogram.edf", false,
			"h/SC4001EC-Hypnogram.edf none h/ST7011JP-Hypnogram.edf"},
		{"s_run-1_eeg.bdf s_run-10_eeg.edf", "s_run-10_events.tsv s_run-1_channels.tsv s_run-1_events.tsv", false, "s_run-1_events.tsv s_run-10_events.tsv"},
		{"n1.edf n2.edf", "n1-Hypnogram.edf", true, "n1-Hypnogram.edf none"},
		{"night.edf", "scored.edf", true, "scored.edf"},
		{"night.edf", "scored.edf", false, "none"},
		{"a.edf b.edf", "a.edf b.edf b_events.tsv", false, "a.edf b_events.tsv"},
		{"n.edf", "n_events.tsv n-hypnogram.edf", false, "unclear"},
		{"SC4001E0-PSG.edf", "SC4001EC-Hypnogram.edf SC4001EH-Hypnogram.edf", false, "unclear"},
		{"1/n.edf 2/n.edf 3/n.edf", "2/n_events.tsv 1/n_events.tsv", false, "1/n_events.tsv 2/n_events.tsv unclear"},
		{"1/n.edf 2/n.edf", "1/n_events.tsv", false, "1/n_events.tsv unclear"},
		{"chr1.fa.gz chr2.fa", "all.bed.gz", true, "all.bed.gz all.bed.gz"},
		{"chr1.fa.gz chr2.fa", "b/chr2.bed b/chr1.bed b/chr1.bed", false, "b/chr1.bed b/chr2.bed"},
	} {
		var inputs, got []string
		var files []store.Info
		for name := range strings.FieldsSeq(c.inputs) {
			inputs = append(inputs, folder+name)
		}
		for name := range strings.FieldsSeq(c.files) {
			files = append(files, store.Info{Place: folder + name})
		}
		for _, p := range pair(inputs, files, c.lone) {
			switch {
			case p.err == nil:
				got = append(got, strings.TrimPrefix(p.file.Place, folder))
			case strings.HasPrefix(p.err.Error(), "no label file"):
				got = append(got, "none")
			default:
				got = append(got, "unclear")
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s with %s: got %v, want %s", c.inputs, c.files, got, c.want)
		}
	}
}
