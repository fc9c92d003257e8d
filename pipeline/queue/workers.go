package queue

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

// Worker is a live worker's account of itself.
type Worker struct {
	Name    string         `json:"name"`
	Cores   int            `json:"cores"`
	Memory  int64          `json:"memory"`            // its budget, in bytes
	Running map[string]int `json:"running,omitempty"` // jobs in hand, by Batch.ID
	Barred  []string       `json:"barred,omitempty"`  // batches whose place is outside its roots
}

// Workers returns the live workers, by name. With none it returns at once, and
// otherwise when their answers have stopped coming.
func (q *Queue) Workers(ctx context.Context) ([]Worker, error) {
	inbox, err := q.conn.SubscribeSync(q.conn.NewInbox())
	if err != nil {
		return nil, err
	}
	defer inbox.Unsubscribe() //nolint:errcheck // only a closed connection refuses
	if err := q.conn.PublishRequest(workersSubject, inbox.Subject, nil); err != nil {
		return nil, err
	}
	var workers []Worker
	for patience := requestTimeout; !q.Embedded() || len(workers) == 0; patience = 250 * time.Millisecond {
		wait, cancel := context.WithTimeout(ctx, patience)
		msg, err := inbox.NextMsgWithContext(wait)
		cancel()
		if errors.Is(err, nats.ErrNoResponders) || wait.Err() == context.DeadlineExceeded && err != nil {
			break
		} else if err != nil {
			return nil, err
		}
		if w := (Worker{}); json.Unmarshal(msg.Data, &w) == nil {
			workers = append(workers, w)
		}
	}
	slices.SortFunc(workers, func(a, b Worker) int { return strings.Compare(a.Name, b.Name) })
	return workers, ctx.Err()
}

// Announce makes a worker known to Workers, until stop is called.
func (q *Queue) Announce(describe func() Worker) (stop func(), err error) {
	sub, err := q.conn.Subscribe(workersSubject, func(msg *nats.Msg) { _ = msg.Respond(encode(describe())) })
	return func() { _ = sub.Unsubscribe() }, err
}
