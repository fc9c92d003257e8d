package schemas

import (
	"encoding/json"
	"strings"
	"testing"
)

const versionOneJob = `{"version":1,"kind":"run","work":7,"memory":9,"spec":{"place":"s3://lake/out"}}`

func TestParseJob(t *testing.T) {
	job, err := ParseJob([]byte(versionOneJob))
	if again, _ := json.Marshal(job); err != nil || string(again) != versionOneJob {
		t.Errorf("%s, %v", again, err)
	}
	for text, want := range map[string]string{
		`{"version":2,"kind":7}`: "upgrade", `{"kind":"run"}`: "not a job", `{"version":1,"kind":"run","memory":-1}`: "not a job", `[`: "not a job",
	} {
		if _, err := ParseJob([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func FuzzParseJob(f *testing.F) {
	f.Add([]byte(versionOneJob))
	f.Fuzz(func(t *testing.T, data []byte) {
		job, err := ParseJob(data)
		if err != nil {
			return
		}
		data, _ = json.Marshal(job)
		if again, err := ParseJob(data); err != nil || again.Kind != job.Kind || again.Memory != job.Memory {
			t.Errorf("%s reads back as %+v, %v", data, again, err)
		}
	})
}
