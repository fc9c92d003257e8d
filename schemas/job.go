package schemas

import (
	"encoding/json"
	"fmt"
)

// JobVersion is the version of the job message that this release writes.
const JobVersion = 1

// Job is the message that asks a worker for one piece of work. It names places
// and never holds a credential.
type Job struct {
	Version int             `json:"version"`
	Kind    string          `json:"kind"`             // selects the worker's handler
	Work    int64           `json:"work,omitempty"`   // its size, in the unit in which it reports progress
	Memory  int64           `json:"memory,omitempty"` // an estimate of its peak on one core, in bytes
	Spec    json.RawMessage `json:"spec,omitempty"`   // the kind's own description of the work
}

// NewJob returns a job of the given kind, with spec encoded as JSON.
func NewJob(kind string, spec any) (Job, error) {
	data, err := json.Marshal(spec)
	return Job{Version: JobVersion, Kind: kind, Spec: data}, err
}

// ParseJob reads a job message of this or an earlier release.
func ParseJob(data []byte) (Job, error) {
	var job Job
	err := Decode(data, &job)
	switch {
	case job.Version > JobVersion:
		return Job{}, fmt.Errorf("the job has version %d, and this worker reads up to %d: upgrade it", job.Version, JobVersion)
	case err != nil:
		return Job{}, fmt.Errorf("the message is not a job: %w", err)
	case job.Version < 1 || job.Kind == "" || job.Work < 0 || job.Memory < 0:
		return Job{}, fmt.Errorf("the message is not a job: it has version %d, kind %q, work %d and memory %d", job.Version, job.Kind, job.Work, job.Memory)
	}
	return job, nil
}
