package store_test

import (
	"strings"
	"testing"

	"github.com/mixseg/mixseg/pipeline/store"
)

func TestResolve(t *testing.T) {
	for text, want := range map[string]string{
		"s3://lake/": "s3://lake", "S3://lake/a%20b/c/": "s3://lake/a%20b/c", "s3a://lake/x": "s3://lake/x",
		"": "", "s3://": "", "s3://lake/a/../b": "", "s3://id:hush@lake/x": "", "https://id:hush@host/x": "",
	} {
		got, err := store.Resolve(text)
		if want == "" && (err == nil || strings.Contains(err.Error(), "hush")) || want != "" && got != want {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
}

func FuzzResolve(f *testing.F) {
	for _, text := range []string{"a/../b", "/", "s3://lake", "s3://lake//a/b c"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		place, err := store.Resolve(text)
		if err != nil {
			return
		}
		if again, err := store.Resolve(place); err != nil || again != place {
			t.Errorf("%q resolves again to %q, %v", place, again, err)
		}
		child := store.Join(place, "x")
		if rel, ok := store.Rel(place, child); !ok || rel != "x" || store.Dir(child) != place || store.Base(child) != "x" {
			t.Errorf("%q below %q is %q", child, place, rel)
		}
		if _, ok := store.Rel(child, child+"y"); ok {
			t.Errorf("%q holds its neighbour", child)
		}
	})
}
