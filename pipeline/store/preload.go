package store

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"
)

// PreloadBytes is the most that one Preload fetches.
const PreloadBytes = keptBytes

// preloaded waits for an object, and returns it opened.
type preloaded func() (source, Info, error)

// Preload starts to fetch whole files from S3, in order and several at a time, until ctx ends. The store that it
// returns gives each one, or the fault that it met, to its first Open. It needs only their Place and Size,
// and passes over those that are on a disk or do not fit PreloadBytes.
func (s *Store) Preload(ctx context.Context, files []Info) *Store {
	lake := &s3{roots: s.s3.roots, client: s.s3.client}
	var fetches []func() error
	room := int64(PreloadBytes)
	for _, file := range files {
		if !IsS3(file.Place) || file.Size <= 0 || file.Size > room {
			continue
		}
		var src source
		var info Info
		fetch := sync.OnceValue(func() (err error) {
			src, info, err = lake.openAhead(ctx, file.Place, file.Size)
			return err
		})
		wait := preloaded(func() (source, Info, error) { err := fetch(); return src, info, err })
		if _, twice := lake.preloaded.LoadOrStore(file.Place, wait); !twice {
			fetches, room = append(fetches, fetch), room-file.Size
		}
	}
	go func() {
		var group errgroup.Group
		group.SetLimit(Parallel)
		for _, fetch := range fetches {
			group.Go(fetch)
		}
	}()
	return &Store{s.disk, lake, s.alive}
}
