// Package testbed runs the project's commands, a real nats-server and S3 servers
// for tests and benchmarks. Servers listen on loopback, keys are made up, and
// everything ends with the test that started it.
package testbed

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/lockedfile"
)

var packages = map[string]string{
	"submit":      "./cmd/submit",
	"worker":      "./cmd/worker",
	"nats-server": "github.com/nats-io/nats-server/v2",
}

// Root returns the folder of the module.
func Root() string { return root() }

var root = sync.OnceValue(func() string {
	out, _ := exec.Command("go", "env", "GOMOD").Output()
	return filepath.Dir(strings.TrimSpace(string(out)))
})

var builds sync.Map // name to func() (string, error)

// Build returns the path of "submit", "worker" or "nats-server". All test
// packages share one folder, where the Go tool links again only what has changed.
func Build(name string) (string, error) {
	once, _ := builds.LoadOrStore(name, sync.OnceValues(func() (string, error) { return build(name) }))
	return once.(func() (string, error))()
}

// Binary is Build for a test.
func Binary(t testing.TB, name string) string {
	t.Helper()
	path, err := Build(name)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func build(name string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	folder := filepath.Join(cache, "mixseg-testbed", fmt.Sprintf("%.8x", sha256.Sum256([]byte(Root()+os.Getenv("GOFLAGS")))))
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return "", err
	}
	unlock, err := lockedfile.MutexAt(filepath.Join(folder, name+".lock")).Lock()
	if err != nil {
		return "", err
	}
	defer unlock()
	path := filepath.Join(folder, name)
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	command := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", "-o", path, packages[name])
	command.Dir = Root()
	if out, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s: %w\n%s", name, err, out)
	}
	// `go test` keeps a result until a file that the test looked at changes.
	return path, filepath.WalkDir(Root(), func(source string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(source, ".go") || strings.HasSuffix(source, ".s") {
			_, _ = os.Stat(source)
		}
		return nil
	})
}
