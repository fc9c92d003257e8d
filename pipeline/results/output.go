package results

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/usage"
	"github.com/mixseg/mixseg/schemas"
)

// A Guard keeps what is made from a run away from the run's inputs and from the run itself.
type Guard struct {
	place  string
	inputs map[string]bool
}

// Guard returns the run's guard.
func (r *Run) Guard() *Guard {
	g := &Guard{place: canonical(r.Batch.Place), inputs: map[string]bool{}}
	for _, input := range r.Batch.Inputs {
		g.inputs[canonical(store.Join(r.Batch.Parent, input.Path))] = true
	}
	return g
}

// Check refuses a place that is an input, or that lies in the run's own files or folders.
func (g *Guard) Check(place string) error {
	actual := canonical(place)
	if g.inputs[actual] {
		return usage.Errorf("%s is an input of the batch. Choose another --out", place)
	}
	rel, inside := store.Rel(g.place, actual)
	top, _, _ := strings.Cut(rel, "/")
	if inside && (slices.Contains(schemas.Tables, top) || strings.HasPrefix(top, "_")) {
		return usage.Errorf("%s would lie among the batch's own files, which must stay as they are. Choose another --out", place)
	}
	return nil
}

// canonical follows the links in as much of a path as exists. It drops letter case, as some disks do.
func canonical(place string) string {
	if store.IsS3(place) {
		return place
	}
	return strings.ToLower(store.RealPath(place))
}

// Create starts the one file that a user named with --out.
func (r *Run) Create(ctx context.Context, out string) (w *store.Writer, place string, err error) {
	if place, err = store.Resolve(out); err != nil {
		return nil, "", usage.Errorf("--out: %w", err)
	}
	if err := r.Guard().Check(place); err != nil {
		return nil, "", err
	}
	if !isFilePlace(place) {
		return nil, "", usage.Errorf("--out %s is a folder or a device. Name a file", out)
	}
	w, err = r.Store.Create(ctx, place)
	return w, place, err
}

// isFilePlace reports whether a commit may put a file at place.
func isFilePlace(place string) bool {
	if store.IsS3(place) {
		return true
	}
	info, err := os.Stat(place)
	return err != nil || info.Mode().IsRegular() && !strings.HasPrefix(place, "/dev/std")
}
