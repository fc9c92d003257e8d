// Package measure builds the commands and times them as whole processes.
package measure

import (
	"bytes"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Check ends the benchmark on an error.
func Check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Must returns value, unless Check has ended the benchmark.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// Build compiles one of the commands into a folder, as a user would, and returns its path.
func Build(name, folder string, flags ...string) string {
	path := filepath.Join(folder, name+strings.Join(flags, "")+".exe")
	Run("go", append(append([]string{"build", "-o", path}, flags...), "github.com/mixseg/mixseg/cmd/"+name)...)
	return path
}

// Cost is what a process took.
type Cost struct {
	// CPU is user plus system time, on all cores.
	CPU, Wall time.Duration
	// Memory is the most bytes that were resident, or 0 where the system does not say.
	Memory int64
	Stdout string
}

// Run runs a program to its end, which must be a success.
func Run(program string, args ...string) Cost {
	shrink()
	var stdout, stderr bytes.Buffer
	command, start := exec.Command(program, args...), time.Now()
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); err != nil {
		log.Fatalf("%s: %v\n%s%s", command, err, &stdout, &stderr)
	}
	state := command.ProcessState
	return Cost{CPU: state.UserTime() + state.SystemTime(), Wall: time.Since(start), Memory: resident(state), Stdout: stdout.String()}
}

// Best runs a program several times, removing its output before each, and returns
// the run that took the least CPU time.
func Best(times int, output, program string, args ...string) (best Cost) {
	for n := range times {
		Check(os.RemoveAll(output))
		if cost := Run(program, args...); n == 0 || cost.CPU < best.CPU {
			best = cost
		}
	}
	return best
}
