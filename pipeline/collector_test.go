package pipeline

import (
	"runtime"
	"runtime/metrics"
	"testing"

	"github.com/mixseg/mixseg/pipeline/testbed"
)

func TestTuneCollectorFollowsTheLiveHeap(t *testing.T) {
	t.Setenv("GOGC", "")
	percent := func() uint64 {
		runtime.GC()
		sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	TuneCollector()
	large := make([]byte, 2*leastGarbage)
	testbed.Until(t, "the default, with a large heap", func() bool { return percent() == 100 })
	runtime.KeepAlive(large)
	testbed.Until(t, "more room, with a small heap", func() bool { return percent() > 400 })
}
