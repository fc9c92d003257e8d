//go:build unix

package main

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/testbed"
	"github.com/mixseg/mixseg/schemas"
)

func TestMain(m *testing.M) {
	testbed.Widen()
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// study is a folder of inputs, each a job of its own, and the settings with
// which the real commands reach it.
type study struct {
	t       *testing.T
	st      *store.Store
	local   string // holds in/, and the undisturbed results
	root    string // holds in/ and out/: local, or a copy on S3
	env     []string
	options []string
}

// newStudy makes a study with leases short enough to wait for.
func newStudy(t *testing.T, files int, env ...string) *study {
	s := &study{t: t, st: store.Unconfined(), local: t.TempDir(), env: append(env, "MIXSEG_LEASE=2s")}
	s.root = s.local
	// A long ladder makes a small input take some tens of milliseconds.
	s.options = []string{"--model", filepath.Join(testbed.Root(), "examples/lie-detector/model.json"), "--id-scope", "file", "--steps", "100"}
	for i := range files {
		s.succeed(s.start("submit", "simulate", s.options[0], s.options[1], "--out", fmt.Sprintf("%s/in/%02d.parquet", s.local, i),
			"--sequences", "4", "--length", "10000", "--seed", fmt.Sprint(i)))
	}
	return s
}

// moveTo copies the inputs to S3. The test cannot be parallel, as it sets variables.
func (s *study) moveTo(place string, env []string) {
	testbed.Setenv(s.t, env...)
	testbed.Upload(s.t, s.at("in"), store.Join(place, "in"))
	s.root, s.env = place, append(s.env, env...)
}

func (s *study) at(name string) string { return store.Join(s.root, name) }

func (s *study) command(name string, args ...string) *exec.Cmd {
	command := testbed.Command(s.t, name, args...)
	command.Dir, command.Env = s.local, testbed.Env(s.env...)
	return command
}

func (s *study) start(name string, args ...string) *testbed.Process {
	return testbed.Start(s.t, s.command(name, args...))
}

func (s *study) worker(args ...string) *testbed.Process {
	return s.start("worker", append([]string{"--root", s.root, "--jobs", "1"}, args...)...)
}

func (s *study) submit(out string, args ...string) *testbed.Process {
	return s.start("submit", slices.Concat([]string{"run", s.at("in"), "--out", s.at(out)}, s.options, args)...)
}

func (s *study) succeed(p *testbed.Process) {
	s.t.Helper()
	if status := p.Status(); status != 0 {
		s.t.Fatalf("exit status %d\n%s", status, p.Stdout.String())
	}
}

// read returns every file below a place.
func (s *study) read(place string) map[string][]byte {
	s.t.Helper()
	files, err := s.st.List(s.t.Context(), place, nil)
	check(s.t, err)
	all := map[string][]byte{}
	for _, file := range files {
		name, _ := store.Rel(place, file.Place)
		all[name], err = s.st.ReadFile(s.t.Context(), file.Place)
		check(s.t, err)
	}
	return all
}

// undisturbed returns the tables of a run on this machine's disk, without a fleet.
func (s *study) undisturbed(args ...string) map[string][]byte {
	s.t.Helper()
	alone := *s
	alone.root, alone.env = s.local, nil
	s.succeed(alone.submit("undisturbed", append(args, "--overwrite")...))
	tables := s.read(alone.at("undisturbed"))
	for name := range tables {
		if strings.HasPrefix(name, "_") {
			delete(tables, name)
		}
	}
	if inputs := len(s.read(alone.at("in"))); len(tables) != len(schemas.Tables)*inputs {
		s.t.Fatalf("%d tables for %d inputs", len(tables), inputs)
	}
	return tables
}

func (s *study) succeeded(out string) bool {
	_, err := s.st.Stat(s.t.Context(), store.Join(s.at(out), schemas.SuccessFile))
	return err == nil
}

// expect checks that a batch has these tables byte for byte, and no temporary file.
func (s *study) expect(out string, tables map[string][]byte, success bool) {
	s.t.Helper()
	got := s.read(s.at(out))
	for name, want := range tables {
		if !bytes.Equal(got[name], want) {
			s.t.Errorf("%s/%s differs from the undisturbed run's (%d bytes against %d)", out, name, len(got[name]), len(want))
		}
	}
	for name := range got {
		if tables[name] == nil && !strings.HasPrefix(name, "_") || strings.HasSuffix(name, ".tmp") {
			s.t.Errorf("%s/%s should not be there", out, name)
		}
	}
	if s.succeeded(out) != success {
		s.t.Errorf("%s has _SUCCESS: %v", out, !success)
	}
}

func logged(p *testbed.Process, message string) int { return strings.Count(p.Stderr.String(), message) }

// inHand reports whether the last that a one-core worker said of its jobs is that one started.
func inHand(p *testbed.Process) bool {
	return logged(p, "job started") > logged(p, "job done")+logged(p, "job dropped")+logged(p, "job will be retried")
}
