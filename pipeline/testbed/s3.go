package testbed

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/mixseg/mixseg/pipeline/store"
)

// S3Secret is the made-up secret key in Env. No log or output may contain it.
const S3Secret = "made-up-secret-key"

// Lake is an S3 server inside the test's process, with one empty bucket.
type Lake struct {
	Place    string   // s3://lake
	Env      []string // the variables that lead to it, for Env or Setenv
	Requests atomic.Int64

	intercept atomic.Pointer[func(http.ResponseWriter, *http.Request) bool]
}

// S3 starts a fake S3 server.
func S3(t testing.TB) *Lake {
	t.Helper()
	objects := s3mem.New()
	if err := objects.CreateBucket("lake"); err != nil {
		t.Fatal(err)
	}
	fake := gofakes3.New(objects).Server()
	l := &Lake{Place: "s3://lake"}
	l.Intercept(func(http.ResponseWriter, *http.Request) bool { return false })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		l.Requests.Add(1)
		if !(*l.intercept.Load())(w, r) {
			fake.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	l.Env = append(slices.Clone(sealed), "AWS_ENDPOINT_URL="+server.URL)
	return l
}

// Intercept shows each request to handle first, which reports whether it has answered.
func (l *Lake) Intercept(handle func(http.ResponseWriter, *http.Request) bool) {
	l.intercept.Store(&handle)
}

// Upload copies the files of a folder to a place on the S3 server that Setenv has named.
func Upload(t testing.TB, folder, place string) {
	t.Helper()
	files, err := os.ReadDir(folder)
	if err != nil {
		t.Fatal(err)
	}
	st := store.Unconfined()
	for _, file := range files {
		data, err := os.ReadFile(filepath.Join(folder, file.Name()))
		if err == nil {
			err = st.WriteFile(t.Context(), store.Join(place, file.Name()), data)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}
