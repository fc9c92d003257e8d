// Package queue carries jobs to workers and their outcomes back, over NATS
// JetStream: a broker somewhere else (Connect), or one inside the process (Embed).
//
// A submitter calls Submit or Rounds, and a worker calls Intake. Delivery is at
// least once, and a job's first outcome is the one that counts. What is in the
// output place is the truth; the broker's store can be lost at the cost of
// submitting again.
//
// The subjects are:
//
//	mixseg.jobs.BATCH.DIGEST       a job; each batch has a consumer of its own name
//	mixseg.state.head.PLACE        the present batch of an output place
//	mixseg.state.BATCH.done.INDEX  a job's outcome
//	mixseg.state.BATCH.tries.INDEX its earlier attempts, if it has had any
//	mixseg.state.BATCH.part.KEY.N  a piece of a large job or outcome
//	mixseg.live.…                  not stored: news, progress, and who holds what
//
// PLACE and DIGEST are hashes, so no text of a user's enters a subject.
package queue

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	jobStream   = "MIXSEG_JOBS"
	stateStream = "MIXSEG_STATE"

	newsSubject    = "mixseg.live.news" // a batch has started or ended
	workersSubject = "mixseg.live.workers"

	// stateAge is how long the outcomes of a batch are kept.
	stateAge = 90 * 24 * time.Hour
	// requestTimeout bounds one request, and brokerPatience a run of failed ones.
	requestTimeout = 3 * time.Second
	brokerPatience = time.Minute
)

func jobSubject(batch, digest string) string  { return "mixseg.jobs." + batch + "." + digest }
func stateSubject(batch, rest string) string  { return "mixseg.state." + batch + "." + rest }
func heldSubject(place, digest string) string { return "mixseg.live.held." + place + "." + digest }
func progressSubject(batch string) string     { return "mixseg.live.progress." + batch }

func hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}

// encode is for this package's own types, which always encode.
func encode(value any) []byte {
	data, _ := json.Marshal(value)
	return data
}

// Queue is a connection to a broker. It is safe for concurrent use.
type Queue struct {
	conn  *nats.Conn
	js    jetstream.JetStream
	log   *slog.Logger
	lease time.Duration

	shutdown    func()        // of the embedded broker; nil for any other
	closed      chan struct{} // the connection is over for good
	news        chan struct{}
	connectedAt atomic.Int64 // Unix nanoseconds
	streams     sync.Map     // name to jetstream.Stream
}

// Embedded reports whether the broker is inside this process.
func (q *Queue) Embedded() bool { return q.shutdown != nil }

// Connected reports whether the broker is within reach at this moment.
func (q *Queue) Connected() bool { return q.conn.IsConnected() }

// Close sends what is buffered and ends the connection, and an embedded broker.
func (q *Queue) Close() {
	if !q.Embedded() && q.Connected() {
		_ = q.conn.FlushTimeout(time.Second) // an unsent hand-back waits for its lease instead
	}
	q.conn.Close()
	if q.Embedded() {
		q.shutdown()
	}
}

// createStreams leaves existing streams as they are, so an operator may tune them.
func (q *Queue) createStreams(ctx context.Context) error {
	for _, config := range []jetstream.StreamConfig{
		{Name: jobStream, Subjects: []string{"mixseg.jobs.>"}, Retention: jetstream.WorkQueuePolicy},
		{Name: stateStream, Subjects: []string{"mixseg.state.>"}, MaxMsgsPerSubject: 1, MaxAge: stateAge},
	} {
		config.Discard = jetstream.DiscardNew
		if q.Embedded() {
			config.Storage, config.AllowDirect = jetstream.MemoryStorage, true // a direct read of a replica could be stale
		} else {
			config.Replicas = 3
		}
		err := q.retry(ctx, func(ctx context.Context) error {
			stream, err := q.js.CreateStream(ctx, config)
			// Only this answer tells a lone server: it may have a cluster's name, as every leaf node does.
			if hasCode(err, codeNotClustered) {
				config.Replicas = 1
				stream, err = q.js.CreateStream(ctx, config)
			}
			if err == nil {
				q.streams.Store(config.Name, stream)
			}
			return err
		})
		if err != nil && !errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
			return fmt.Errorf("create the stream %s: %w", config.Name, err)
		}
	}
	return nil
}
