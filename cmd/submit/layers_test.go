package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// Imports point down this list only.
var layers = []string{"bench", "cmd", "pipeline", "codec", "schemas", "segment"}

// owners says which packages, with those below them, may import an outside module.
var owners = map[string][]string{
	"github.com/apache/arrow/": {"codec", "schemas"},
	"github.com/nats-io/":      {"pipeline/queue", "pipeline/testbed"},
	"github.com/minio/":        {"pipeline/store", "pipeline/testbed"},
	"github.com/urfave/":       {"cmd"},
}

func TestImportsPointDown(t *testing.T) {
	const module = "github.com/mixseg/mixseg/"
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil || !strings.Contains(string(listing), module+"segment ") {
		t.Fatalf("go list gave %q, %v", listing, err)
	}
	depth := func(path string) int {
		top, _, _ := strings.Cut(strings.TrimPrefix(path, module), "/")
		return slices.Index(layers, top)
	}
	for line := range strings.Lines(string(listing)) {
		fields := strings.Fields(line)
		name := strings.TrimPrefix(fields[0], module)
		if depth(name) < 0 {
			t.Errorf("%s is in none of %v", name, layers)
		}
		for _, imported := range fields[1:] {
			if strings.HasPrefix(imported, module) && depth(imported) < depth(name) {
				t.Errorf("%s imports %s, which is above it", name, imported)
			}
			for outside, allowed := range owners {
				if strings.HasPrefix(imported, outside) && !slices.ContainsFunc(allowed, func(owner string) bool { return strings.HasPrefix(name, owner) }) {
					t.Errorf("%s imports %s, which is for %v alone", name, imported, allowed)
				}
			}
		}
	}
}
