package pipeline

import (
	"github.com/mixseg/mixseg/pipeline/batch"
	"github.com/mixseg/mixseg/pipeline/convert"
	"github.com/mixseg/mixseg/pipeline/fit"
	"github.com/mixseg/mixseg/pipeline/worker"
)

// Kinds lists the kinds of job, for the worker command and for the workers inside submit alike.
func Kinds() worker.Kinds {
	return worker.Kinds{
		RunKind:      batch.Kind(prepareRun),
		convert.Kind: batch.Kind(convert.Prepare),
		fit.KindName: fit.Kind(),
	}
}
