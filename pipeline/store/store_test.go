package store_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/testbed"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(n)}).Read(data)
	return data
}

// bed is an empty folder, and a store confined to it.
type bed struct {
	*store.Store
	t    *testing.T
	root string
}

func newBed(t *testing.T, root string, more ...string) bed {
	st, err := store.Confined(append(more, root)...)
	check(t, err)
	session, end := st.Session(func() {})
	t.Cleanup(end)
	return bed{session, t, root}
}

func newLakeBed(t *testing.T) (bed, *testbed.Lake) {
	lake := testbed.S3(t)
	testbed.Setenv(t, lake.Env...)
	return newBed(t, lake.Place+"/root"), lake
}

func (b bed) at(name string) string { return store.Join(b.root, name) }

func (b bed) put(name string, data []byte) {
	b.t.Helper()
	check(b.t, b.WriteFile(b.t.Context(), b.at(name), data))
}

func (b bed) want(name string, data []byte) {
	b.t.Helper()
	got, err := b.ReadFile(b.t.Context(), b.at(name))
	if err != nil || !bytes.Equal(got, data) {
		b.t.Fatalf("%s has %d bytes (%v), not the %d written", name, len(got), err, len(data))
	}
}

func (b bed) names(descend func(string) bool) (names []string) {
	b.t.Helper()
	files, err := b.List(b.t.Context(), b.root, descend)
	check(b.t, err)
	for _, file := range files {
		name, _ := store.Rel(b.root, file.Place)
		names = append(names, name)
	}
	return names
}

func (b bed) begin(ctx context.Context, name string, data []byte) *store.Writer {
	b.t.Helper()
	w, err := b.Create(ctx, b.at(name))
	check(b.t, err)
	b.t.Cleanup(w.Abort)
	_, err = w.Write(data)
	check(b.t, err)
	return w
}

// contract is what every backend must do.
var contract = map[string]func(*testing.T, bed){
	"files of any size and name come back": func(t *testing.T, b bed) {
		for name, size := range map[string]int{
			"empty": 0, "a b/k=v%2F+é?#/x.parquet": 1, "one part": 8 << 20, "parts": 16<<20 + 3, strings.Repeat("n", 250): 5,
		} {
			b.put(name, noise(size))
			b.want(name, noise(size))
			if !slices.Contains(b.names(nil), name) {
				t.Errorf("%q is not listed", name)
			}
		}
	},
	"any range reads as in memory": func(t *testing.T, b bed) {
		data := noise(3<<20 + 17)
		b.put("f", data)
		f, err := b.Open(t.Context(), b.at("f"))
		check(t, err)
		defer f.Close()
		var readers sync.WaitGroup
		for seed := range uint64(3) {
			readers.Go(func() {
				random, at := rand.New(rand.NewPCG(seed, 1)), 0
				for range 150 {
					if random.IntN(4) == 0 {
						at = random.IntN(len(data) + 10)
					}
					got := make([]byte, 1+random.IntN(1<<random.IntN(21)))
					n, err := f.ReadAt(got, int64(at))
					want := data[min(at, len(data)):min(at+len(got), len(data))]
					if !bytes.Equal(got[:n], want) || errors.Is(err, io.EOF) != (n < len(got)) {
						t.Errorf("%d bytes at %d: got %d, %v", len(got), at, n, err)
					}
					at += n
				}
			})
		}
		readers.Wait()
		check(t, f.Err())
	},
	"a file appears only on commit": func(t *testing.T, b bed) {
		for _, size := range []int{10, 9 << 20} {
			b.put("f", []byte("old"))
			w := b.begin(t.Context(), "f", noise(size))
			check(t, w.Close())
			b.want("f", []byte("old"))
			w.Abort()
			if store.Commit(w) == nil {
				t.Error("an aborted file was committed")
			}
			ctx, cancel := context.WithCancel(t.Context())
			w = b.begin(ctx, "f", noise(size))
			cancel()
			if err := store.Commit(w); !errors.Is(err, context.Canceled) {
				t.Errorf("commit after cancel: %v", err)
			}
			b.want("f", []byte("old"))
			check(t, store.Commit(b.begin(t.Context(), "f", noise(size))))
			b.want("f", noise(size))
		}
		if names := b.names(nil); len(names) != 1 {
			t.Errorf("left behind: %q", names)
		}
	},
	"many files are committed together, and listed past one page": func(t *testing.T, b bed) {
		var writers []*store.Writer
		var want []string
		for i := range 1010 {
			want = append(want, fmt.Sprintf("d%d/%04d", i/500, i))
			writers = append(writers, b.begin(t.Context(), want[i], []byte(want[i])))
			check(t, writers[i].Close())
		}
		check(t, store.Commit(writers...))
		if got := b.names(nil); !slices.Equal(got, want) {
			t.Errorf("listed %d files of %d", len(got), len(want))
		}
		b.want("d1/0777", []byte("d1/0777"))
	},
	"a commit may have a folder for each file": func(t *testing.T, b bed) {
		var writers []*store.Writer
		var want []string
		for i := range 100 {
			want = append(want, fmt.Sprintf("t/year=%d/subject=%02d/f", i/40, i))
			writers = append(writers, b.begin(t.Context(), want[i], []byte(want[i])))
		}
		check(t, store.Commit(writers...))
		if got := b.names(nil); !slices.Equal(got, want) {
			t.Errorf("listed %q", got)
		}
		for _, name := range want {
			b.want(name, []byte(name))
		}
	},
	"a sweep removes what a killed writer left": func(t *testing.T, b bed) {
		check(t, b.Sweep(t.Context(), b.at("none"), namedF))
		b.put("t/.mine.tmp", nil)
		w := b.begin(t.Context(), "t/k=v/f", noise(9<<20))
		check(t, w.Close())
		check(t, b.Sweep(t.Context(), b.root, namedF))
		if err := store.Commit(w); !store.IsPassing(err) {
			t.Errorf("the swept writer got %v", err)
		}
		if names := b.names(nil); !slices.Equal(names, []string{"t/.mine.tmp"}) {
			t.Errorf("left: %q", names)
		}
	},
	"a sweep among parts under way leaves all of the file or none": func(t *testing.T, b bed) {
		w := b.begin(t.Context(), "f", noise(33<<20))
		check(t, b.Sweep(t.Context(), b.root, namedF))
		if err := store.Commit(w); err == nil {
			b.want("f", noise(33<<20))
		} else if !store.IsPassing(err) || b.names(nil) != nil {
			t.Errorf("got %v, and left %q", err, b.names(nil))
		}
	},
	"a listing skips the folders that it is told to": func(t *testing.T, b bed) {
		for _, name := range []string{"a/x", "a/_log/deep/y", "a.b", "z"} {
			b.put(name, nil)
		}
		var asked []string
		got := b.names(func(rel string) bool { asked = append(asked, rel); return rel != "a/_log" })
		if !slices.Equal(got, []string{"a.b", "a/x", "z"}) || !slices.Equal(asked, []string{"a", "a/_log"}) {
			t.Errorf("listed %q, having asked about %q", got, asked)
		}
	},
	"stat tells files, folders and nothing apart": func(t *testing.T, b bed) {
		b.put("dir/file", []byte("one"))
		file, err := b.Stat(t.Context(), b.at("dir/file"))
		check(t, err)
		listed, err := b.List(t.Context(), b.root, nil)
		check(t, err)
		if file.Dir || file.Size != 3 || file.Version == "" || listed[0].Version != file.Version {
			t.Errorf("stat gives %+v and list %+v", file, listed)
		}
		if dir, err := b.Stat(t.Context(), b.at("dir")); err != nil || !dir.Dir {
			t.Errorf("folder: %+v, %v", dir, err)
		}
		testbed.Until(t, "a rewrite changes the version", func() bool {
			b.put("dir/file", []byte("two"))
			now, err := b.Stat(t.Context(), b.at("dir/file"))
			return err == nil && now.Version != file.Version
		})
		check(t, b.Remove(t.Context(), b.at("dir/file")))
		check(t, b.Remove(t.Context(), b.at("dir/file")))
		for _, name := range []string{"dir/file", "di"} {
			_, statErr := b.Stat(t.Context(), b.at(name))
			_, openErr := b.Open(t.Context(), b.at(name))
			if !errors.Is(statErr, fs.ErrNotExist) || !errors.Is(openErr, fs.ErrNotExist) || store.IsPassing(openErr) {
				t.Errorf("%s: %v; %v", name, statErr, openErr)
			}
		}
		if files, err := b.List(t.Context(), b.at("none"), nil); err != nil || files != nil {
			t.Errorf("missing folder: %v, %v", files, err)
		}
	},
	"of rival swaps one wins": func(t *testing.T, b bed) {
		if err := b.Swap(t.Context(), b.at("f"), []byte("x"), []byte("y")); !errors.Is(err, store.ErrConflict) {
			t.Errorf("swap of a missing file: %v", err)
		}
		var old []byte
		for round := range 3 {
			winners := make(chan []byte, 6)
			var rivals sync.WaitGroup
			for i := range cap(winners) {
				rivals.Go(func() {
					data := fmt.Append(nil, round, i)
					if err := b.Swap(t.Context(), b.at("f"), old, data); err == nil {
						winners <- data
					} else if !errors.Is(err, store.ErrConflict) {
						t.Error(err)
					}
				})
			}
			if rivals.Wait(); len(winners) != 1 {
				t.Fatalf("%d winners", len(winners))
			}
			old = <-winners
			b.want("f", old)
		}
	},
	"nothing outside the root is reached": func(t *testing.T, b bed) {
		ctx := t.Context()
		for _, place := range []string{b.root + "2/f", store.Join(store.Dir(b.root), "f"), b.root + "/../f", "s3://other/root/f"} {
			_, statErr := b.Stat(ctx, place)
			_, listErr := b.List(ctx, place, nil)
			_, readErr := b.ReadFile(ctx, place)
			for i, err := range []error{
				statErr, listErr, readErr, b.WriteFile(ctx, place, nil), b.Swap(ctx, place, nil, nil), b.Remove(ctx, place), b.Sweep(ctx, place, namedF),
			} {
				if !errors.Is(err, store.ErrOutside) && !strings.Contains(fmt.Sprint(err), `without ".."`) {
					t.Errorf("step %d on %s: %v", i, place, err)
				}
			}
		}
	},
}

func namedF(rel string) bool { return path.Base(rel) == "f" }

func runContract(t *testing.T, prepare func(*testing.T) bed) {
	for name, test := range contract {
		t.Run(name, func(t *testing.T) { test(t, prepare(t)) })
	}
}

func TestDisk(t *testing.T) {
	runContract(t, func(t *testing.T) bed { return newBed(t, store.Join(t.TempDir(), "root")) })
}

func TestS3Fake(t *testing.T) {
	runContract(t, func(t *testing.T) bed { b, _ := newLakeBed(t); return b })
}

func TestSeaweedFS(t *testing.T) {
	server := testbed.SeaweedFS(t)
	testbed.Setenv(t, server.Env...)
	runContract(t, func(t *testing.T) bed { return newBed(t, fmt.Sprint(server.Place, "/", rand.Uint64(), "/root")) })
}
