package batch

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/mixseg/mixseg/pipeline/store"
)

func TestStagedOutputsOfAnySizeKeepTheirBytesAndFailAlone(t *testing.T) {
	rng, top := rand.New(rand.NewPCG(1, 5)), t.TempDir()
	if err := os.WriteFile(filepath.Join(top, "file"), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	s := newStaging(t.Context(), store.Unconfined())
	defer s.close()
	want := map[string][]byte{}
	for i := range 120 {
		u := s.begin(fmt.Sprint(i))
		s.create(u, filepath.Join(top, "a", u.name))
		s.create(u, filepath.Join(top, map[bool]string{false: "b", true: "file"}[i%10 == 3], u.name))
		var err error
		for range rng.IntN(8) {
			out, data := u.outputs[rng.IntN(2)], bytes.Repeat([]byte{byte(rng.Int())}, rng.IntN(1<<rng.IntN(21)))
			_, fault := out.Write(data)
			want[out.place], err = append(want[out.place], data...), errors.Join(err, fault)
		}
		if err = s.end(u, err); err == nil && (i%25 == 0 || i == 119) {
			err = s.flush()
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	for i, u := range s.units {
		if failed := i%10 == 3; failed != (u.result.Error != "") || failed != (u.outputs == nil) {
			t.Fatalf("unit %d has %d outputs and the error %q", i, len(u.outputs), u.result.Error)
		}
		for _, out := range u.outputs {
			err := store.Commit(out.file)
			if got, _ := os.ReadFile(out.place); err != nil || !bytes.Equal(got, want[out.place]) {
				t.Fatalf("%s has %d bytes, not those %d that were written: %v", out.place, len(got), len(want[out.place]), err)
			}
			u.result.Bytes -= int64(len(want[out.place]))
		}
		if u.result.Bytes != 0 {
			t.Errorf("unit %d is counted %d bytes too large", i, u.result.Bytes)
		}
	}
	if left, _ := os.ReadDir(filepath.Join(top, "a")); len(left) != 108 {
		t.Errorf("%d files are there, of the 108 that succeeded", len(left))
	}
}
