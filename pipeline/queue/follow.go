package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Follow reports every outcome of the batch, from the first, and the progress
// of running jobs, until the finish job is done. Either function may be nil;
// they are never called at the same time. The error is the finish job's, or
// ErrCancelled, ErrReplaced or ErrLost. Failed jobs are not an error.
func (b *Batch) Follow(ctx context.Context, outcome func(Outcome), progress func(Progress)) error {
	var mu sync.Mutex
	if progress != nil {
		sub, err := b.q.conn.Subscribe(progressSubject(b.ID), func(msg *nats.Msg) {
			mu.Lock()
			defer mu.Unlock()
			if p := (Progress{}); progress != nil && json.Unmarshal(msg.Data, &p) == nil {
				progress(p)
			}
		})
		if err != nil {
			return err
		}
		defer func() {
			_ = sub.Unsubscribe()
			mu.Lock()
			defer mu.Unlock()
			progress = nil
		}()
	}
	f := &feed{q: b.q, batch: b.ID}
	defer f.close()
	for {
		o, err := b.next(ctx, f)
		if err != nil || o.Job == finishIndex {
			return err
		}
		if outcome != nil {
			mu.Lock()
			outcome(o)
			mu.Unlock()
		}
	}
}

// next waits for an outcome for as long as the batch exists. That of the
// finish job comes with its error.
func (b *Batch) next(ctx context.Context, f *feed) (Outcome, error) {
	for absences := 0; ; {
		o, err := f.next(ctx)
		switch {
		case err == nil && o.Job == finishIndex && o.Error == ErrCancelled.Error():
			return o, ErrCancelled
		case err == nil && o.Job == finishIndex && o.Error != "":
			return o, fmt.Errorf("finish the batch: %s", o.Error)
		case !errors.Is(err, errSilence):
			return o, err
		}
		if err := b.check(ctx); err != nil && !transient(err) {
			return o, err
		}
		// The consumer comes a moment after the head, and goes a moment after the end.
		if _, err := b.q.consumer(ctx, b.ID); !missing(err) {
			absences = 0
		} else if absences++; absences == 3 {
			return o, ErrLost
		}
	}
}

// check returns an error unless b is still the batch of its place.
func (b *Batch) check(ctx context.Context) error {
	present, err := b.q.head(ctx, placeOf(b.ID))
	switch {
	case errors.Is(err, ErrNoBatch):
		return ErrLost
	case err == nil && present.ID != b.ID:
		return ErrReplaced
	}
	return err
}

func (q *Queue) consumer(ctx context.Context, batch string) (consumer jetstream.Consumer, err error) {
	err = q.retry(ctx, func(ctx context.Context) error {
		consumer, err = q.js.Consumer(ctx, jobStream, batch)
		return err
	})
	return consumer, err
}

// Outcomes returns the outcomes that the batch has so far.
func (b *Batch) Outcomes(ctx context.Context) ([]Outcome, error) {
	f := &feed{q: b.q, batch: b.ID}
	defer f.close()
	if err := f.open(ctx); err != nil {
		return nil, err
	}
	var outcomes []Outcome
	for range f.pending {
		o, err := f.next(ctx)
		if errors.Is(err, errSilence) { // the batch was replaced meanwhile
			break
		} else if err != nil {
			return nil, err
		}
		if o.Job != finishIndex {
			outcomes = append(outcomes, o)
		}
	}
	return outcomes, nil
}
