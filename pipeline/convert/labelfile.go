package convert

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/labels"
	"github.com/mixseg/mixseg/pipeline/store"
)

// A labelFile is the version of a label file that a unit was planned with, and is the unit's Extra.
type labelFile struct {
	Place string `json:"place"`
	Size  int64  `json:"size"`
	Stamp string `json:"stamp"`
	// Shared says that it is a BED file for all the inputs, of which some may have no interval.
	Shared bool `json:"shared,omitempty"`
}

type labelFormat int

const (
	noLabels labelFormat = iota
	hypnogram
	events
	bed
)

// splitName returns a file's name without folders and extensions, and the format of labels that it may hold.
func splitName(place string) (string, labelFormat) {
	name := store.Base(place)
	for _, compressed := range []string{".gz", ".bgz"} {
		name = strings.TrimSuffix(name, compressed)
	}
	stem, extension := name, ""
	if dot := strings.LastIndex(name, "."); dot > 0 {
		stem, extension = name[:dot], strings.ToLower(name[dot+1:])
	}
	switch extension {
	case "edf", "bdf":
		return stem, hypnogram
	case "tsv", "csv":
		return stem, events
	case "bed", "narrowpeak", "broadpeak":
		return stem, bed
	}
	return stem, noLabels
}

// join reads a label file and prepares to label a table with it.
func (c *converter) join(ctx context.Context, st *store.Store, table codec.Table, file labelFile) (joiner *labels.Joiner, err error) {
	var track *labels.Track
	if file.Shared {
		c.sharedMutex.Lock()
		defer c.sharedMutex.Unlock()
		if c.sharedFile == file {
			track = c.shared
		}
	}
	if track == nil {
		if track, err = c.read(ctx, st, table, file); err != nil {
			return nil, fmt.Errorf("labels %s: %w", file.Place, err)
		}
		if file.Shared {
			c.sharedFile, c.shared = file, track
		}
	}
	return track.Join(table)
}

func (c *converter) read(ctx context.Context, st *store.Store, table codec.Table, file labelFile) (track *labels.Track, err error) {
	r, err := st.Open(ctx, file.Place)
	if err != nil {
		return nil, err
	}
	defer func() { err = r.CloseAfter(err) }()
	if r.Size() != file.Size {
		return nil, errors.New("it changed after the batch was planned; run the same command again")
	}
	switch _, format := splitName(file.Place); format {
	case bed:
		return labels.ReadBED(r, file.Size, c.Options.Options)
	case events:
		return labels.ReadEvents(r, file.Size, c.Options.Options)
	}
	recording, ok := table.(interface{ Start() (time.Time, error) })
	if !ok {
		return nil, errors.New("a hypnogram joins only an EDF or BDF recording")
	}
	start, err := recording.Start()
	if err != nil {
		return nil, fmt.Errorf("the recording's start time is needed to align it: %w", err)
	}
	return labels.ReadHypnogram(r, file.Size, start, c.Options.Options)
}
