//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/mixseg/mixseg/pipeline/testbed"
)

func slow(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for leases and restarts")
	}
}

// chaos runs batches on three workers, killing them and the brokers at random.
// It runs one batch, or as many as it takes to reach MIXSEG_KILLS.
func chaos(t *testing.T, brokers []*testbed.Broker, urls string) {
	const files, killsPerBatch = 32, 8
	s := newStudy(t, files, "NATS_URL="+urls)
	want := s.undisturbed()
	goal, _ := strconv.Atoi(os.Getenv("MIXSEG_KILLS"))
	random := rand.New(rand.NewPCG(uint64(goal), 1))
	workers := []*testbed.Process{s.worker(), s.worker(), s.worker()}
	starts := func() (n int) {
		for _, w := range workers {
			n += logged(w, "job started")
		}
		return n
	}
	var batches, workerKills, midJob, brokerKills int
	for ; workerKills == 0 || brokerKills == 0 || workerKills+brokerKills < goal; batches++ {
		out := fmt.Sprint("out", batches)
		submit, brokerDown := s.submit(out), false
		for _, turn := range random.Perm(killsPerBatch) {
			next := starts() + 1 + random.IntN(3)
			testbed.Until(t, "more jobs start", func() bool { return starts() >= next || submit.Exited() })
			time.Sleep(time.Duration(random.IntN(30)) * time.Millisecond)
			if s.succeeded(out) || submit.Exited() {
				break
			}
			if turn >= 2 {
				i := random.IntN(len(workers))
				if workers[i].Kill(); inHand(workers[i]) {
					midJob++
				}
				workers[i] = s.worker()
				workerKills++
				continue
			}
			if brokerDown { // a cluster goes on without its node to the end of the batch
				continue
			}
			victim := brokers[random.IntN(len(brokers))]
			if victim.Kill(); len(brokers) == 1 {
				time.Sleep(time.Duration(random.IntN(3000)) * time.Millisecond)
				victim.Restart()
			}
			brokerDown = victim.Exited()
			brokerKills++
		}
		s.succeed(submit)
		s.expect(out, want, true)
		check(t, os.RemoveAll(s.at(out)))
		for _, node := range brokers {
			if node.Exited() {
				node.Restart()
				node.AwaitHealth()
			}
		}
	}
	t.Logf("%d batches of %d files; %d workers killed, %d of them in a job; %d brokers killed", batches, files, workerKills, midJob, brokerKills)
}

func TestKillsOfWorkersAndTheBroker(t *testing.T) {
	slow(t)
	t.Parallel()
	broker := testbed.NATS(t)
	chaos(t, []*testbed.Broker{broker}, broker.URL)
}

func TestKillsOfWorkersAndNodesOfACluster(t *testing.T) {
	slow(t)
	t.Parallel()
	nodes, urls := testbed.Cluster(t)
	chaos(t, nodes, urls)
}

// The worker wakes to find its job done or, worse, another batch in its place.
func TestAPausedWorkerDoesNoHarmOnWaking(t *testing.T) {
	slow(t)
	t.Parallel()
	s := newStudy(t, 8, "NATS_URL="+testbed.NATS(t).URL)
	for i, later := range [][]string{nil, {"--alpha", "0.9", "--overwrite"}} {
		out := fmt.Sprint("out", i)
		sleeper := s.worker()
		sleeper.Await("connected")
		var first *testbed.Process
		testbed.Until(t, "the worker is paused in a job", func() bool {
			if first == nil || first.Exited() { // it got through them all
				check(t, os.RemoveAll(s.at(out)))
				first = s.submit(out)
			}
			if !inHand(sleeper) {
				return false
			}
			check(t, sleeper.Signal(syscall.SIGSTOP))
			time.Sleep(100 * time.Millisecond) // for its last lines
			return inHand(sleeper) || sleeper.Signal(syscall.SIGCONT) != nil
		})
		other := s.worker()
		s.succeed(first)
		if later != nil {
			s.succeed(s.submit(out, later...))
		}
		check(t, sleeper.Signal(syscall.SIGCONT))
		for _, w := range []*testbed.Process{sleeper, other} {
			check(t, w.Signal(syscall.SIGTERM))
			s.succeed(w)
		}
		s.expect(out, s.undisturbed(later...), true)
	}
}

func TestABatchResumesAfterTheBrokersStoreIsLost(t *testing.T) {
	slow(t)
	t.Parallel()
	broker := testbed.NATS(t)
	s := newStudy(t, 8, "NATS_URL="+broker.URL)
	s.succeed(s.submit("out", "--detach"))
	first := s.worker("--grace", "1m")
	first.Await("job done")
	check(t, first.Signal(syscall.SIGTERM))
	s.succeed(first)
	broker.Kill()
	check(t, os.RemoveAll(broker.Store))
	broker.Restart()

	s.succeed(s.submit("out", "--detach"))
	second := s.worker()
	testbed.Until(t, "the batch ends without submit", func() bool { return s.succeeded("out") })
	s.expect("out", s.undisturbed(), true)
	if n := logged(first, "job done") + logged(second, "job started"); n > 8+1 {
		t.Errorf("%d jobs ran, for 8 files and the finish", n)
	}
}
