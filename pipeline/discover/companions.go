package discover

import (
	"context"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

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
	companion := make([]bool, len(places))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(Parallel)
	for i, place := range places {
		name := strings.ToLower(store.Base(place))
		companion[i] = slices.Contains(bidsTables, name[strings.LastIndex(name, "_")+1:])
		if format.Of(name) != format.EDF || f.files[place].Size > largestHypnogram {
			continue
		}
		group.Go(func() error {
			file, err := f.store.Open(ctx, place)
			if err != nil {
				return nil // It is kept, and fails alone.
			}
			defer file.Close()
			recording, err := edf.Open(file, file.Size())
			companion[i] = err == nil && len(recording.Signals) == 0
			return file.Err()
		})
	}
	err := group.Wait()
	recordings := false
	for i, place := range places {
		recordings = recordings || !companion[i] && format.Of(place) == format.EDF
	}
	for i, place := range places {
		if recordings && companion[i] {
			delete(f.files, place)
			f.pass(place, "they describe recordings, and hold no observations")
		}
	}
	return err
}
