package batch

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/mixseg/mixseg/schemas"
)

// The states of a batch.
const (
	Running   = "running"
	Stopped   = "stopped" // its submit, which ran the jobs itself, has gone
	Cancelled = "cancelled"
	Done      = "done"
	Failed    = "failed" // it has ended, and some input or sequence failed
)

// Status is how far a batch has come, and what it has found.
type Status struct {
	Place string `json:"place"`
	Kind  string `json:"kind"`
	State string `json:"state"`
	// Inputs is the sum of the next three. An input with a failed sequence counts as done.
	Inputs        int `json:"inputs"`
	InputsDone    int `json:"inputs_done"`
	InputsFailed  int `json:"inputs_failed"`
	InputsPending int `json:"inputs_pending"`
	Jobs          int `json:"jobs"`
	JobsDone      int `json:"jobs_done"`
	// Progress is the share of the work that is finished.
	Progress float64 `json:"progress"`
	// Seconds is the time during which some finished job was running. The next two are estimated from it.
	Seconds               float64 `json:"seconds"`
	ObservationsPerSecond float64 `json:"observations_per_second"`
	SecondsLeft           float64 `json:"seconds_left,omitempty"`
	// Workers names those that have finished a job.
	Workers []string `json:"workers"`
	// Summary adds up the finished inputs. It lists each unit's first failed sequences.
	schemas.Summary
	FailedInputs []InputFailure `json:"failed_inputs"`
}

// An InputFailure says why an input has no outputs.
type InputFailure struct {
	Source  string `json:"source"`
	Message string `json:"message"`
}

// Status describes the batch as it was last read.
func (b *Batch) Status(ctx context.Context) (*Status, error) {
	s := b.tally()
	switch {
	case s.JobsDone < s.Jobs && b.Cancelled:
		s.State = Cancelled
	case s.JobsDone == s.Jobs && !s.ok():
		s.State = Failed
	case b.Fleet || time.Since(b.listed[heartbeatFile].ModTime) < heartbeatLife:
		s.State = Running
	default:
		s.State = Stopped
	}
	if s.JobsDone == s.Jobs && s.ok() {
		if _, err := b.store.Stat(ctx, b.at(schemas.SuccessFile)); err == nil {
			s.State = Done
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		} else if b.Cancelled {
			s.State = Cancelled
		}
	}
	if s.State == Running && s.Progress > 0 {
		s.SecondsLeft = s.Seconds * (1 - s.Progress) / s.Progress
	}
	return s, nil
}

func (s *Status) ok() bool { return s.InputsFailed == 0 && s.Failed == 0 }

// tally adds up the records.
func (b *Batch) tally() *Status {
	s := &Status{Place: b.Place, Kind: b.Kind, Inputs: len(b.Inputs), Jobs: len(b.Jobs), FailedInputs: []InputFailure{}}
	var records []*schemas.Record
	var failures []schemas.SequenceFailure
	var work, workDone int64
	workers := map[string]bool{}
	for _, job := range b.Jobs {
		if record := b.records[job.ID]; record != nil {
			records, workers[record.Worker] = append(records, record), true
		}
		for _, unit := range job.Units {
			result, finished := b.result(job, unit)
			for file := range unit.Own() {
				if !finished {
					s.InputsPending++
				} else if result.Error != "" {
					s.FailedInputs = append(s.FailedInputs, InputFailure{file.Path, result.Error})
				}
			}
			if work += max(unit.Work, 1); finished {
				workDone += max(unit.Work, 1)
			}
			s.Add(result.Summary)
			failures = append(failures, result.Summary.Failures...)
		}
	}
	slices.SortFunc(s.FailedInputs, func(a, b InputFailure) int { return cmp.Compare(a.Source, b.Source) })
	slices.SortStableFunc(failures, func(a, b schemas.SequenceFailure) int { return cmp.Compare(a.Source, b.Source) })
	delete(workers, "")
	s.Failures, s.Workers = failures, append([]string{}, slices.Sorted(maps.Keys(workers))...)
	s.JobsDone, s.InputsFailed = len(records), len(s.FailedInputs)
	s.InputsDone = s.Inputs - s.InputsFailed - s.InputsPending
	s.Progress = float64(workDone) / float64(max(work, 1))
	if s.Seconds = busy(records).Seconds(); s.Seconds > 0 {
		s.ObservationsPerSecond = float64(s.Observations) / s.Seconds
	}
	return s
}

// busy returns the length of the union of the jobs' times, which leaves out the pauses before a resume.
func busy(records []*schemas.Record) (total time.Duration) {
	slices.SortFunc(records, func(a, b *schemas.Record) int { return a.Started.Compare(b.Started) })
	var end time.Time
	for _, record := range records {
		if record.Finished.After(end) {
			total += min(record.Finished.Sub(record.Started), record.Finished.Sub(end))
			end = record.Finished
		}
	}
	return total
}
