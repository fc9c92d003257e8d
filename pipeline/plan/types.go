package plan

import (
	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/csv"
)

// agreeOnTypes tells each CSV file how to read the columns on whose types the files differ, so that
// their outputs read as one dataset.
func agreeOnTypes(looks []look, options codec.OpenOptions) {
	var inferred [][]codec.Column
	for _, l := range looks {
		if l.unit.Error == "" {
			inferred = append(inferred, l.inferred)
		}
	}
	numbers, texts := csv.Reconcile(inferred, options)
	for _, l := range looks {
		if l.inferred != nil {
			l.unit.Files[0].Numbers, l.unit.Files[0].Texts = numbers, texts
		}
	}
}
