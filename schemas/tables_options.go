package schemas

// RunOptions are the options of a run that decide what its tables hold.
type RunOptions struct {
	// Alpha is the α of the state column, unless AutoAlpha chooses one for each sequence.
	Alpha      float64   `json:"alpha"`
	AutoAlpha  bool      `json:"auto_alpha,omitempty"`
	KeepAlphas []float64 `json:"keep_alphas"`
	Steps      int       `json:"steps"`
	Method     string    `json:"method"`
	Prove      bool      `json:"prove,omitempty"`
	// ID and Order name columns. When empty, IDColumn and OrderColumn serve if present.
	ID         []string `json:"id,omitempty"`
	Order      string   `json:"order,omitempty"`
	Tables     []string `json:"tables"`
	Posteriors bool     `json:"posteriors,omitempty"`
	Samples    int      `json:"samples,omitempty"`
	Seed       uint64   `json:"seed,omitempty"`
	// Prefix goes before the name of each column added to the alignments table.
	Prefix string `json:"prefix,omitempty"`
}

// DefaultRunOptions returns the options of a run without flags.
func DefaultRunOptions() RunOptions {
	return RunOptions{
		Alpha: 0.5, KeepAlphas: []float64{0, 1}, Steps: 8, Method: "full",
		Tables: []string{Alignments, Segments, Diagnostics},
	}
}
