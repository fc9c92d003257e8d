package results

import (
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"regexp"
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

// Spare refuses a place that holds a file, unless it is empty or its start matches replaceable. That regular
// expression tells an earlier output from, say, a scorer's events.tsv. The empty one matches any file.
func (r *Run) Spare(ctx context.Context, place, replaceable string) error {
	const headBytes = 1 << 20
	file, err := r.Store.Open(ctx, place)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	var text io.Reader = io.NewSectionReader(file, 0, file.Info.Size)
	if unzipped, err := gzip.NewReader(file); err == nil {
		text = unzipped
	}
	head, err := io.ReadAll(io.LimitReader(text, headBytes))
	if matches, _ := regexp.Match(replaceable, head); matches || len(head) == 0 && err == nil {
		return nil
	}
	return usage.Errorf("%s is in the way, and this command did not write it. Choose another --out, or add --overwrite", place)
}

// Create starts the one file that a user named with --out. See [Run.Spare] for replaceable.
func (r *Run) Create(ctx context.Context, out, replaceable string) (w *store.Writer, place string, err error) {
	if place, err = store.Resolve(out); err != nil {
		return nil, "", usage.Errorf("--out: %w", err)
	}
	if err := r.Guard().Check(place); err != nil {
		return nil, "", err
	}
	if !isFilePlace(place) {
		return nil, "", usage.Errorf("--out %s is a folder or a device. Name a file", out)
	}
	if err := r.Spare(ctx, place, replaceable); err != nil {
		return nil, "", err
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
