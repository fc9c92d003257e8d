package testbed

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Patience is how long a test waits for an event before it fails. It is far
// more than any event needs, even on a loaded machine.
const Patience = 3 * time.Minute

// sealed keeps a process away from the user's AWS account: made-up keys, an
// endpoint that is refused before any request, no shared files and no metadata service.
var sealed = []string{
	"AWS_ACCESS_KEY_ID=testbed", "AWS_SECRET_ACCESS_KEY=" + S3Secret, "AWS_SESSION_TOKEN=", "AWS_PROFILE=", "AWS_CA_BUNDLE=",
	"AWS_REGION=us-east-1", "AWS_ENDPOINT_URL=none", "AWS_ENDPOINT_URL_S3=",
	"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull, "AWS_EC2_METADATA_DISABLED=true",
}

// Env returns an environment for a child process: this one's without its AWS
// and NATS settings, then made-up AWS keys, then extra.
func Env(extra ...string) []string {
	own := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "AWS_") || strings.HasPrefix(v, "NATS_")
	})
	return slices.Concat(own, sealed, extra)
}

// Setenv sets NAME=value pairs in the test's own process.
func Setenv(t testing.TB, variables ...string) {
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

// Widen, called from TestMain, lets parallel tests that mostly wait for leases
// and restarts outnumber the cores, unless -parallel is given.
func Widen() { _ = flag.Set("test.parallel", "8") }

// Until waits for ready to become true.
func Until(t testing.TB, what string, ready func() bool) {
	t.Helper()
	for start := time.Now(); !ready(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > Patience {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Output collects what a process writes.
type Output struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.Write(p)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.String()
}

// Process is a running child.
type Process struct {
	*os.Process
	Stdout, Stderr Output

	t       testing.TB
	command *exec.Cmd
	exited  chan struct{}
}

// Command prepares one of the binaries of Build, with the environment of Env.
func Command(t testing.TB, name string, args ...string) *exec.Cmd {
	t.Helper()
	command := exec.Command(Binary(t, name), args...)
	command.Env = Env()
	return command
}

// Start runs a command, and kills it when the test ends. If the test has failed
// by then, and has not killed it, the end of its log is shown.
func Start(t testing.TB, command *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, command: command, exited: make(chan struct{})}
	command.Stdout, command.Stderr, command.WaitDelay = &p.Stdout, &p.Stderr, time.Second
	dieWithParent(command)
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	p.Process = command.Process
	go func() {
		_ = command.Wait() // Status has the result
		close(p.exited)
	}()
	t.Cleanup(func() {
		killed := p.Exited() && !command.ProcessState.Exited()
		p.Kill()
		if log := p.Stderr.String(); t.Failed() && !killed && log != "" {
			t.Logf("%s:\n%s", command, log[max(0, len(log)-3000):])
		}
	})
	return p
}

// Kill ends the process without warning, and waits until it is gone.
func (p *Process) Kill() {
	_ = p.Process.Kill() // it may have ended already
	<-p.exited
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Status waits for the process to end and returns its exit status, which is -1
// after a signal.
func (p *Process) Status() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(Patience):
		p.t.Fatalf("%s does not end", p.command)
	}
	return p.command.ProcessState.ExitCode()
}

// Await waits until the process has written text to stderr.
func (p *Process) Await(text string) {
	p.t.Helper()
	Until(p.t, "the log has "+text, func() bool {
		exited, found := p.Exited(), strings.Contains(p.Stderr.String(), text)
		if exited && !found {
			p.t.Fatalf("%s ended without writing %q", p.command, text)
		}
		return found
	})
}
