//go:build unix

package main

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/mixseg/mixseg/pipeline/testbed"
)

// The test plays the crash: it kills whichever worker reads one input, knowing
// each by its access key.
func TestAJobThatAlwaysCrashesIsRetired(t *testing.T) {
	slow(t)
	lake := testbed.S3(t)
	s := newStudy(t, 6, "NATS_URL="+testbed.NATS(t).URL)
	s.moveTo(lake.Place, lake.Env)
	workerKey, readers := regexp.MustCompile(`worker\d+`), make(chan string)
	lake.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		key := workerKey.FindString(r.Header.Get("Authorization"))
		if key == "" || !strings.HasSuffix(r.URL.Path, "/in/03.parquet") {
			return false
		}
		select {
		case readers <- key:
			<-r.Context().Done()
		case <-r.Context().Done():
		}
		return true
	})
	workers := map[string]*testbed.Process{}
	hire := func() {
		key, command := fmt.Sprint("worker", len(workers)), s.command("worker", "--root", s.root, "--jobs", "2")
		command.Env = append(command.Env, "AWS_ACCESS_KEY_ID="+key)
		workers[key] = testbed.Start(t, command)
	}
	hire()
	submit := s.submit("out")
	testbed.Until(t, "the batch ends", func() bool {
		select {
		case key := <-readers:
			workers[key].Kill()
			hire()
		default:
		}
		return submit.Exited()
	})
	status := s.start("submit", "status", s.at("out"))
	status.Status()
	if text := status.Stdout.String(); submit.Status() != 1 || len(workers) > 6 || !regexp.MustCompile(`03\.parquet.*retired`).MatchString(text) {
		t.Errorf("exit status %d after %d deaths, and then:\n%s", submit.Status(), len(workers)-1, text)
	}
	want := s.undisturbed()
	others := maps.Clone(want)
	maps.DeleteFunc(others, func(name string, _ []byte) bool { return strings.HasSuffix(name, "/03.parquet") })
	s.expect("out", others, false)

	lake.Intercept(func(http.ResponseWriter, *http.Request) bool { return false })
	s.succeed(s.submit("out"))
	s.expect("out", want, true)
}

func TestABatchOutlastsARestartOfARealS3Server(t *testing.T) {
	server := testbed.SeaweedFS(t)
	s := newStudy(t, 16, "NATS_URL="+testbed.NATS(t).URL)
	s.moveTo(server.Place, server.Env)
	s.succeed(s.submit("out", "--detach"))
	w := s.worker()
	w.Await("job done")
	server.Kill()
	w.Await("job will be retried")
	server.Restart()
	s.succeed(s.start("submit", "wait", s.at("out")))
	s.expect("out", s.undisturbed(), true)
}
