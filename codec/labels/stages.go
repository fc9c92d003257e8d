package labels

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/mixseg/mixseg/codec/edf"
)

// scoringSeconds is how long a stage lasts when nothing says otherwise.
const scoringSeconds = 30

// Stage returns the name of the sleep stage that a scoring text such as "Sleep stage 4" stands for: W, N1,
// N2, N3 (with the old stage 4) or REM; or "" for unscored time. Bare digits don't count, as tools
// disagree on them.
func Stage(text string) (name string, ok bool) {
	text = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(text)), "_", " ")
	code, said := strings.CutPrefix(strings.TrimPrefix(text, "sleep "), "stage ")
	if said && len(code) == 1 && code[0] >= '1' && code[0] <= '4' {
		code = "n" + code
	}
	switch code {
	case "w", "wake":
		return "W", true
	case "n1", "n2", "n3":
		return strings.ToUpper(code), true
	case "n4":
		return "N3", true
	case "r", "rem":
		return "REM", true
	case "?", "movement time":
		return "", true
	}
	return "", false
}

// ReadHypnogram reads the sleep stages of an EDF+ file, as times from the given start of a recording.
// A stage without a duration lasts until the next. Other annotations are left out: their free text may
// name the patient.
func ReadHypnogram(r io.ReaderAt, size int64, recording time.Time, options Options) (*Track, error) {
	f, err := edf.Open(r, size)
	if err != nil {
		return nil, err
	}
	var stages []edf.Annotation
	err = f.Annotations(func(a edf.Annotation) {
		if name, ok := Stage(a.Text); ok && len(stages) <= MaxIntervals {
			a.Text = name
			stages = append(stages, a)
		}
	})
	if err != nil {
		return nil, err
	}
	if len(stages) == 0 {
		return nil, errors.New(`it has no annotation that names a sleep stage, such as "Sleep stage W" or "N2"`)
	}
	start, err := f.Start()
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(stages, func(a, b edf.Annotation) int { return cmp.Compare(a.Onset, b.Onset) })
	t, shift := newTrack(options, true), start.Sub(recording).Seconds()
	for i, a := range stages {
		end := a.Onset + cmp.Or(a.Duration, scoringSeconds)
		if a.Duration == 0 && i+1 < len(stages) {
			end = stages[i+1].Onset
		}
		if err := t.add("", shift+a.Onset, shift+end, a.Text); err != nil {
			return nil, err
		}
	}
	return t.finish()
}
