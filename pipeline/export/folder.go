package export

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"path"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/mixseg/mixseg/pipeline/discover"
	"github.com/mixseg/mixseg/pipeline/results"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/usage"
)

// writeEventFolder writes a file for each sequence, and commits them together.
func (e *exporter) writeEventFolder(ctx context.Context) error {
	folder, err := store.Resolve(e.Out)
	if err != nil {
		return usage.Errorf("--out: %w", err)
	}
	if info, err := e.run.Store.Stat(ctx, folder); err == nil && !info.Dir {
		return usage.Errorf("--out %s is a file. Name a folder, or a file that ends in .tsv", e.Out)
	}
	listed, err := e.run.Store.List(ctx, folder, func(string) bool { return false })
	if err != nil {
		return err
	}
	present := map[string]string{}
	for _, info := range listed {
		present[fold(store.Base(info.Place))] = info.Place
	}

	var files []*store.Writer
	defer func() {
		for _, file := range files {
			file.Abort()
		}
	}()
	guard, names, w := e.run.Guard(), &namer{taken: map[string]int{}}, bufio.NewWriter(nil)
	finish := func() error {
		if len(files) == 0 {
			return nil
		}
		w.Flush()
		return files[len(files)-1].Close()
	}
	err = e.writeTrack(ctx, &eventTrack{exporter: e, w: w, start: func(q *results.Sequence) (string, error) {
		name := names.name(q, e.run.Batch.IDScope == "file")
		place := store.Join(folder, name)
		if err := cmp.Or(finish(), guard.Check(place)); err != nil {
			return "", err
		}
		if old, ok := present[fold(name)]; ok {
			if err := e.run.Spare(ctx, old, e.replaceable()); err != nil {
				return "", err
			}
		}
		file, err := e.run.Store.Create(ctx, place)
		if err != nil {
			return "", err
		}
		files = append(files, file)
		w.Reset(file)
		_, err = w.WriteString(eventsHeader + "\n")
		return "\n", err
	}})
	if err = cmp.Or(err, finish()); err != nil {
		return err
	}
	if e.result.Files = len(files); names.numbered != nil {
		e.result.Notes = append(e.result.Notes, "some ids give the same file name, so the later ones are numbered: "+discover.Some(names.numbered))
	}
	return store.Commit(files...)
}

// A namer gives sequences file names that are plain, and distinct on any disk.
type namer struct {
	taken    map[string]int // how often each folded stem was asked for
	numbered []string
}

// name follows BIDS: the events of sub-01_task-sleep_eeg.edf are sub-01_task-sleep_events.tsv.
func (n *namer) name(q *results.Sequence, withSource bool) string {
	const longest, suffix = 150, "_events.tsv"
	stem, source := q.ID, strings.TrimSuffix(strings.TrimSuffix(q.Source, ".gz"), ".parquet")
	source = strings.TrimSuffix(source, path.Ext(source))
	switch {
	case q.Anonymous:
		stem = source + strings.TrimPrefix(q.ID, q.Source)
	case withSource && q.ID != source:
		stem = source + "_" + q.ID
	}
	if base := path.Base(stem); strings.HasPrefix(base, "sub-") && strings.HasSuffix(base, "eeg") {
		stem = base[:max(strings.LastIndexByte(base, '_'), 0)] // A BIDS name needs no folders to be unique.
	}
	stem = strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.L, unicode.N, unicode.M) || r == '-' {
			return r
		}
		return '_'
	}, stem)
	stem = cmp.Or(strings.TrimLeft(strings.ToValidUTF8(stem[:min(len(stem), longest)], ""), "_-"), "sequence")

	// No stem has a "~", so a numbered one is never taken.
	key := fold(stem)
	if n.taken[key]++; n.taken[key] > 1 {
		stem += "~" + strconv.Itoa(n.taken[key])
		n.numbered = append(n.numbered, fmt.Sprintf("%s is %q of %s", stem+suffix, q.ID, q.Source))
	}
	return stem + suffix
}

// fold gives the same text for names that macOS or Windows take for one.
func fold(name string) string { return cases.Fold().String(norm.NFD.String(name)) }
