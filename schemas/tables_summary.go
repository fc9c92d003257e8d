package schemas

// MaxListedFailures is how many failed sequences a Summary names. Diagnostics has them all.
const MaxListedFailures = 20

// A Summary counts what one or more jobs of a run did.
type Summary struct {
	// Sequences and Observations count everything read, failed or not.
	Sequences    int64 `json:"sequences"`
	Observations int64 `json:"observations"`
	Failed       int64 `json:"failed"`
	// Optimal counts the sequences whose state column is proven optimal.
	Optimal int64 `json:"optimal"`
	// Gaps counts the unusually large steps in the order column.
	Gaps int64 `json:"gaps"`
	// States counts the observations in each state, by name.
	States   map[string]int64  `json:"states,omitempty"`
	Failures []SequenceFailure `json:"failures,omitempty"`
}

// A SequenceFailure says why one sequence has no alignment.
type SequenceFailure struct {
	Source     string `json:"source"`
	SequenceID string `json:"sequence_id"`
	Status     string `json:"status"`
	Message    string `json:"message"`
}

// Add adds another summary to s.
func (s *Summary) Add(other Summary) {
	s.Sequences += other.Sequences
	s.Observations += other.Observations
	s.Failed += other.Failed
	s.Optimal += other.Optimal
	s.Gaps += other.Gaps
	for name, n := range other.States {
		s.Count(name, n)
	}
	room := max(0, MaxListedFailures-len(s.Failures))
	s.Failures = append(s.Failures, other.Failures[:min(room, len(other.Failures))]...)
}

// Count adds observations in a state.
func (s *Summary) Count(state string, n int64) {
	if s.States == nil {
		s.States = map[string]int64{}
	}
	s.States[state] += n
}
