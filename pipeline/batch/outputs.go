package batch

import (
	"context"
	"os"
	"path"
	"strings"

	"github.com/mixseg/mixseg/pipeline/discover"
	"github.com/mixseg/mixseg/pipeline/plan"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/schemas"
)

// OutputName returns the path, within a table of these columns, that mirrors an input's.
// A converted file has .parquet appended.
func OutputName(source string, columns []string, converted bool) string {
	name := discover.WithoutKeys(source, columns)
	if converted {
		name += ".parquet"
	}
	return name
}

// outputs is what a batch's output folders hold, by path from its place.
type outputs map[string]store.Info

func (o outputs) has(name string) bool { _, ok := o[name]; return ok }

// complete reports whether a unit's outputs are all there, and as large as they were written.
func (o outputs) complete(unit schemas.Unit, result schemas.UnitResult) bool {
	var bytes int64
	for _, file := range unit.Files {
		for _, name := range file.Outputs {
			if !o.has(name) {
				return false
			}
			bytes += o[name].Size
		}
	}
	return bytes == result.Bytes
}

func topFolder(name string) string {
	top, _, _ := strings.Cut(name, "/")
	return top
}

// listOutputs lists the top of the place, and the whole of each folder there that a name starts with.
func (b *Batch) listOutputs(ctx context.Context, names []string) (outputs, error) {
	tops := map[string]bool{}
	for _, name := range names {
		tops[topFolder(name)] = true
	}
	return b.list(ctx, ".", func(folder string) bool { return tops[topFolder(folder)] })
}

// recorded is the set of files that the batch has written or may write.
func (b *Batch) recorded() map[string]bool {
	names := map[string]bool{}
	for _, name := range b.Obsolete {
		names[name] = true
	}
	for unit := range b.Units() {
		for _, name := range unit.Outputs() {
			names[name] = true
		}
	}
	return names
}

// sweep removes what killed workers left of the batch's files. Other programs may be uploading to the place too.
func (b *Batch) sweep(ctx context.Context) error {
	recorded := b.recorded()
	return b.store.Sweep(ctx, b.Place, func(name string) bool {
		return recorded[name] || topFolder(name) == recordFolder && path.Ext(name) != ""
	})
}

// remove deletes files of the place, and the local folders that this leaves empty.
func (b *Batch) remove(ctx context.Context, names []string) error {
	err := plan.Each(ctx, b.Place, len(names), func(ctx context.Context, i int) error { return b.store.Remove(ctx, b.at(names[i])) })
	if err != nil || store.IsS3(b.Place) {
		return err
	}
	folders := map[string]bool{}
	for _, name := range names {
		folders[path.Dir(name)] = true
	}
	for folder := range folders {
		for ; folder != "." && folder != recordFolder; folder = path.Dir(folder) {
			// A link to a folder stays. Removing a folder fails unless it is empty.
			if info, err := os.Lstat(b.at(folder)); err != nil || !info.IsDir() || b.store.Remove(ctx, b.at(folder)) != nil {
				break
			}
		}
	}
	return nil
}
