package schemas

import "github.com/mixseg/mixseg/segment/emission"

// ModelVersion is the version of the model file that this release writes.
const ModelVersion = 1

// Model is the model file, which model.schema.json describes too. Package
// modelfile reads and writes it.
type Model struct {
	Version     int              `json:"version"`
	States      []string         `json:"states"`
	OffsetLimit float64          `json:"offset_limit,omitempty"`
	Recipe      *Recipe          `json:"recipe,omitempty"`
	Components  []ModelComponent `json:"components"`
}

// ModelComponent is one hidden Markov model of a [Model]. In the file, each block
// also has the key "family".
type ModelComponent struct {
	Name string `json:"name,omitempty"`
	// Weight may be left out of a lone component.
	Weight     *float64         `json:"weight,omitempty"`
	Initial    []float64        `json:"initial"`
	Transition [][]float64      `json:"transition"`
	Emissions  []emission.Block `json:"emissions"`
}

// The columns in which a simulated table keeps the truth.
const (
	TrueStateColumn     = "true_state"
	TrueComponentColumn = "true_component"
)

// SimulationKey is the key of the table metadata that marks simulated data. It holds the seed.
const SimulationKey = "mixseg.simulation_seed"
