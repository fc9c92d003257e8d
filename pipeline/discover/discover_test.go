package discover

import (
	"fmt"
	"io/fs"
	"reflect"
	"strings"
	"testing"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/testbed"
	"github.com/mixseg/mixseg/pipeline/usage"
)

const protocol = `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}` + "\n"

func commit(table string, n int) string { return fmt.Sprintf("%s/_delta_log/%020d.json", table, n) }

var lake = map[string]string{
	"plain/a.parquet": "", "plain/sub/b.parquet": "", "plain/sub/deep/c.arrow": "", "plain/000000_0": "PAR1...",
	"plain/README": "text", "plain/notes.md": "", "plain/_SUCCESS": "", "plain/.a.parquet": "", "plain/_temporary/d.parquet": "",
	"plain/old/_batch.json": "", "plain/old/alignments/a.parquet": "",
	"odd/night[1].parquet": "", "odd/night1.parquet": "", "odd/_day=1/a.parquet": "", "odd/metadata/a.parquet": "",

	"tables/delta/k=1/old.parquet": "", "tables/delta/k=1/new.parquet": "", "tables/delta/k=a%20b/x.parquet": "",
	commit("tables/delta", 0): protocol + `{"add":{"path":"k=1/old.parquet","partitionValues":{"k":"1"}}}
		{"add":{"path":"k=a%2520b/x.parquet","partitionValues":{"k":"a b"},"deletionVector":null}}`,
	commit("tables/delta", 1): `{"add":{"path":"k=1/new.parquet"}}` + "\n" + `{"remove":{"path":"k=1/old.parquet"}}`,
	"tables/delta/_delta_log/00000000000000000001.checkpoint.parquet": "",

	"expired/a.parquet": "", commit("expired", 10): protocol + `{"add":{"path":"a.parquet"}}`,
	"vectors/a.parquet": "", commit("vectors", 0): protocol + `{"add":{"path":"a.parquet","deletionVector":{"cardinality":1}}}`,
	"mapped/a.parquet": "", commit("mapped", 0): protocol + `{"metaData":{"configuration":{"delta.columnMapping.mode":"name"}}}`,
	"future/a.parquet": "", commit("future", 0): `{"protocol":{"minReaderVersion":3,"readerFeatures":["variantType"]}}`,
	"clone/a.parquet": "", commit("clone", 0): protocol + `{"add":{"path":"s3://other/a.parquet"}}`,
	"prefix/x1/a.parquet": "", commit("prefix", 0): protocol + `{"add":{"path":"x1/a.parquet","partitionValues":{"k":"1"}}}`,
	"lost/a.parquet": "", commit("lost", 0): protocol + `{"add":{"path":"a.parquet"}}{"add":{"path":"b.parquet"}}`,
	"cut/a.parquet": "", commit("cut", 0): protocol + `{"add":{"path":"a.par`,
	"ice/berg/data/k=1/a.parquet": "", "ice/berg/metadata/v1.metadata.json": "{}",
	"hudi/a.parquet": "", "hudi/.hoodie/hoodie.properties": "",
}

func TestFind(t *testing.T) {
	const delta = "k=1/new.parquet k=a%20b/x.parquet"
	cases := []struct{ args, parent, files, refusal string }{
		{"plain", "plain", "000000_0 a.parquet sub/b.parquet sub/deep/c.arrow", ""},
		{"plain/a.parquet", "plain", "a.parquet", ""},
		{"plain/notes.md", "plain", "notes.md", ""},
		{"plain/sub/ plain/sub/b.parquet", "plain/sub", "b.parquet deep/c.arrow", ""},
		{"plain/sub/deep odd/night1.parquet", ".", "odd/night1.parquet plain/sub/deep/c.arrow", ""},
		{"plain/_SUCCESS plain/_temporary plain/a.parquet", "plain", "a.parquet", ""},
		{"plain/*.parquet", "plain", "a.parquet", ""},
		{"plain/**/*.parquet", "plain", "a.parquet sub/b.parquet", ""},
		{"plain/s*", "plain/sub", "b.parquet deep/c.arrow", ""},
		{"plain/{a,sub/b}.parquet", "plain", "a.parquet sub/b.parquet", ""},
		{"plain/old/alignments", "plain/old/alignments", "a.parquet", ""},
		{"plain/*/alignments/*", "plain/old/alignments", "a.parquet", ""},
		{"odd/night[1].parquet", "odd", "night[1].parquet", ""},
		{"odd", "odd", "_day=1/a.parquet metadata/a.parquet night1.parquet night[1].parquet", ""},
		{"tables/delta", "tables/delta", delta, ""},
		{"tables/*/*/*.parquet", "tables/delta", delta, ""},
		{"tables", "tables", "delta/k=1/new.parquet delta/k=a%20b/x.parquet", ""},
		{"tables/delta/k=1", "tables/delta/k=1", "new.parquet", ""},
		{"tables/delta/k=1/old.parquet tables/delta/k=1/new.parquet", "tables/delta/k=1", "new.parquet", ""},
		{args: "tables/delta/k=1/old.parquet", refusal: "not in the current version"},
		{args: "absent", refusal: "does not exist"},
		{args: "plain/*.edf", refusal: "no input file matches"},
		{args: "plain/[", refusal: "not a valid glob"},
		{args: "expired", refusal: "Delta table whose first commits have expired"},
		{args: "vectors/*.parquet", refusal: "Delta table with deletion vectors"},
		{args: "mapped", refusal: "Delta table with column mapping"},
		{args: "future/a.parquet", refusal: `Delta table with the feature "variantType"`},
		{args: "clone", refusal: "Delta table with files outside"},
		{args: "prefix", refusal: "Delta table with partitions"},
		{args: "lost", refusal: "b.parquet, which is missing"},
		{args: "cut", refusal: "is damaged"},
		{args: "ice", refusal: "Iceberg"},
		{args: "ice/berg", refusal: "Iceberg"},
		{args: "ice/berg/data/k=1", refusal: "Iceberg"},
		{args: "ice/*/data/**/*.parquet", refusal: "Iceberg"},
		{args: "hudi", refusal: "Hudi"},
	}
	s3 := testbed.S3(t)
	testbed.Setenv(t, s3.Env...)
	st := store.Unconfined()
	for _, top := range []string{t.TempDir(), s3.Place} {
		for name, content := range lake {
			if err := st.WriteFile(t.Context(), store.Join(top, name), []byte(content+" ")); err != nil {
				t.Fatal(err)
			}
		}
		for _, c := range cases {
			args := strings.Fields(c.args)
			for i := range args {
				args[i] = top + "/" + args[i]
			}
			set, err := Find(t.Context(), st, args, nil)
			if c.refusal != "" || err != nil {
				if c.refusal == "" || !usage.Is(err) || !strings.Contains(err.Error(), c.refusal) {
					t.Errorf("%s: error %v, want %q", args, err, c.refusal)
				}
				continue
			}
			var files []string
			for _, file := range set.Files {
				files = append(files, file.Path)
			}
			if got := strings.Join(files, " "); got != c.files || set.Parent != store.Join(top, c.parent) {
				t.Errorf("%s: %s in %s, want %s in %s", args, got, set.Parent, c.files, c.parent)
			}
		}
	}
}

func TestKeys(t *testing.T) {
	got := Keys("s3://lake/site=x/dose=5%/site=a%2Fb/=1/plain/file=1.parquet")
	if want := []codec.Key{{Name: "dose", Value: "5%"}, {Name: "site", Value: "a/b"}}; !reflect.DeepEqual(got, want) {
		t.Errorf("keys are %v, want %v", got, want)
	}
	if got := WithoutKeys("State=CA/day=1/state=2.parquet", []string{"state"}); got != "State_CA/day=1/state=2.parquet" {
		t.Errorf("the path is %s", got)
	}
}

func FuzzKeys(f *testing.F) {
	f.Add("site=x/dose=5%/site=a%2Fb/=1/_a=b=c/plain/file=1.parquet")
	f.Fuzz(func(t *testing.T, rel string) {
		if !fs.ValidPath(rel) || strings.Contains(rel, `\`) {
			return
		}
		var names []string
		for _, key := range Keys(rel) {
			names = append(names, key.Name)
		}
		plain := WithoutKeys(rel, names)
		if Keys(plain) != nil || !fs.ValidPath(plain) || strings.Count(plain, "/") != strings.Count(rel, "/") {
			t.Errorf("%q without its keys is %q", rel, plain)
		}
	})
}

func FuzzDeltaCommit(f *testing.F) {
	for name, content := range lake {
		if strings.Contains(name, deltaLog) {
			f.Add([]byte(content))
		}
	}
	f.Add([]byte(protocol + `{"add":{"path":"%2E%2E/a.parquet"}}`))
	f.Fuzz(func(t *testing.T, commit []byte) {
		state := deltaState{files: map[string]deltaFile{}}
		if state.apply(commit) != nil {
			return
		}
		paths, _ := state.paths()
		for _, path := range paths {
			if _, inside := store.Rel("/table", store.Join("/table", path)); !inside {
				t.Errorf("%q leaves the table", path)
			}
		}
	})
}
