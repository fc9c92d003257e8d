package worker_test

import (
	"context"
	"testing"

	"github.com/mixseg/mixseg/pipeline/queue"
	"github.com/mixseg/mixseg/pipeline/worker"
	"github.com/mixseg/mixseg/schemas"
)

var idle = worker.Config{Kinds: worker.Kinds{"idle": {
	Run:    func(context.Context, *worker.Task) ([]byte, error) { return make([]byte, 4096), nil },
	Finish: func(context.Context, *worker.Task, []queue.Outcome) error { return nil },
}}}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// BenchmarkEmbeddedBatch is the queue's whole cost to a command with one job.
func BenchmarkEmbeddedBatch(b *testing.B) {
	job := schemas.Job{Kind: "idle"}
	for b.Loop() {
		q, stop, err := worker.Open(b.Context(), "", idle)
		if err == nil {
			err = must(q.Submit(b.Context(), "out", "", []schemas.Job{job}, job)).Follow(b.Context(), nil, nil)
		}
		if err != nil {
			b.Fatal(err)
		}
		stop()
	}
}

// BenchmarkEmbeddedRound is a round of one job with a result of 4 KiB.
func BenchmarkEmbeddedRound(b *testing.B) {
	q, stop, err := worker.Open(b.Context(), "", idle)
	if err != nil {
		b.Fatal(err)
	}
	defer stop()
	rounds := must(q.Rounds(b.Context(), "model"))
	defer rounds.Close()
	for b.Loop() {
		if err := rounds.Run(b.Context(), []schemas.Job{{Kind: "idle"}}, func(int, []byte) error { return nil }); err != nil {
			b.Fatal(err)
		}
	}
}
