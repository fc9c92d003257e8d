package queue

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// finishIndex is the index of a batch's finish job. Its outcome ends the batch.
const finishIndex = -1

// Outcome is how a job ended, after any retries.
type Outcome struct {
	Job    int    `json:"job"` // its index in the batch
	Work   int64  `json:"work,omitempty"`
	Error  string `json:"error,omitempty"` // empty on success
	Worker string `json:"worker,omitempty"`
	Result []byte `json:"-"`
}

// Progress is how much of its Work a running job has done. It starts again
// from zero if the job does, and may arrive after the job's outcome.
type Progress struct {
	Job  int   `json:"job"`
	Done int64 `json:"done"`
}

func doneSubject(batch string, index int) string {
	return stateSubject(batch, "done."+strconv.Itoa(index))
}

// record stores an outcome, as a line of JSON and then the result, unless the
// job already has one.
func (q *Queue) record(ctx context.Context, batch string, o Outcome) error {
	msg, err := q.pack(ctx, batch, doneSubject(batch, o.Job), append(append(encode(o), '\n'), o.Result...))
	if err == nil {
		err = q.put(ctx, msg, jetstream.WithExpectLastSequencePerSubject(0))
	}
	if outrun(err) {
		return nil
	}
	return err
}

// silence is how long a feed waits before it checks that all is well.
const silence = 2 * time.Second

// errSilence is what a feed returns when nothing came and nothing is on its way.
var errSilence = errors.New("no outcome has come")

// feed reads the outcomes of a batch in the order in which they were recorded,
// each once, through restarts of the broker.
type feed struct {
	q     *Queue
	batch string
	after uint64 // the stream's sequence number of the last outcome read

	consumer jetstream.Consumer
	messages jetstream.MessagesContext // nil while closed
	read     uint64                    // from this consumer
	pending  uint64                    // as last heard
}

func (f *feed) open(ctx context.Context) error {
	if f.messages != nil {
		return nil
	}
	err := f.q.retry(ctx, func(ctx context.Context) (err error) {
		f.consumer, err = f.q.js.CreateConsumer(ctx, stateStream, jetstream.ConsumerConfig{
			FilterSubject: stateSubject(f.batch, "done.*"), AckPolicy: jetstream.AckNonePolicy,
			DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: f.after + 1,
			MemoryStorage: true, Replicas: 1, InactiveThreshold: 30 * time.Second,
		})
		return err
	})
	if err != nil {
		return err
	}
	f.read, f.pending = 0, f.consumer.CachedInfo().NumPending
	f.messages, err = f.consumer.Messages(jetstream.PullMaxMessages(256)) // 32 MiB at most
	return err
}

// close leaves the consumer to expire.
func (f *feed) close() {
	if f.messages != nil {
		f.messages.Stop()
		f.messages = nil
	}
}

// next returns the next outcome, or errSilence.
func (f *feed) next(ctx context.Context) (Outcome, error) {
	for ctx.Err() == nil {
		if err := f.open(ctx); missing(err) {
			return Outcome{}, ErrLost
		} else if transient(err) {
			continue
		} else if err != nil {
			return Outcome{}, err
		}
		wait, cancel := context.WithTimeout(ctx, silence)
		msg, err := f.messages.Next(jetstream.NextContext(wait))
		cancel()
		if err == nil {
			if meta, err := msg.Metadata(); err == nil && meta.Sequence.Consumer == f.read+1 {
				f.read, f.after, f.pending = f.read+1, meta.Sequence.Stream, meta.NumPending
				return f.decode(ctx, msg)
			}
		} else if errors.Is(err, context.DeadlineExceeded) && f.sound(ctx) {
			return Outcome{}, errSilence
		}
		f.close() // a message was lost on the way, or the consumer with its server
	}
	return Outcome{}, context.Cause(ctx)
}

// sound reports whether the consumer is alive and all that it has sent was read.
func (f *feed) sound(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	info, err := f.consumer.Info(ctx)
	return err == nil && info.NumPending == 0 && info.Delivered.Consumer == f.read
}

func (f *feed) decode(ctx context.Context, msg jetstream.Msg) (Outcome, error) {
	body, err := f.q.unpack(ctx, f.batch, msg.Headers(), msg.Data())
	if err != nil {
		return Outcome{}, err
	}
	line, result, _ := bytes.Cut(body, []byte{'\n'})
	o := Outcome{Result: result}
	if err := json.Unmarshal(line, &o); err != nil {
		return o, fmt.Errorf("read a job's outcome: %w", err)
	}
	return o, nil
}
