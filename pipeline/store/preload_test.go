package store_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/testbed"
)

func TestPreloadFetchesFilesTogetherAndOnce(t *testing.T) {
	b, lake := newLakeBed(t)
	var files []store.Info
	for i := range 10 {
		files = append(files, store.Info{Place: b.at(fmt.Sprint(i)), Size: int64(1 + i*300_000)})
		b.put(fmt.Sprint(i), noise(int(files[i].Size)))
	}
	lake.Requests.Store(0)
	var waiting atomic.Int64
	together := make(chan struct{})
	lake.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if waiting.Add(1) == int64(len(files)) {
			close(together)
		}
		select {
		case <-together:
		case <-r.Context().Done():
		}
		return false
	})
	st := b.Preload(t.Context(), append(files, files[0]))
	testbed.Until(t, "all are asked for", func() bool { return waiting.Load() >= int64(len(files)) })
	for _, file := range files {
		if data, err := st.ReadFile(t.Context(), file.Place); err != nil || !bytes.Equal(data, noise(int(file.Size))) {
			t.Errorf("%s: %d bytes, %v", file.Place, len(data), err)
		}
	}
	if lake.Requests.Load() != int64(len(files)) {
		t.Errorf("%d requests for %d files", lake.Requests.Load(), len(files))
	}
}

func TestPreloadGivesFilesAsTheyAre(t *testing.T) {
	b, _ := newLakeBed(t)
	files := []store.Info{{Place: b.at("gone"), Size: 1000}}
	sizes := map[string]int{"grown": 1 << 20, "shrunk": 10, "emptied": 0}
	for name, size := range sizes {
		b.put(name, noise(size))
		files = append(files, store.Info{Place: b.at(name), Size: 1000})
	}
	st := b.Preload(t.Context(), files)
	for name, size := range sizes {
		if data, err := st.ReadFile(t.Context(), b.at(name)); err != nil || !bytes.Equal(data, noise(size)) {
			t.Errorf("%s: %d bytes, %v", name, len(data), err)
		}
	}
	if _, err := st.Open(t.Context(), b.at("gone")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("gone: %v", err)
	}
}

func TestPreloadKeepsToItsBytesAndToTheRoots(t *testing.T) {
	b, lake := newLakeBed(t)
	for _, name := range []string{"in/a", "in/b", "secret"} {
		b.put(name, []byte("old"))
	}
	confined, err := store.Confined(b.at("in"))
	check(t, err)
	lake.Requests.Store(0)
	st := confined.Preload(t.Context(), []store.Info{
		{Place: b.at("secret"), Size: 3}, {Place: b.at("in/a"), Size: store.PreloadBytes - 3}, {Place: b.at("in/b"), Size: 3},
	})
	if _, err := st.Open(t.Context(), b.at("secret")); !errors.Is(err, store.ErrOutside) {
		t.Errorf("outside the roots: %v", err)
	}
	_, err = st.ReadFile(t.Context(), b.at("in/a"))
	if check(t, err); lake.Requests.Load() != 1 {
		t.Errorf("%d requests", lake.Requests.Load())
	}
	b.put("in/b", []byte("new"))
	if data, err := st.ReadFile(t.Context(), b.at("in/b")); string(data) != "new" {
		t.Errorf("the file past the limit has %q, %v", data, err)
	}
}
