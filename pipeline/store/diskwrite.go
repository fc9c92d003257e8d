package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// A temporary's name is one that every lake reader skips: hidden, and without
// the extension of a table.
const temporaryPrefix, temporarySuffix = ".mixseg-", ".tmp"

// newTemporary returns a long name. ext4 searches a block of a folder entry by entry, at every step of a commit,
// and names that come and go in this length leave fewer in each. eCryptfs takes 143 bytes.
func newTemporary() string {
	var random [56]byte
	rand.Read(random[:])
	return temporaryPrefix + hex.EncodeToString(random[:]) + temporarySuffix
}

func isTemporary(name string) bool {
	return strings.HasPrefix(name, temporaryPrefix) && strings.HasSuffix(name, temporarySuffix)
}

// diskDraft is a temporary file beside its target.
type diskDraft struct {
	*os.File
	disk      *disk
	place     string
	temporary string // a bare name; empty once renamed
	written   int64
}

// flushEvery is how much of a large file is sent to the disk at a time, while it is being written.
const flushEvery = 2 << 20

func (w *diskDraft) Write(p []byte) (int, error) {
	n, err := w.File.Write(p)
	before := w.written / flushEvery
	if w.written += int64(n); w.written/flushEvery > before {
		flushBehind(w.File, w.written/flushEvery*flushEvery)
	}
	return n, err
}

func (d *disk) create(_ context.Context, place string) (draft, error) {
	// A user may name /dev/null, which a rename would replace. A job's outputs have made-up names.
	if d.kept == nil {
		if info, err := d.fileInfo(place); err == nil && !info.Mode().IsRegular() {
			return nil, errNotFile
		}
	}
	w := &diskDraft{disk: d, place: place, temporary: newTemporary()}
	return w, d.beside(place, creating, func(t tree, name string) (err error) {
		const flag = os.O_WRONLY | os.O_CREATE | os.O_EXCL | syscall.O_NONBLOCK
		w.File, err = t.OpenFile(w.sibling(name), flag, 0o666)
		if errors.Is(err, fs.ErrNotExist) {
			if err = t.MkdirAll(filepath.Dir(name), 0o777); err == nil {
				w.File, err = t.OpenFile(w.sibling(name), flag, 0o666)
			}
		}
		return err
	})
}

func (w *diskDraft) sibling(name string) string {
	folder, _ := filepath.Split(name)
	return folder + w.temporary
}

// use calls do with the names of the temporary and of its target.
func (w *diskDraft) use(do func(t tree, temporary, target string) error) error {
	err := w.disk.beside(w.place, changing, func(t tree, name string) error { return do(t, w.sibling(name), name) })
	if errors.Is(err, fs.ErrNotExist) {
		return Passing(errors.New("its temporary file was removed by another process"))
	}
	return err
}

func (w *diskDraft) publish() error {
	err := w.use(tree.Rename)
	if err == nil {
		w.temporary = ""
	}
	return err
}

func (w *diskDraft) discard() {
	if w.temporary != "" {
		w.Close()
		_ = w.use(func(t tree, temporary, _ string) error { return t.Remove(temporary) }) // or a sweep does
	}
}

// manyFiles is where flushing a whole file system beats flushing file by file.
const manyFiles = 32

// durably flushes the drafts, calls rename, and flushes their folders.
func durably(drafts []*diskDraft, rename func() error) error {
	folders := map[string]*disk{}
	for _, w := range drafts {
		folder, _ := split(w.place)
		folders[folder] = w.disk
	}
	if len(drafts) >= manyFiles {
		if systems, err := fileSystems(folders); err == nil && flush(systems) == nil {
			if err := rename(); err != nil {
				return err
			}
			return flush(systems)
		}
	}
	for _, w := range drafts {
		err := w.use(func(t tree, temporary, _ string) error {
			f, err := t.OpenFile(temporary, os.O_WRONLY|syscall.O_NONBLOCK, 0)
			if err != nil {
				return err
			}
			defer f.Close()
			return f.Sync()
		})
		if err != nil {
			return failure("write", w.place, err)
		}
	}
	if err := rename(); err != nil {
		return err
	}
	for folder, d := range folders {
		if f, err := openFile(d.within, folder); err == nil {
			_ = f.Sync() // Windows and some network file systems cannot flush a folder
			f.Close()
		}
	}
	return nil
}

func (d *disk) swap(ctx context.Context, place string, old, data []byte) error {
	w, err := d.create(ctx, place)
	if err != nil {
		return err
	}
	defer w.discard()
	if _, err := w.Write(data); err != nil {
		return err
	}
	if err := w.Close(); err != nil {
		return err
	}
	return durably([]*diskDraft{w.(*diskDraft)}, func() error {
		if folder, err := openFile(d.within, filepath.Dir(place)); err == nil {
			defer folder.Close()
			lock(folder)
		}
		if _, err := holds(ctx, d, place, old); err != nil {
			return err
		}
		return w.publish()
	})
}

// holds checks the condition of a swap, and describes the file that met it.
func holds(ctx context.Context, b backend, place string, old []byte) (Info, error) {
	src, info, err := b.open(ctx, place)
	if errors.Is(err, fs.ErrNotExist) && old != nil {
		err = ErrConflict
	}
	if err != nil {
		return info, ignoreMissing(err)
	}
	defer src.Close()
	now, err := io.ReadAll(io.NewSectionReader(src, 0, info.Size))
	if errors.Is(err, errChanged) || err == nil && (old == nil || !bytes.Equal(now, old)) {
		err = ErrConflict
	}
	return info, err
}
