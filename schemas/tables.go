package schemas

import (
	"strconv"
	"strings"
)

// The output tables, which are also the names of their folders.
const (
	Alignments  = "alignments"
	Segments    = "segments"
	Diagnostics = "diagnostics"
)

// Tables lists the output tables.
var Tables = []string{Alignments, Segments, Diagnostics}

// The id and order columns that are used, if present, when none is named.
const (
	IDColumn    = "sequence_id"
	OrderColumn = "position"
)

// The columns that the alignments table always gains, before any prefix.
const (
	StateColumn      = "state"
	ConfidenceColumn = "confidence"
)

// The values of the diagnostics table's status column.
const (
	StatusOK         = "ok"
	StatusImpossible = "impossible" // the model gives the sequence probability zero
	StatusInvalid    = "invalid"    // the rows don't form a sequence that the model can read
)

// AlphaColumn names the alignment column of a kept α: state_a0p25 for 0.25.
func AlphaColumn(alpha float64) string {
	return StateColumn + "_a" + strings.Replace(strconv.FormatFloat(alpha, 'f', -1, 64), ".", "p", 1)
}

// PosteriorColumn names the column of one state's posterior probability.
func PosteriorColumn(state string) string { return "posterior_" + state }

// SampleColumn names the column of the nth sampled path, counted from 1.
func SampleColumn(n int) string { return "sample_" + strconv.Itoa(n) }
