package plan

import (
	"cmp"
	"slices"

	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/schemas"
)

const (
	// jobsPerCore leaves a core that finishes early something to take.
	jobsPerCore = 4
	// fileWork is the fixed cost of a file, in rows.
	fileWork = 2_000
	// A job's outputs are committed together, so these bound what a fault undoes, and what waits in memory for S3.
	mostWork  = 2_000_000
	mostBytes = store.PreloadBytes
)

// The most units in a job. Each commit to a disk flushes it, while each file on S3 keeps its job waiting.
const DiskUnits, S3Units = 1000, 256

// FleetCores is the number of cores to plan for when workers come and go.
const FleetCores = 16

// Pack puts small units together into jobs, for a number of cores. The largest jobs
// come first, so that a batch does not end with one core at work.
func Pack(units []schemas.Unit, cores, mostUnits int) [][]schemas.Unit {
	var total int64
	for _, unit := range units {
		total += unit.Work + fileWork
	}
	limit := min(total/int64(jobsPerCore*max(cores, 1)), mostWork)

	units = slices.Clone(units)
	slices.SortStableFunc(units, func(a, b schemas.Unit) int { return cmp.Compare(b.Work, a.Work) })
	var jobs [][]schemas.Unit
	var work, bytes int64 // of the last job
	for _, unit := range units {
		size := ownBytes(unit)
		work, bytes = work+unit.Work+fileWork, bytes+size
		if last := len(jobs) - 1; last >= 0 && work <= limit && bytes <= mostBytes && len(jobs[last]) < mostUnits {
			jobs[last] = append(jobs[last], unit)
		} else {
			jobs, work, bytes = append(jobs, []schemas.Unit{unit}), unit.Work+fileWork, size
		}
	}
	return jobs
}

// Cost returns the work of a job of these units, run one after another, and the memory that it needs.
func Cost(units []schemas.Unit) (work, memory int64) {
	for _, unit := range units {
		work, memory = work+unit.Work, max(memory, unit.Memory)
	}
	return work, memory
}

// Buffers estimates the further memory in which such a job holds the files of a place, if that is on S3.
// It takes outputs to be as large as their inputs.
func Buffers(place string, units []schemas.Unit) (memory int64) {
	if store.IsS3(place) {
		for _, unit := range units {
			memory += ownBytes(unit)
		}
	}
	return min(memory, mostBytes)
}

func ownBytes(unit schemas.Unit) (size int64) {
	for file := range unit.Own() {
		size += file.Size
	}
	return size
}
