package schemas

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
)

const batchV1 = `{"version":1,"mixseg":"v1.0.0","kind":"run","revision":"R","planned":"2026-01-01T00:00:00Z","options":{"alpha":0.5},
"parent":"/data","inputs":[{"path":"a.parquet","size":9,"stamp":"1"}],"jobs":[{"id":"J","units":[{"work":5,
"files":[{"path":"a.parquet","size":9,"stamp":"1","outputs":{"segments":"segments/a.parquet"}}]}]}]}`

func TestParseBatch(t *testing.T) {
	b, err := ParseBatch([]byte(batchV1))
	if err != nil || b.Jobs[0].Units[0].Outputs()[0] != "segments/a.parquet" {
		t.Fatalf("got %+v, %v", b, err)
	}
	for old, bad := range map[string]string{`"version":1`: `"version":2`, "segments/a": "../a", `"id":"J"`: `"id":"/J"`, `"files"`: `"none"`} {
		if _, err := ParseBatch([]byte(strings.Replace(batchV1, old, bad, 1))); err == nil {
			t.Errorf("%s is accepted", bad)
		}
	}
}

func FuzzParseBatch(f *testing.F) {
	f.Add([]byte(batchV1))
	f.Fuzz(func(t *testing.T, data []byte) {
		b, err := ParseBatch(data)
		if err != nil {
			return
		}
		for unit := range b.Units() {
			for _, name := range unit.Outputs() {
				if !strings.HasPrefix(filepath.Join("place", name), "place") {
					t.Errorf("the output %q leaves the place", name)
				}
			}
		}
		if _, err := json.Marshal(b); err != nil {
			t.Error(err)
		}
	})
}
