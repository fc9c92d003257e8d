package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
)

var errNotFile = errors.New("not a regular file")

// disk is the backend for local and mounted file systems.
type disk struct {
	roots roots
	kept  *openFolders // nil outside a session or a walk
}

func diskInfo(place string, info fs.FileInfo) Info {
	return Info{
		Place: place, Size: info.Size(), ModTime: info.ModTime(), Dir: info.IsDir(),
		Version: strconv.FormatInt(info.ModTime().UnixNano(), 10),
	}
}

func (d *disk) fileInfo(place string) (info fs.FileInfo, err error) {
	err = d.within(place, reading, func(t tree, name string) error {
		info, err = t.Stat(name)
		return err
	})
	return info, err
}

func (d *disk) stat(_ context.Context, place string) (Info, error) {
	info, err := d.fileInfo(place)
	if err != nil {
		return Info{}, err
	}
	return diskInfo(place, info), nil
}

func (d *disk) open(_ context.Context, place string) (source, Info, error) {
	f, err := openFile(d.beside, place)
	if err != nil {
		return nil, Info{}, err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = errNotFile
	}
	if err != nil {
		f.Close()
		return nil, Info{}, err
	}
	return f, diskInfo(place, info), nil
}

func (d *disk) remove(_ context.Context, place string) error {
	return d.within(place, changing, tree.Remove)
}

func (d *disk) readDir(folder string) (entries []fs.DirEntry, self fs.FileInfo, err error) {
	f, err := openFile(d.beside, folder)
	if err != nil {
		return nil, nil, err
	}
	defer f.Close()
	if self, err = f.Stat(); err == nil {
		entries, err = f.ReadDir(-1)
	}
	return entries, self, err
}

func (d *disk) list(ctx context.Context, folder string, descend func(string) bool) ([]Info, error) {
	d, end := d.keepingFolders()
	defer end()
	var files []Info
	var walk func(rel string, linked bool, parents []fs.FileInfo) error
	walk = func(rel string, linked bool, parents []fs.FileInfo) error {
		here := Join(folder, rel)
		entries, self, err := d.readDir(here)
		if err != nil && rel != "" {
			err = failure("in", rel, err)
		}
		if err != nil || slices.ContainsFunc(parents, func(p fs.FileInfo) bool { return os.SameFile(p, self) }) {
			return ignoreMissing(err)
		}
		for _, entry := range entries {
			file := Info{Place: filepath.Join(here, entry.Name())}
			info, err := entry.Info()
			link := entry.Type()&fs.ModeSymlink != 0
			if link {
				info, err = d.fileInfo(file.Place)
			}
			if err == nil {
				file = diskInfo(file.Place, info)
			} else if !link && errors.Is(err, fs.ErrNotExist) {
				continue
			}
			file.Link = linked || link
			if !file.Dir {
				files = append(files, file)
			} else if below := path.Join(rel, entry.Name()); descend(below) {
				if err := walk(below, file.Link, append(parents, self)); err != nil {
					return err
				}
			}
		}
		return ctx.Err()
	}
	err := walk("", false, nil)
	return files, err
}

// sweep follows links only directly below folder, where a table's
// folder may be a link to another disk.
func (d *disk) sweep(ctx context.Context, folder string, own func(string) bool) error {
	d, end := d.keepingFolders()
	defer end()
	var walk func(rel string) error
	walk = func(rel string) error {
		f, err := openFile(d.beside, Join(folder, rel))
		if err != nil {
			return err
		}
		names, err := f.Readdirnames(-1)
		f.Close()
		for _, name := range names {
			below := rel + name
			if isTemporary(name) {
				err = errors.Join(err, ignoreMissing(d.remove(ctx, Join(folder, below))))
			} else if own(below) {
				continue
			} else if mode := d.mode(Join(folder, below)); mode.IsDir() || rel == "" && mode&fs.ModeSymlink != 0 {
				// What cannot be entered, such as lost+found, was not written to.
				if e := walk(below + "/"); mode.IsDir() && !errors.Is(e, fs.ErrPermission) {
					err = errors.Join(err, ignoreMissing(e))
				}
			}
		}
		return err
	}
	return walk("")
}

// mode does not follow a link. It is zero for what cannot be seen.
func (d *disk) mode(place string) (mode fs.FileMode) {
	_ = d.beside(place, changing, func(t tree, name string) error {
		info, err := t.Lstat(name)
		if err == nil {
			mode = info.Mode()
		}
		return err
	})
	return mode
}
