package convert

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/mixseg/mixseg/codec/format"
	"github.com/mixseg/mixseg/pipeline/discover"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/usage"
	"github.com/mixseg/mixseg/schemas"
)

// A pairing is an input's label file, or why it has none.
type pairing struct {
	file labelFile
	err  error
}

// pairLabels finds the label file of each input, by the input's path, and the places that hold them.
func pairLabels(ctx context.Context, st *store.Store, inputs, places []string) (pairs map[string]pairing, roots []string, err error) {
	set, err := discover.Find(ctx, st, inputs, nil)
	if err != nil {
		return nil, nil, err
	}
	var files []store.Info
	lone := len(places) == 1
	for _, typed := range places {
		named, found, err := listLabels(ctx, st, typed)
		if store.IsPassing(err) {
			return nil, nil, err
		} else if err != nil {
			return nil, nil, usage.Errorf("--labels %s: %w", typed, err)
		}
		files, roots, lone = append(files, found...), append(roots, named.Place), lone && !named.Dir
	}
	for _, file := range files {
		if file.Link {
			roots = append(roots, file.Place)
		}
	}
	// Earlier outputs may lie among the inputs.
	set.Files = slices.DeleteFunc(set.Files, func(file schemas.InputFile) bool { return format.Of(file.Path) == format.Parquet })
	sources := make([]string, len(set.Files))
	for i, file := range set.Files {
		sources[i] = store.Join(set.Parent, file.Path)
	}
	pairs = map[string]pairing{}
	for i, pair := range pair(sources, files, lone) {
		pairs[set.Files[i].Path] = pair
	}
	return pairs, roots, nil
}

// listLabels returns what the user named, and the label files that it is or holds.
func listLabels(ctx context.Context, st *store.Store, typed string) (info store.Info, files []store.Info, err error) {
	place, err := store.Resolve(typed)
	if err != nil {
		return info, nil, err
	}
	info, err = st.Stat(ctx, place)
	if files = []store.Info{info}; err == nil && info.Dir {
		files, err = st.List(ctx, place, func(rel string) bool { return !strings.HasPrefix(store.Base(rel), ".") })
	}
	files = slices.DeleteFunc(files, func(file store.Info) bool {
		_, kind := splitName(file.Place)
		return kind == noLabels
	})
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(files) == 0 {
		err = errors.New("expected a hypnogram (.edf), an events file (.tsv), a BED file (.bed), or a folder of them")
	}
	return info, files, err
}

// pair matches each input with a label file. A lone one, which the user named, serves a lone input, and
// a lone BED file serves all. Otherwise names decide, and then folders; nothing is guessed.
func pair(inputs []string, files []store.Info, lone bool) []pairing {
	key := newKeyer()
	isInput, inputsByKey := map[string]bool{}, map[string]int{}
	for _, input := range inputs {
		isInput[input] = true
		inputsByKey[key(input)]++
	}
	listed, byKey := map[string]store.Info{}, map[string][]store.Info{}
	for _, file := range files {
		if _, again := listed[file.Place]; !again && !isInput[file.Place] {
			byKey[key(file.Place)] = append(byKey[key(file.Place)], file)
		}
		listed[file.Place] = file
	}
	pairs := make([]pairing, len(inputs))
	for i, input := range inputs {
		_, kind := splitName(files[0].Place)
		shared := lone && kind == bed && len(inputs) > 1
		named := byKey[key(input)]
		chosen := named
		switch own, ok := listed[input]; {
		case shared || lone && len(inputs) == 1:
			chosen = files
		case len(named) > 1 || inputsByKey[key(input)] > 1:
			chosen = slices.DeleteFunc(slices.Clone(named), func(file store.Info) bool { return store.Dir(file.Place) != store.Dir(input) })
		case len(named) == 0 && ok: // An EDF+ recording may hold its own hypnogram.
			chosen = []store.Info{own}
		}
		switch {
		case len(chosen) == 1:
			pairs[i].file = labelFile{Place: chosen[0].Place, Size: chosen[0].Size, Stamp: chosen[0].Version, Shared: shared}
		case len(named) == 0:
			pairs[i].err = errors.New("no label file is named after it; give --labels the folder that holds its " +
				"NAME-Hypnogram.edf, NAME_events.tsv or NAME.bed")
		default:
			var places []string
			for _, file := range named {
				places = append(places, file.Place)
			}
			pairs[i].err = fmt.Errorf("names do not tell whether its labels are in %s; keep one label file beside each input, "+
				"or convert it alone with --labels FILE", discover.Some(places))
		}
	}
	return pairs
}

// newKeyer returns a function that gives a recording and its label file the same key. BIDS pairs X_eeg.edf with
// X_events.tsv. Sleep-EDF pairs SC4001E0-PSG.edf with SC4001EC-Hypnogram.edf, where C stands for the scorer.
func newKeyer() func(place string) string {
	role := regexp.MustCompile(`[-_ .](psg|eeg|ieeg|emg|hypnogram|sleepscoring|events|annotations|labels|stages)$`)
	sleepEDF := regexp.MustCompile(`^((?:sc4|st7)\d{3}[a-z]).$`)
	return func(place string) string {
		stem, _ := splitName(place)
		return sleepEDF.ReplaceAllString(role.ReplaceAllString(strings.ToLower(stem), ""), "$1")
	}
}
