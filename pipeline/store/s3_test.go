package store_test

import (
	"bytes"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/testbed"
)

func refuse(w http.ResponseWriter, status int, code string) bool {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>refused</Message></Error>", code)
	return true
}

func TestS3ErrorsAreClassified(t *testing.T) {
	b, lake := newLakeBed(t)
	for _, c := range []struct {
		status  int
		code    string
		passing bool
	}{
		{503, "SlowDown", true}, {400, "InvalidPart", true}, {507, "XMinioStorageFull", true}, {0, "a dropped connection", true},
		{403, "AccessDenied", false}, {404, "NoSuchBucket", false}, {400, "KeyTooLongError", false},
	} {
		lake.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			if c.status == 0 {
				panic(http.ErrAbortHandler)
			}
			return refuse(w, c.status, c.code)
		})
		err := b.WriteFile(t.Context(), b.at("f"), []byte("x"))
		if err == nil || store.IsPassing(err) != c.passing || errors.Is(err, fs.ErrNotExist) || strings.Contains(err.Error(), testbed.S3Secret) {
			t.Errorf("%s: %v (passing: %v)", c.code, err, store.IsPassing(err))
		}
	}
}

func TestS3ReadsByFewRanges(t *testing.T) {
	all := noise(96 << 20)
	// The requests include the two for the head and the footer.
	for _, c := range []struct{ mib, columns, page, requests, fetchedMiB int }{
		{24, 3, 4096, 2 + 24, 48},
		{96, 1, 30_000, 20, 144}, {96, 3, 30_000, 45, 144}, {96, 30, 30_000, 300, 144}, {96, 66, 30_000, 350, 144},
	} {
		data := all[:c.mib<<20]
		b, lake := newLakeBed(t)
		b.put("f", data)
		var fetched atomic.Int64
		lake.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
			var first, last int64
			if _, err := fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &first, &last); err == nil {
				fetched.Add(last - first + 1)
			}
			return false
		})
		lake.Requests.Store(0)
		f, err := b.Open(t.Context(), b.at("f"))
		check(t, err)
		read := func(at, n int) {
			got := make([]byte, n)
			if _, err := f.ReadAt(got, int64(at)); err != nil || !bytes.Equal(got, data[at:at+n]) {
				t.Fatalf("at %d: %v", at, err)
			}
		}
		read(len(data)-8, 8)
		read(len(data)-5000, 4992)
		if lake.Requests.Load() != 2 || fetched.Load() > 1<<20 {
			t.Error("opening a file and reading its footer take more than two small requests")
		}
		width := len(data) / c.columns
		for at := 0; at+c.page <= width; at += c.page {
			for column := range c.columns {
				read(column*width+at, c.page)
			}
		}
		if lake.Requests.Load() > int64(c.requests) || fetched.Load() > int64(c.fetchedMiB)<<20 {
			t.Errorf("%d columns by turns: %d requests for %d bytes", c.columns, lake.Requests.Load(), fetched.Load())
		}
	}
}

func TestS3ReadsAnyRange(t *testing.T) {
	b, _ := newLakeBed(t)
	data := noise(3<<20 + 17)
	b.put("f", data)
	var readers sync.WaitGroup
	for seed := range uint64(4) {
		f, err := b.Open(t.Context(), b.at("f"))
		check(t, err)
		for reader := range uint64(2) {
			readers.Go(func() {
				random, at := rand.New(rand.NewPCG(seed, reader)), 0
				for range 50 {
					if at == len(data) || random.IntN(4) == 0 {
						at = random.IntN(len(data))
					}
					got := make([]byte, min(1+random.IntN(1<<random.IntN(21)), len(data)-at))
					if _, err := f.ReadAt(got, int64(at)); err != nil || !bytes.Equal(got, data[at:at+len(got)]) {
						t.Errorf("seed %d, %d bytes at %d: %v", seed, len(got), at, err)
					}
					at += len(got)
				}
			})
		}
	}
	readers.Wait()
}

// The lake answers a range or a part only once it has been asked for the next.
func TestS3TransfersOverlap(t *testing.T) {
	b, lake := newLakeBed(t)
	var parts, ranges atomic.Int64
	lake.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Query().Has("partNumber") && parts.Add(1) == 1 {
			testbed.Until(t, "the next part is sent", func() bool { return parts.Load() > 1 })
		} else if r.Method == http.MethodGet && r.Header.Get("Range") != "" && ranges.Add(1) == 2 {
			testbed.Until(t, "the next range is asked for", func() bool { return ranges.Load() > 2 })
		}
		return false
	})
	b.put("f", noise(41<<20))
	b.want("f", noise(41<<20))
}

func TestS3ReadsASmallFileInOneRequest(t *testing.T) {
	b, lake := newLakeBed(t)
	for _, size := range []int{1, 1000, 256 << 10} {
		b.put("f", noise(size))
		lake.Requests.Store(0)
		if b.want("f", noise(size)); lake.Requests.Load() != 1 {
			t.Errorf("%d bytes took %d requests", size, lake.Requests.Load())
		}
	}
}

func TestS3ServerThatIgnoresRangesIsRefused(t *testing.T) {
	b, lake := newLakeBed(t)
	b.put("small", noise(1000))
	b.put("large", noise(1<<20))
	lake.Intercept(func(_ http.ResponseWriter, r *http.Request) bool { r.Header.Del("Range"); return false })
	b.want("small", noise(1000))
	if _, err := b.Open(t.Context(), b.at("large")); err == nil || store.IsPassing(err) || !strings.Contains(err.Error(), "range") {
		t.Errorf("got %v", err)
	}
}

func TestS3NeverMixesTwoVersions(t *testing.T) {
	b, _ := newLakeBed(t)
	b.put("f", noise(2<<20))
	f, err := b.Open(t.Context(), b.at("f"))
	check(t, err)
	_, err = f.Read(make([]byte, 10))
	check(t, err)
	b.put("f", make([]byte, 2<<20))
	if _, err := io.ReadAll(f); !store.IsPassing(err) || !store.IsPassing(f.Err()) {
		t.Errorf("got %v, remembered %v", err, f.Err())
	}
}

func TestS3UploadThatFailsLeavesNothing(t *testing.T) {
	b, lake := newLakeBed(t)
	var aborted atomic.Bool
	lake.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodDelete && r.URL.Query().Has("uploadId") {
			aborted.Store(true)
		}
		return r.URL.Query().Get("partNumber") == "2" && refuse(w, 403, "AccessDenied")
	})
	if err := b.WriteFile(t.Context(), b.at("f"), noise(17<<20)); err == nil || !aborted.Load() || b.names(nil) != nil {
		t.Errorf("error %v, aborted %v, objects %q", err, aborted.Load(), b.names(nil))
	}
}

func TestS3SweepLeavesTheUploadsOfOthers(t *testing.T) {
	b, _ := newLakeBed(t)
	own, other := b.begin(t.Context(), "t/own", noise(9<<20)), b.begin(t.Context(), "t/other", noise(9<<20))
	check(t, b.Sweep(t.Context(), b.root, func(rel string) bool { return rel == "t/own" }))
	if err := store.Commit(own); !store.IsPassing(err) {
		t.Errorf("the swept writer got %v", err)
	}
	check(t, store.Commit(other))
	b.want("t/other", noise(9<<20))
}

func TestS3ListingThatBreaksOffIsAnError(t *testing.T) {
	b, lake := newLakeBed(t)
	lake.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Query().Has("continuation-token") {
			return refuse(w, 500, "InternalError")
		}
		fmt.Fprint(w, `<ListBucketResult><IsTruncated>true</IsTruncated><NextContinuationToken>t</NextContinuationToken>
			<Contents><Key>root/a</Key></Contents></ListBucketResult>`)
		return true
	})
	if files, err := b.List(t.Context(), b.root, nil); !store.IsPassing(err) || files != nil {
		t.Errorf("%v, %v", files, err)
	}
}

func TestS3SwapWithoutConditionalWrites(t *testing.T) {
	b, lake := newLakeBed(t)
	lake.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		return r.Header.Get("If-None-Match") != "" && refuse(w, 501, "NotImplemented")
	})
	check(t, b.Swap(t.Context(), b.at("f"), nil, []byte("x")))
	b.want("f", []byte("x"))
}

func TestS3WithAPrivateCertificate(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	local := newBed(t, t.TempDir())
	local.put("ca.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	testbed.Setenv(t, append(testbed.S3(t).Env, "AWS_ENDPOINT_URL="+server.URL)...)
	if err := store.Unconfined().WriteFile(t.Context(), "s3://lake/f", nil); err == nil || store.IsPassing(err) {
		t.Errorf("an unknown certificate gives %v", err)
	}
	t.Setenv("AWS_CA_BUNDLE", local.at("ca.pem"))
	check(t, store.Unconfined().WriteFile(t.Context(), "s3://lake/f", nil))
}
