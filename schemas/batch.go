package schemas

import (
	"encoding/json"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"time"
)

// The files at the top of a batch's place.
const (
	BatchFile   = "_batch.json"
	SuccessFile = "_SUCCESS"
	// ReportFile is the page of submit report, which is known by its ReportMark.
	ReportFile, ReportMark = "report.html", "mixseg report</title>"
)

// BatchVersion is the version of _batch.json and of the records of its jobs.
const BatchVersion = 1

// Batch is the content of _batch.json: what a batch was asked to do, and how that is divided into jobs.
type Batch struct {
	BatchHeader
	Inputs []InputFile `json:"inputs"`
	Jobs   []BatchJob  `json:"jobs"`
	// Obsolete lists outputs of an earlier revision, while they are being removed.
	Obsolete []string `json:"obsolete,omitempty"`
}

// BatchHeader is the part of a Batch that a worker needs.
type BatchHeader struct {
	Version int `json:"version"`
	// Mixseg is the version of the program that planned this revision.
	Mixseg string `json:"mixseg"`
	Kind   string `json:"kind"`
	// Revision is new whenever the plan changes.
	Revision  string    `json:"revision"`
	Planned   time.Time `json:"planned"`
	Cancelled bool      `json:"cancelled,omitempty"`
	// Fleet says that the jobs went to a broker, and don't need submit to keep running.
	Fleet   bool            `json:"fleet,omitempty"`
	Model   json.RawMessage `json:"model,omitempty"`
	Options json.RawMessage `json:"options"`
	IDScope string          `json:"id_scope,omitempty"`
	// Parent is the folder that the inputs' paths are relative to.
	Parent string `json:"parent"`
}

// An InputFile is one version of an input.
type InputFile struct {
	// Path is relative to the inputs' parent, with slashes.
	Path string `json:"path"`
	Size int64  `json:"size"`
	// Stamp changes when the file does: it is a modification time or an ETag.
	Stamp string `json:"stamp"`
}

// A BatchJob is some units that are committed together, with one Record.
// It may commit only while _batch.json lists its ID.
type BatchJob struct {
	ID    string `json:"id"`
	Units []Unit `json:"units"`
}

// A Unit is the files that must be read together, usually one. It succeeds or fails as a whole.
type Unit struct {
	Files []UnitFile `json:"files"`
	// Work is the number of rows, or of bytes where only a scan could count the rows.
	Work   int64 `json:"work"`
	Memory int64 `json:"memory,omitempty"`
	// Shards, if any, divide the work on one huge file among jobs. Their content is up to the batch's kind.
	Shards []json.RawMessage `json:"shards,omitempty"`
	// Extra is whatever else decides the unit's outputs, for the batch's kind. If it changes, the unit is done again.
	Extra json.RawMessage `json:"extra,omitempty"`
	// Error says why the unit cannot run, where planning could tell.
	Error string `json:"error,omitempty"`
}

// A UnitFile is an input of a unit.
type UnitFile struct {
	InputFile
	// Neighbour says that the file belongs to another unit, and is only read to complete this one's sequences.
	Neighbour bool `json:"neighbour,omitempty"`
	// Numbers and Texts name the columns of a CSV file to read as such, to agree with the other inputs.
	Numbers []string `json:"numbers,omitempty"`
	Texts   []string `json:"texts,omitempty"`
	// Outputs maps a table's name to its file for this input, relative to the batch's place.
	Outputs map[string]string `json:"outputs,omitempty"`
}

// Own yields the unit's files, without the neighbours.
func (u Unit) Own() iter.Seq[UnitFile] {
	return func(yield func(UnitFile) bool) {
		for _, file := range u.Files {
			if !file.Neighbour && !yield(file) {
				return
			}
		}
	}
}

// Name is the path of the unit's first own file, which no other unit has.
func (u Unit) Name() string {
	for file := range u.Own() {
		return file.Path
	}
	return ""
}

// Outputs lists the unit's output files, in order.
func (u Unit) Outputs() []string {
	names := make([]string, 0, len(Tables)*len(u.Files))
	for _, file := range u.Files {
		for _, name := range file.Outputs {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Units yields the units of all jobs.
func (b *Batch) Units() iter.Seq[Unit] {
	return func(yield func(Unit) bool) {
		for _, job := range b.Jobs {
			for _, unit := range job.Units {
				if !yield(unit) {
					return
				}
			}
		}
	}
}

// A Record says what became of a job. It is committed after the job's outputs.
type Record struct {
	Version  int       `json:"version"`
	Worker   string    `json:"worker,omitempty"`
	Started  time.Time `json:"started"`
	Finished time.Time `json:"finished"`
	// Results are keyed by the units' names.
	Results map[string]UnitResult `json:"results"`
}

// A UnitResult says what became of a unit.
type UnitResult struct {
	Summary Summary `json:"summary"`
	// Bytes is the total size of the outputs.
	Bytes int64 `json:"bytes"`
	// Error says why there are no outputs.
	Error string `json:"error,omitempty"`
	// Retired says that the unit's whole job was given up, perhaps because of another unit.
	Retired bool `json:"retired,omitempty"`
}

// OK reports whether the unit and all of its sequences succeeded.
func (r UnitResult) OK() bool { return r.Error == "" && r.Summary.Failed == 0 }

// Validate refuses a header that this program cannot follow.
func (h *BatchHeader) Validate() error {
	if h.Version != BatchVersion {
		return fmt.Errorf("it has version %d, and this program reads version %d", h.Version, BatchVersion)
	}
	return nil
}

// ParseBatch reads _batch.json. Every path in the result stays below the folder that it is relative to.
func ParseBatch(data []byte) (*Batch, error) {
	b := new(Batch)
	if err := Decode(data, b); err != nil {
		return nil, err
	}
	if err := b.Validate(); err != nil {
		return nil, err
	}
	paths := slices.Clone(b.Obsolete)
	for _, job := range b.Jobs {
		paths = append(paths, job.ID)
	}
	for unit := range b.Units() {
		paths = append(append(paths, unit.Name()), unit.Outputs()...)
	}
	for _, name := range paths {
		if !filepath.IsLocal(name) {
			return nil, fmt.Errorf("%q is not a relative path", name)
		}
	}
	return b, nil
}
