package fleet

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mixseg/mixseg/bench/internal/measure"
	"github.com/mixseg/mixseg/pipeline/queue"
	"github.com/mixseg/mixseg/pipeline/testbed"
	"github.com/mixseg/mixseg/pipeline/worker"
	"github.com/mixseg/mixseg/schemas"
)

// times is how often a command is run. The quickest run counts.
const times = 3

// report prints a figure, in place of the time of the whole benchmark.
func report(b *testing.B, value float64, unit string) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(value, unit)
}

// broker starts a server that syncs every write, as docker-compose.yml's does,
// or every two minutes, as a plain one does.
func broker(b *testing.B, sync string) *testbed.Broker {
	config := filepath.Join(b.TempDir(), "nats.conf")
	measure.Check(os.WriteFile(config, []byte("jetstream { sync_interval: "+sync+" }"), 0o666))
	return testbed.NATS(b, "--config", config)
}

func oneCoreWorker(b *testing.B, url, out string) *testbed.Process {
	w := testbed.Start(b, testbed.Command(b, "worker", "--nats", url, "--root", filepath.Dir(out), "--jobs", "1"))
	w.Await("connected")
	return w
}

// BenchmarkTwoWorkers times a whole `submit run --nats` by the clock, planning
// included, with one worker of one core and with two, by turns.
func BenchmarkTwoWorkers(b *testing.B) {
	for _, c := range []struct {
		shape     string
		sequences int
	}{{"eeg", 40_000}, {"signal", 100_000}, {"wide", 10_000}} {
		b.Run(c.shape, func(b *testing.B) {
			run, out := dataset(b, c.shape, scaled(c.sequences), 200)
			url := broker(b, "always").URL
			seconds := func() float64 {
				return measure.Best(1, out, testbed.Binary(b, "submit"), append(run, "--nats", url)...).Wall.Seconds()
			}
			oneCoreWorker(b, url, out)
			one, two := math.Inf(1), math.Inf(1)
			for range times {
				one = min(one, seconds())
				second := oneCoreWorker(b, url, out)
				two = min(two, seconds())
				second.Kill()
			}
			report(b, one, "s-with-one")
			report(b, two, "s-with-two")
			report(b, one/two, "speed-up")
		})
	}
}

// BenchmarkTinyFiles compares the whole-process CPU time of 10,000 files of
// 1,000 rows with that of the same rows in 10 files.
func BenchmarkTinyFiles(b *testing.B) {
	for _, shape := range []string{"eeg", "signal"} {
		b.Run(shape, func(b *testing.B) {
			cpu := func(files int) float64 {
				run, out := dataset(b, shape, scaled(10_000), files)
				return measure.Best(times, out, testbed.Binary(b, "submit"), run...).CPU.Seconds()
			}
			few, many := cpu(10), cpu(scaled(10_000))
			report(b, few, "cpu-s-few")
			report(b, many, "cpu-s-many")
			report(b, many/few, "ratio")
			report(b, (many-few)*1e6/float64(scaled(10_000)), "µs/file")
		})
	}
}

// BenchmarkBroker counts the jobs a second that one broker hands to 200 workers
// of one core, whose jobs do nothing, and whose outcomes a submitter follows.
// The workers share this process, each with its own connection. The rate is
// also the number of cores that the broker keeps busy with jobs of one second.
func BenchmarkBroker(b *testing.B) {
	idle := worker.Kinds{"idle": {
		Run:    func(context.Context, *worker.Task) ([]byte, error) { return nil, nil },
		Finish: func(context.Context, *worker.Task, []queue.Outcome) error { return nil },
	}}
	for _, interval := range []string{"always", "2m"} {
		b.Run("sync="+interval, func(b *testing.B) {
			ctx, url := b.Context(), broker(b, interval).URL
			connect := func() *queue.Queue {
				q := measure.Must(queue.Connect(ctx, url, queue.Options{}))
				b.Cleanup(q.Close)
				return q
			}
			var fleet sync.WaitGroup
			for range 200 {
				w := measure.Must(worker.New(connect(), worker.Config{Kinds: idle, Cores: 1}))
				fleet.Go(func() { measure.Check(w.Run(ctx)) })
			}
			b.Cleanup(fleet.Wait)
			jobs := idleJobs(scaled(20_000))
			start := time.Now()
			batch := measure.Must(connect().Submit(ctx, "out", "", jobs, schemas.Job{Kind: "idle"}))
			queued := time.Now()
			measure.Check(batch.Follow(ctx, nil, nil))
			report(b, float64(len(jobs))/time.Since(queued).Seconds(), "jobs/s")
			report(b, float64(len(jobs))/queued.Sub(start).Seconds(), "queued/s")
		})
	}
}

// idleJobs returns distinct jobs of about the size of a real one's message.
func idleJobs(n int) (jobs []schemas.Job) {
	for i := range n {
		jobs = append(jobs, measure.Must(schemas.NewJob("idle", []any{i, strings.Repeat("x", 500)})))
	}
	return jobs
}

// BenchmarkTakeover times how long a killed worker's job takes to start on an
// idle one, with the default lease.
func BenchmarkTakeover(b *testing.B) {
	run, out := dataset(b, "eeg", 100, 1)
	url := broker(b, "always").URL
	measure.Run(testbed.Binary(b, "submit"), append(run, "--nats", url, "--detach", "--steps", "1000")...)
	victim := oneCoreWorker(b, url, out)
	victim.Await("job started")
	victim.Kill()
	killed := time.Now()
	oneCoreWorker(b, url, out).Await(`job=0 kind=run`)
	report(b, time.Since(killed).Seconds(), "s")
}
