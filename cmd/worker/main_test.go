//go:build unix

package main

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/mixseg/mixseg/pipeline/testbed"
)

func TestWrongCallsAreRefusedByName(t *testing.T) {
	t.Parallel()
	s := newStudy(t, 0, "NATS_URL=nats://me:hush@"+testbed.Address(t))
	for args, want := range map[string]string{
		"--nats=": "NATS_URL", "data": "--root", "--root nowhere": "nowhere", "--root s3://id:hush@lake": "AWS_ACCESS_KEY_ID",
		"--memory 8": "8GiB", "--jobs 0": "--jobs", "--stall 0s": "--stall", "--log-format xml": "json", "--log-level loud": "warn",
		"--listen nonsense": "--listen", "--colour": "worker --help",
	} {
		p := s.start("worker", strings.Fields(args)...)
		if status, text := p.Status(), p.Stderr.String(); status != 2 || !strings.Contains(text, want) || strings.Contains(text, "hush") {
			t.Errorf("%s: status %d, %s", args, status, text)
		}
	}
	everywhere := s.command("worker")
	everywhere.Dir = "/"
	testbed.Start(t, everywhere).Await("--root")
	for args, want := range map[string]string{"--help": "--root PLACE", "--version": "worker version "} {
		p := s.start("worker", args)
		if s.succeed(p); !strings.Contains(p.Stdout.String(), want) || strings.Contains(p.Stdout.String(), "hush") {
			t.Errorf("%s: %s", args, p.Stdout.String())
		}
	}
}

func TestAWrongPasswordEndsTheWorker(t *testing.T) {
	t.Parallel()
	broker := testbed.NATS(t, "--user", "me", "--pass", "right")
	p := newStudy(t, 0, "NATS_URL="+broker.URL, "NATS_USER=me", "NATS_PASSWORD=hush").worker()
	if status, text := p.Status(), p.Stderr.String(); status != 1 || !strings.Contains(text, "NATS_PASSWORD") || strings.Contains(text, "hush") {
		t.Errorf("status %d, %s", status, text)
	}
}

func TestAWorkerKeepsToItsRoot(t *testing.T) {
	t.Parallel()
	s := newStudy(t, 2, "NATS_URL="+testbed.NATS(t).URL)
	elsewhere := t.TempDir()
	check(t, os.Rename(s.at("in/01.parquet"), elsewhere+"/01.parquet"))
	check(t, os.Symlink(elsewhere+"/01.parquet", s.at("in/01.parquet")))
	check(t, os.Symlink(elsewhere, s.at("door")))
	w := s.start("worker") // its root is the working folder

	for out, tables := range map[string]int{"out": 3, "door/out": 0} {
		p := s.submit(out)
		if status, text := p.Status(), p.Stdout.String()+p.Stderr.String(); status != 1 || !strings.Contains(text, "--root") {
			t.Errorf("%s: status %d, %s", out, status, text)
		}
		for name := range s.read(s.at(out)) {
			if !strings.HasPrefix(name, "_") {
				tables--
			}
		}
		if tables != 0 {
			t.Errorf("%s lacks %d tables", out, tables)
		}
	}
	w.Await("input=01.parquet")
	if n := logged(w, "input failed"); n != 1 {
		t.Errorf("%d inputs are logged as failed", n)
	}
}

func TestNoSecretIsLoggedOrStored(t *testing.T) {
	lake, broker := testbed.S3(t), testbed.NATS(t, "--user", "me", "--pass", "hush-hush")
	s := newStudy(t, 2, "NATS_URL="+strings.Replace(broker.URL, "//", "//me:hush-hush@", 1))
	s.moveTo(lake.Place, lake.Env)
	submit := s.submit("out", "--detach")
	s.succeed(submit)
	seen := s.read(broker.Store)
	w := s.worker("--log-format", "json")
	s.succeed(s.start("submit", "wait", s.at("out")))
	s.expect("out", s.undisturbed(), true)
	check(t, w.Signal(syscall.SIGTERM))
	s.succeed(w)

	for name, data := range s.read(s.at("out")) {
		seen[name] = data
	}
	seen["the logs"] = []byte(w.Stderr.String() + submit.Stderr.String() + submit.Stdout.String())
	for name, data := range seen {
		if text := string(data); strings.Contains(text, "hush") || strings.Contains(text, testbed.S3Secret) {
			t.Errorf("a secret is in %s", name)
		}
	}
	for line := range strings.Lines(w.Stderr.String()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("not JSON: %s", line)
		}
	}
}

func TestMetricsAndHealth(t *testing.T) {
	t.Parallel()
	broker, address := testbed.NATS(t), testbed.Address(t)
	s := newStudy(t, 2, "NATS_URL="+broker.URL)
	broker.Kill() // a worker may start before its broker
	s.worker("--listen", strings.TrimPrefix(address, "127.0.0.1:"), "--memory", "1GiB").Await("address=" + address)
	await := func(path string, status int, want string) {
		t.Helper()
		testbed.Until(t, path+" says "+want, func() bool {
			response, err := http.Get("http://" + address + path)
			check(t, err)
			defer response.Body.Close()
			body, _ := io.ReadAll(response.Body)
			return response.StatusCode == status && strings.Contains(string(body), want)
		})
	}
	await("/healthz", http.StatusServiceUnavailable, "broker")
	broker.Restart()
	await("/healthz", http.StatusOK, "ok")
	s.succeed(s.submit("out"))
	for _, line := range []string{
		`mixseg_worker_attempts_total{result="done"} 3`, "mixseg_worker_work_total 80000", "mixseg_worker_memory_budget_bytes 1.073741824e+09",
		"go_gc_gomemlimit_bytes 1.107296256e+09",
	} {
		await("/metrics", http.StatusOK, line+"\n")
	}
}
