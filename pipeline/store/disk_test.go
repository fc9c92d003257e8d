//go:build unix

package store_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/mixseg/mixseg/pipeline/store"
)

func TestLinksLeadOnlyToRoots(t *testing.T) {
	ctx, top := t.Context(), t.TempDir()
	all := bed{store.Unconfined(), t, top}
	for _, name := range []string{"root/in", "second/in", "private/key", "private/given"} {
		all.put(name, []byte(name))
	}
	for link, target := range map[string]string{
		"alias": "root", "root/absolute": all.at("root/in"), "root/across": "../second", "root/loop": ".",
		"root/file": "../private/key", "root/folder": all.at("private"), "root/dangling": "../private/new",
	} {
		check(t, os.Symlink(target, all.at(link)))
	}
	st := newBed(t, all.at("alias"), all.at("second"), all.at("private/given")).Store
	b := bed{st, t, top}

	b.want("root/absolute", []byte("root/in"))
	b.want("alias/across/in", []byte("second/in"))
	b.want("private/given", []byte("private/given"))
	for _, name := range []string{"root/file", "root/folder/key", "private/key"} {
		if _, err := st.ReadFile(ctx, b.at(name)); !errors.Is(err, store.ErrOutside) {
			t.Errorf("read %s: %v", name, err)
		}
		if _, err := st.Open(ctx, b.at(name)); !errors.Is(err, store.ErrOutside) {
			t.Errorf("open %s: %v", name, err)
		}
	}
	for _, name := range []string{"root/folder/key", "root/folder/sub/new", "root/dangling/new"} {
		if st.WriteFile(ctx, b.at(name), nil) == nil || st.Remove(ctx, b.at(name)) == nil {
			t.Errorf("%s could be changed", name)
		}
	}
	if got, want := (bed{st, t, b.at("root")}).names(nil), []string{"absolute", "across/in", "dangling", "file", "folder", "in"}; !slices.Equal(got, want) {
		t.Errorf("listed %q, want %q", got, want)
	}

	// Writing to a link replaces the link, and leaves what it led to.
	for _, name := range []string{"root/file", "root/dangling", "root/absolute"} {
		b.put(name, []byte("new"))
	}
	all.want("private/key", []byte("private/key"))
	all.want("root/in", []byte("root/in"))
	if got := (bed{all.Store, t, all.at("private")}).names(nil); len(got) != 2 {
		t.Errorf("the private folder has %q", got)
	}
}

func TestAPipeIsNeitherReadNorReplaced(t *testing.T) {
	b := newBed(t, t.TempDir())
	check(t, syscall.Mkfifo(b.at("pipe"), 0o600))
	if _, err := b.ReadFile(t.Context(), b.at("pipe")); err == nil || store.Unconfined().WriteFile(t.Context(), b.at("pipe"), nil) == nil {
		t.Error("a pipe was taken for a file")
	}
}

func TestOtherUsersMayReadWhatTheUmaskAllows(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o002))
	b := newBed(t, t.TempDir())
	b.put("d/f", nil)
	for name, want := range map[string]fs.FileMode{"d": 0o775, "d/f": 0o664} {
		if info, err := os.Stat(filepath.Join(b.root, name)); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", name, info.Mode(), err)
		}
	}
}

func TestAFileThatShrinksIsAPassingFault(t *testing.T) {
	b := newBed(t, t.TempDir())
	b.put("f", noise(100))
	f, err := b.Open(t.Context(), b.at("f"))
	check(t, err)
	defer f.Close()
	check(t, os.Truncate(b.at("f"), 10))
	if _, err := io.ReadAll(f); !store.IsPassing(err) || !store.IsPassing(f.Err()) {
		t.Errorf("got %v, remembered %v", err, f.Err())
	}
}

func TestAFolderThatIsMadeAnewIsWrittenTo(t *testing.T) {
	b := newBed(t, t.TempDir())
	for range 3 {
		check(t, os.RemoveAll(b.at("d")))
		b.put("d/f", noise(5))
		b.put("d/g", noise(6))
		b.want("d/g", noise(6))
	}
}

func TestReadFileNoticesAReplacedFolder(t *testing.T) {
	b := newBed(t, t.TempDir())
	b.put("d/f", []byte("old"))
	b.want("d/f", []byte("old"))
	check(t, os.Rename(b.at("d"), b.at("moved")))
	(bed{store.Unconfined(), t, b.root}).put("d/f", []byte("new"))
	b.want("d/f", []byte("new"))
}

func TestAFileAsARootOpensNoNeighbour(t *testing.T) {
	all := bed{store.Unconfined(), t, t.TempDir()}
	all.put("given", nil)
	all.put("key", nil)
	b := newBed(t, all.at("given"))
	check(t, os.Remove(all.at("given")))
	check(t, os.Symlink("key", all.at("given")))
	if _, err := b.ReadFile(t.Context(), all.at("given")); !errors.Is(err, store.ErrOutside) {
		t.Error(err)
	}
	for _, name := range []string{"given", "key"} {
		if _, err := b.Open(t.Context(), all.at(name)); !errors.Is(err, store.ErrOutside) {
			t.Errorf("open %s: %v", name, err)
		}
	}
}
