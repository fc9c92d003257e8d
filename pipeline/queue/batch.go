package queue

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mixseg/mixseg/schemas"
)

var (
	// ErrNoBatch is the error of Find for a place that the broker does not know.
	ErrNoBatch = errors.New("the broker has no batch for this place")
	// ErrCancelled is the error of following a batch that was cancelled.
	ErrCancelled = errors.New("the batch was cancelled")
	// ErrReplaced is the error of following a batch after a later Submit for its place.
	ErrReplaced = errors.New("the batch was submitted again by another command")
	// ErrLost is the error of following a batch that is gone from the broker.
	ErrLost = errors.New("the broker has lost the batch; the same command again resumes it")
)

const (
	indexHeader = "Mixseg-Index"
	countHeader = "Mixseg-Count" // on the finish job: how many jobs come before it
	twinHeader  = "Mixseg-Twin"  // an equal job of an earlier batch may still be running
)

// Batch is one submission for an output place.
type Batch struct {
	ID    string `json:"id"` // the hash of the place, a dash, and a random part
	Place string `json:"place"`
	Label string `json:"label,omitempty"` // the submitter's own note
	Jobs  int    `json:"jobs"`
	Work  int64  `json:"work"` // the sum over its jobs
	Ended bool   `json:"-"`    // finished or cancelled, when Find looked

	q        *Queue
	revision uint64
}

func placeOf(batch string) string {
	place, _, _ := strings.Cut(batch, "-")
	return place
}

func headSubject(place string) string { return stateSubject("head", place) }

// head returns the present batch of a hashed place.
func (q *Queue) head(ctx context.Context, place string) (*Batch, error) {
	msg, err := q.last(ctx, stateStream, headSubject(place))
	if err != nil {
		return nil, fmt.Errorf("look up the batch: %w", err)
	}
	if msg == nil {
		return nil, ErrNoBatch
	}
	b := &Batch{q: q, revision: msg.Sequence}
	return b, json.Unmarshal(msg.Data, b)
}

// Find returns the latest batch of a place, running or ended.
func (q *Queue) Find(ctx context.Context, place string) (*Batch, error) {
	b, err := q.head(ctx, hash([]byte(place)))
	if err != nil {
		return nil, err
	}
	end, err := q.last(ctx, stateStream, doneSubject(b.ID, finishIndex))
	b.Ended = end != nil
	return b, err
}

// Submit queues jobs, and a finish job that runs once each of them has an
// outcome. No job starts before all are queued.
//
// The batch replaces the place's earlier one, whose jobs are stopped. Only a
// running job that is equal to a new one carries on, and the new one waits for
// it, so a handler that skips finished work never does it twice.
func (q *Queue) Submit(ctx context.Context, place, label string, jobs []schemas.Job, finish schemas.Job) (*Batch, error) {
	b := &Batch{Place: place, Label: label, Jobs: len(jobs)}
	for _, job := range jobs {
		b.Work += job.Work
	}
	return b, q.start(ctx, b, func(twins bool) error {
		if err := b.publish(ctx, jobs, 0, twins); err != nil {
			return err
		}
		return b.publish(ctx, []schemas.Job{finish}, finishIndex, false)
	})
}

// start makes b the batch of its place, with the jobs that fill publishes.
func (q *Queue) start(ctx context.Context, b *Batch, fill func(twins bool) error) (err error) {
	b.q, b.ID = q, hash([]byte(b.Place))+"-"+rand.Text()[:12]
	if err := q.createStreams(ctx); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			err = fmt.Errorf("queue the jobs: %w", err)
			b.forget(ctx)
		}
	}()
	earlier, err := q.head(ctx, placeOf(b.ID))
	if err != nil && !errors.Is(err, ErrNoBatch) {
		return err
	}
	if err := fill(earlier != nil); err != nil {
		return err
	}
	if earlier != nil {
		b.revision = earlier.revision
	}
	err = q.put(ctx, &nats.Msg{Subject: headSubject(placeOf(b.ID)), Data: encode(b)},
		jetstream.WithExpectLastSequencePerSubject(b.revision))
	if outrun(err) { // by another submitter, or by this very request if its answer was lost
		err = b.check(ctx)
	}
	if err != nil {
		return err
	}
	if earlier != nil {
		earlier.forget(ctx)
	}
	err = q.retry(ctx, func(ctx context.Context) error {
		_, err := q.js.CreateConsumer(ctx, jobStream, jetstream.ConsumerConfig{
			Durable: b.ID, FilterSubject: jobSubject(b.ID, "*"), AckPolicy: jetstream.AckExplicitPolicy,
			AckWait: q.lease, MaxDeliver: -1, MaxAckPending: -1, MaxWaiting: 1 << 16,
			Metadata: map[string]string{"place": b.Place},
		})
		return err
	})
	if err != nil {
		return err
	}
	return q.conn.Publish(newsSubject, nil)
}

// publish queues jobs under the indexes from first on.
func (b *Batch) publish(ctx context.Context, jobs []schemas.Job, first int, twins bool) error {
	const window = 128 // jobs on their way at once
	for some := range slices.Chunk(jobs, window) {
		messages := make([]*nats.Msg, len(some))
		for i, job := range some {
			job.Version = schemas.JobVersion
			body, err := json.Marshal(job)
			if err != nil {
				return err
			}
			msg, err := b.q.pack(ctx, b.ID, jobSubject(b.ID, hash(body)), body)
			if err != nil {
				return err
			}
			msg.Header.Set(indexHeader, strconv.Itoa(first))
			msg.Header.Set(jetstream.MsgIDHeader, b.ID+"."+strconv.Itoa(first)) // so that a repeat is dropped
			if first == finishIndex {
				msg.Header.Set(countHeader, strconv.Itoa(b.Jobs))
			} else if twins {
				msg.Header.Set(twinHeader, "1")
			}
			messages[i] = msg
			first++
		}
		if err := b.q.putAll(ctx, messages); err != nil {
			return err
		}
	}
	return nil
}

// putAll sends messages without waiting for each, then repeats those that failed.
func (q *Queue) putAll(ctx context.Context, messages []*nats.Msg) error {
	answers := make([]jetstream.PubAckFuture, len(messages))
	for i, msg := range messages {
		sent := *msg // the client keeps it, and sets its reply subject
		answers[i], _ = q.js.PublishMsgAsync(&sent)
	}
	for i, answer := range answers {
		if answer != nil {
			select {
			case <-answer.Ok():
				continue
			case <-answer.Err():
			case <-ctx.Done():
			}
		}
		if err := q.put(ctx, messages[i]); err != nil {
			return err
		}
	}
	return nil
}

// Cancel drops the batch's waiting jobs, and tells workers to stop the running
// ones. It does nothing to a batch that has ended.
func (b *Batch) Cancel(ctx context.Context) error {
	if err := b.q.record(ctx, b.ID, Outcome{Job: finishIndex, Error: ErrCancelled.Error()}); err != nil {
		return err
	}
	return b.q.withdraw(ctx, b.ID)
}

// withdraw takes a batch's jobs off the queue, and leaves its outcomes.
func (q *Queue) withdraw(ctx context.Context, batch string) error {
	err := q.retry(ctx, func(ctx context.Context) error { return q.js.DeleteConsumer(ctx, jobStream, batch) })
	if err != nil && !missing(err) {
		return err
	}
	return errors.Join(q.purge(ctx, jobStream, jobSubject(batch, "*")), q.conn.Publish(newsSubject, nil))
}

// forget removes all that the broker has of a batch, as far as it can in a
// short time, even when ctx is done.
func (b *Batch) forget(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*requestTimeout)
	defer cancel()
	_ = b.q.withdraw(ctx, b.ID)
	_ = b.q.purge(ctx, stateStream, stateSubject(b.ID, ">"))
}
