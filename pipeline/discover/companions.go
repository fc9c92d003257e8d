package discover

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/mixseg/mixseg/codec/edf"
	"github.com/mixseg/mixseg/codec/format"
	"github.com/mixseg/mixseg/pipeline/store"
)

// bidsTables are the endings, after the last "_", of the tables that BIDS keeps beside recordings.
var bidsTables = []string{"events.tsv", "channels.tsv", "electrodes.tsv", "scans.tsv", "sessions.tsv", "participants.tsv"}

// largestHypnogram spares the files above it a look at their headers.
const largestHypnogram = 8 << 20

// dropCompanions passes over the files that describe recordings, when there are recordings among the inputs:
// hypnograms, and BIDS tables. It does so for named files too, since the shell expands nights/*.edf.
func (f *finder) dropCompanions(ctx context.Context) error {
	places := slices.Sorted(maps.Keys(f.files))
	small := slices.DeleteFunc(slices.Clone(places), func(place string) bool {
		return format.Of(place) != format.EDF || f.files[place].Size > largestHypnogram
	})
	hypnogram, err := f.peek(ctx, small, func(file *store.File) bool {
		recording, err := edf.Open(file, file.Size())
		return err == nil && len(recording.Signals) == 0
	})
	isRecording := func(place string) bool { return format.Of(place) == format.EDF && !hypnogram[place] }
	if err != nil || !slices.ContainsFunc(places, isRecording) {
		return err
	}
	for _, place := range places {
		name := strings.ToLower(store.Base(place))
		if hypnogram[place] || slices.Contains(bidsTables, name[strings.LastIndex(name, "_")+1:]) {
			delete(f.files, place)
			f.pass(place, "they describe recordings, and hold no observations")
		}
	}
	return nil
}
