package evaluate

import (
	"encoding/json"
	"math"
)

// A Ratio is NaN, and null in JSON, where its denominator is zero.
type Ratio float64

// MarshalJSON implements json.Marshaler.
func (r Ratio) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(r)) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(r))
}

func ratio(part, whole int64) Ratio { return Ratio(float64(part) / float64(whole)) }

// A Score compares one alignment column with the truth.
type Score struct {
	Column string `json:"column"`
	// Alpha is null for a state column whose α was chosen for each sequence.
	Alpha    *float64 `json:"alpha"`
	Accuracy Ratio    `json:"accuracy"`
	// Kappa is Cohen's κ.
	Kappa Ratio `json:"kappa"`
	// MacroF1 is the mean F1 of the classes that occur in the truth or in the column.
	MacroF1  Ratio                 `json:"macro_f1"`
	Segments int64                 `json:"segments"`
	PerState map[string]ClassScore `json:"per_state"`
	// Confusion[i][j] counts the observations of true class i that were called class j.
	Confusion [][]int64 `json:"confusion"`
}

// A ClassScore is the part of a Score for one class.
type ClassScore struct {
	Precision Ratio `json:"precision"`
	Recall    Ratio `json:"recall"`
	F1        Ratio `json:"f1"`
	// Support and Called count the class's observations in the truth and in the column.
	Support      int64 `json:"support"`
	Called       int64 `json:"called"`
	Segments     int64 `json:"segments"`
	TrueSegments int64 `json:"true_segments"`
}

// newScore derives every measure from a confusion matrix and each class's number of segments.
func newScore(classes []string, confusion [][]int64, segments, trueSegments []int64) Score {
	s := Score{Confusion: confusion, PerState: map[string]ClassScore{}}
	var total, hits, present int64
	var chance float64
	for i, name := range classes {
		c := ClassScore{Segments: segments[i], TrueSegments: trueSegments[i]}
		for j := range classes {
			c.Support += confusion[i][j]
			c.Called += confusion[j][i]
		}
		hit := confusion[i][i]
		c.Precision, c.Recall, c.F1 = ratio(hit, c.Called), ratio(hit, c.Support), ratio(2*hit, c.Support+c.Called)
		if c.Support+c.Called > 0 {
			s.MacroF1 += c.F1
			present++
		}
		total, hits = total+c.Support, hits+hit
		chance += float64(c.Support) * float64(c.Called)
		s.Segments += c.Segments
		s.PerState[name] = c
	}
	chance /= float64(total) * float64(total)
	s.Accuracy = ratio(hits, total)
	s.Kappa = (s.Accuracy - Ratio(chance)) / Ratio(1-chance)
	s.MacroF1 /= Ratio(present)
	return s
}

func newMatrix(rows, columns int) [][]int64 {
	m := make([][]int64, rows)
	for i := range m {
		m[i] = make([]int64, columns)
	}
	return m
}
