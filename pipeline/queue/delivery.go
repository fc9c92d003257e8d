package queue

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mixseg/mixseg/schemas"
)

var (
	// ErrWithdrawn ends a delivery whose batch was cancelled, replaced or lost.
	ErrWithdrawn = errors.New("its batch is no longer on the queue")
	// ErrTakenOver ends a delivery that another worker has, or has finished.
	ErrTakenOver = errors.New("another worker has taken it")
)

// Tries is what is known of a job's earlier attempts. It is stored only once
// something has gone wrong, so an ordinary job pays nothing for it.
type Tries struct {
	Faults   int `json:"faults,omitempty"`   // ended by a passing fault
	Declined int `json:"declined,omitempty"` // handed back for lack of room
	Deaths   int `json:"deaths,omitempty"`   // ended without a word from the worker
	Alone    int `json:"alone,omitempty"`    // the deaths with no other job on the worker

	// Accounted is the last delivery that the counts above include.
	Accounted uint64 `json:"accounted"`
}

// Delivery is a job in a worker's hands. Its lease is renewed until Release.
type Delivery struct {
	Batch string
	Place string // of the batch
	Index int

	// Claim fills in the rest.
	Job     schemas.Job
	Invalid error // why the message is no job that this release can read
	Tries   Tries

	in        *Intake
	msg       jetstream.Msg
	digest    string
	delivered uint64
	ctx       context.Context
	end       context.CancelCauseFunc
	guard     *nats.Subscription // answers those who ask whether the job is held
	beating   chan struct{}      // closed when the last heartbeat has been sent
	orphaned  atomic.Bool
}

func (in *Intake) hold(config jetstream.ConsumerConfig, msg jetstream.Msg) *Delivery {
	d := &Delivery{Batch: config.Durable, Place: config.Metadata["place"], in: in, msg: msg, delivered: 1, beating: make(chan struct{})}
	d.Index, _ = strconv.Atoi(msg.Headers().Get(indexHeader))
	d.digest = msg.Subject()[strings.LastIndexByte(msg.Subject(), '.')+1:]
	if meta, err := msg.Metadata(); err == nil {
		d.delivered = meta.NumDelivered
	}
	d.ctx, d.end = context.WithCancelCause(in.life)
	in.mu.Lock()
	in.held[d] = true
	in.mu.Unlock()
	go func() {
		defer close(d.beating)
		for Sleep(d.ctx, config.AckWait/5) == nil {
			_ = msg.InProgress() // while disconnected, the client keeps it for later
		}
	}()
	return d
}

// Context is done when the job is no longer this worker's to do.
func (d *Delivery) Context() context.Context { return d.ctx }

// IsFinish reports whether this is the finish job of its batch.
func (d *Delivery) IsFinish() bool { return d.Index == finishIndex }

// Report tells those who follow the batch how much of the job's work is done.
func (d *Delivery) Report(done int64) {
	if d.in.q.Connected() {
		_ = d.in.q.conn.Publish(progressSubject(d.Batch), encode(Progress{d.Index, done}))
	}
}

// Settle records how the job ended, and takes it off the queue. A lost
// acknowledgement is harmless: Claim finds the outcome.
func (d *Delivery) Settle(o Outcome) error {
	if d.orphaned.Load() {
		return nil
	}
	o.Job, o.Work = d.Index, d.Job.Work
	if err := d.in.q.record(d.ctx, d.Batch, o); err != nil {
		return err
	}
	return d.acknowledge()
}

func (d *Delivery) acknowledge() error {
	if d.IsFinish() {
		return d.in.q.withdraw(d.in.life, d.Batch)
	}
	return d.msg.Ack()
}

func (d *Delivery) triesSubject() string {
	return stateSubject(d.Batch, "tries."+strconv.Itoa(d.Index))
}

// Save stores Tries, so that they outlive a death of this worker.
func (d *Delivery) Save() error {
	if d.orphaned.Load() {
		return nil
	}
	return d.in.q.put(d.ctx, &nats.Msg{Subject: d.triesSubject(), Data: encode(d.Tries)})
}

// Return hands the job back with its Tries, to be offered again after delay.
func (d *Delivery) Return(delay time.Duration) error {
	d.Tries.Accounted = d.delivered
	if err := d.Save(); err != nil {
		return err
	}
	d.Release() // a later heartbeat would stretch the delay to a whole lease
	return d.msg.NakWithDelay(delay)
}

// Release lets go of the job. Unless it was settled or returned, it is offered
// again when its lease runs out. Calling it twice is harmless.
func (d *Delivery) Release() {
	d.end(nil)
	<-d.beating
	if d.guard != nil {
		_ = d.guard.Unsubscribe()
	}
	d.in.mu.Lock()
	defer d.in.mu.Unlock()
	delete(d.in.held, d)
}

// orphan ends a job whose batch is gone, unless the batch that replaced it has
// an equal job.
func (d *Delivery) orphan() {
	d.orphaned.Store(true)
	q := d.in.q
	successor, err := q.head(d.ctx, placeOf(d.Batch))
	if err == nil && successor.ID != d.Batch && !d.IsFinish() {
		if twin, _ := q.last(d.ctx, jobStream, jobSubject(successor.ID, d.digest)); twin != nil {
			return
		}
	}
	d.end(ErrWithdrawn)
}

// Await waits until every job of a finish job's batch has an outcome, and
// returns them by index.
func (d *Delivery) Await(ctx context.Context) ([]Outcome, error) {
	count, _ := strconv.Atoi(d.msg.Headers().Get(countHeader))
	f := &feed{q: d.in.q, batch: d.Batch}
	defer f.close()
	found := map[int]Outcome{}
	for drained := 0; len(found) < count && drained < 3; {
		switch o, err := f.next(ctx); {
		case errors.Is(err, errSilence):
			if c, err := d.in.q.consumer(ctx, d.Batch); err == nil && c.CachedInfo().NumPending == 0 && c.CachedInfo().NumAckPending <= 1 {
				drained++ // no job is left that could bring the missing outcomes
			}
		case err != nil:
			return nil, err
		case o.Job == finishIndex:
			return nil, ErrWithdrawn
		default:
			found[o.Job], drained = o, 0
		}
	}
	outcomes := make([]Outcome, count)
	for i := range outcomes {
		var ok bool
		if outcomes[i], ok = found[i]; !ok {
			outcomes[i] = Outcome{Job: i, Error: "the broker has lost this job; the same command again resumes"}
		}
	}
	return outcomes, nil
}

// readTries loads Tries, and counts the deliveries that nobody has accounted for as deaths.
func (d *Delivery) readTries(ctx context.Context) error {
	msg, err := d.in.q.last(ctx, stateStream, d.triesSubject())
	if msg != nil {
		err = json.Unmarshal(msg.Data, &d.Tries)
	}
	if before := d.delivered - 1; before > d.Tries.Accounted {
		d.Tries.Deaths += int(before - d.Tries.Accounted)
		d.Tries.Accounted = before
	}
	return err
}
