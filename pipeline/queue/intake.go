package queue

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// pullLife is how long a request for a job stays with the broker.
	pullLife = 5 * time.Second
	// turn is how long a batch has to answer before the next one is asked too.
	turn = 20 * time.Millisecond
	// lookAgain bounds the harm of missed news, as when a cluster is split.
	lookAgain = 15 * time.Second
	// failuresToWarn is about half a minute of them, which outlasts an election.
	failuresToWarn = 120
)

// source is a batch as a worker sees it.
type source struct {
	jetstream.Consumer
	failures  int // requests that have failed since the last job
	pulling   bool
	barred    bool // see Bar
	restUntil time.Time
	dormant   bool // its last request expired, so the next is not waited for
}

// Intake is a worker's side of the queue: the open batches, and its jobs in hand.
type Intake struct {
	q       *Queue
	life    context.Context
	changed chan struct{} // a batch has come, or a pull has ended

	mu      sync.Mutex
	sources map[string]*source
	asked   string // the batch that had the last turn
	held    map[*Delivery]bool
}

// Intake starts to watch the queue. It and its deliveries end with life.
func (q *Queue) Intake(life context.Context) (*Intake, error) {
	in := &Intake{q: q, life: life, changed: make(chan struct{}, 1), sources: map[string]*source{}, held: map[*Delivery]bool{}}
	sub, err := q.conn.Subscribe(newsSubject, func(*nats.Msg) { ring(q.news) })
	if err != nil {
		return nil, err
	}
	go func() {
		defer sub.Unsubscribe() //nolint:errcheck // only a closed connection refuses
		for life.Err() == nil {
			if err := in.refresh(); err != nil && life.Err() == nil {
				q.log.Warn("cannot list the batches; is JetStream on?", "error", err)
			}
			select {
			case <-q.news:
			case <-time.After(lookAgain):
			case <-life.Done():
			}
		}
	}()
	return in, nil
}

// Serve takes jobs from the batches in turn, and passes them to take, until ctx
// is done or the broker refuses the connection. It asks for one job whenever
// room returns, so none waits in a buffer while other workers are idle.
//
// A request to an empty batch stays open while the others are asked. So take,
// which must not block, can be called without room, though once at most for
// each batch.
func (in *Intake) Serve(ctx context.Context, room func(context.Context), take func(*Delivery)) error {
	ctx, cancel := context.WithCancel(ctx)
	var pulls sync.WaitGroup
	defer pulls.Wait()
	defer cancel()
	for room(ctx); ctx.Err() == nil; room(ctx) {
		answered, patience := in.changed, (<-chan time.Time)(nil)
		if s := in.nextSource(); s != nil {
			done := make(chan struct{})
			answered, patience = done, time.After(turn)
			if s.dormant {
				patience = time.After(0)
			}
			pulls.Go(func() {
				defer close(done)
				in.pull(ctx, s, take)
			})
		}
		select {
		case <-answered:
		case <-patience:
		case <-ctx.Done():
		case <-in.q.closed:
			return fmt.Errorf("the broker closed the connection: %w", advise(in.q.conn.LastError()))
		}
	}
	return nil
}

// Bar notes that this worker cannot do a batch's jobs, and takes none of them for a while.
func (in *Intake) Bar(batch string, rest time.Duration) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if s := in.sources[batch]; s != nil {
		s.barred, s.restUntil = true, time.Now().Add(rest)
	}
	time.AfterFunc(rest, func() { ring(in.changed) })
}

// Barred returns the open batches that Bar was called for.
func (in *Intake) Barred() (batches []string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for batch, s := range in.sources {
		if s.barred {
			batches = append(batches, batch)
		}
	}
	return batches
}

// nextSource returns the next batch, by name and round again, that is not being asked.
func (in *Intake) nextSource() *source {
	in.mu.Lock()
	defer in.mu.Unlock()
	batches := slices.Sorted(maps.Keys(in.sources))
	next, _ := slices.BinarySearch(batches, in.asked+"\x00")
	for _, batch := range slices.Concat(batches[next:], batches[:next]) {
		if s := in.sources[batch]; !s.pulling && time.Now().After(s.restUntil) {
			in.asked, s.pulling = batch, true
			return s
		}
	}
	return nil
}

func (in *Intake) pull(ctx context.Context, s *source, take func(*Delivery)) {
	wait, cancel := context.WithTimeout(ctx, pullLife)
	defer cancel()
	var msg jetstream.Msg
	err := nats.ErrDisconnected
	if in.q.Connected() { // or requests would pile up in the client, to be answered all at once
		msg, err = s.Next(jetstream.FetchContext(wait))
	}
	if err == nil {
		s.failures = 0
		take(in.hold(s.CachedInfo().Config, msg))
	} else if !errors.Is(err, nats.ErrTimeout) && wait.Err() == nil {
		if s.failures++; s.failures%failuresToWarn == 0 && in.q.Connected() {
			in.q.log.Warn("the broker hands out no jobs; a cluster needs two healthy nodes", "batch", s.CachedInfo().Name, "error", err)
		}
		ring(in.q.news)
		_ = Sleep(ctx, 250*time.Millisecond)
	}
	in.mu.Lock()
	s.pulling, s.dormant = false, errors.Is(err, nats.ErrTimeout)
	in.mu.Unlock()
	ring(in.changed)
}

// refresh learns which batches are open, and stops the jobs of the others.
func (in *Intake) refresh() error {
	var batches []string
	err := in.q.onStream(in.life, jobStream, func(ctx context.Context, s jetstream.Stream) error {
		lister := s.ConsumerNames(ctx)
		batches = nil
		for name := range lister.Name() {
			batches = append(batches, name)
		}
		return lister.Err()
	})
	if err != nil && !missing(err) {
		return err
	}
	open := map[string]*source{}
	for _, batch := range batches {
		if open[batch] = in.sources[batch]; open[batch] != nil { // only this goroutine changes the map
			continue
		}
		consumer, err := in.q.consumer(in.life, batch)
		if open[batch] = (&source{Consumer: consumer}); err != nil {
			delete(open, batch)
		}
	}
	in.mu.Lock()
	in.sources = open
	held := slices.Collect(maps.Keys(in.held))
	in.mu.Unlock()
	ring(in.changed)
	for _, d := range held {
		if open[d.Batch] == nil {
			d.orphan()
		}
	}
	return nil
}
