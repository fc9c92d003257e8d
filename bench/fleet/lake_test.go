package fleet

import (
	"net/http"
	"testing"
	"time"

	"github.com/mixseg/mixseg/bench/internal/measure"
	"github.com/mixseg/mixseg/pipeline/testbed"
)

// latency is about what a request to S3 takes from within its region.
const latency = 20 * time.Millisecond

// BenchmarkLake times, by the clock, the planning of a batch from and to a fake
// S3 that is slow to answer, and then its work on a worker of one core.
func BenchmarkLake(b *testing.B) {
	for _, c := range []struct {
		name  string
		files int
	}{{"tiny", scaled(2000)}, {"small", scaled(200)}, {"medium", scaled(20)}, {"large", 1}} {
		b.Run(c.name, func(b *testing.B) {
			lake := testbed.S3(b)
			testbed.Setenv(b, lake.Env...)
			run, _ := dataset(b, "eeg", scaled(2000), c.files)
			in, out := lake.Place+"/in", lake.Place+"/out"
			testbed.Upload(b, run[1], in)
			lake.Intercept(func(http.ResponseWriter, *http.Request) bool { time.Sleep(latency); return false })
			lake.Requests.Store(0)
			url, submit := broker(b, "always").URL, testbed.Binary(b, "submit")
			planning := measure.Run(submit, "run", in, "--model", run[3], "--out", out, "--nats", url, "--detach")
			report(b, planning.Wall.Seconds(), "s-planning")
			worker := testbed.Command(b, "worker", "--nats", url, "--root", lake.Place, "--jobs", "1")
			worker.Env = testbed.Env(lake.Env...)
			testbed.Start(b, worker)
			report(b, measure.Run(submit, "wait", out, "--nats", url).Wall.Seconds(), "s-working")
			report(b, float64(lake.Requests.Load()), "requests")
		})
	}
}
