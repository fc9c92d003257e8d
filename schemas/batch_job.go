package schemas

// BatchJobSpec is the Spec of a job of run or convert. It is the same whenever the job is queued,
// so a worker that is running it carries on when its batch is submitted again.
type BatchJobSpec struct {
	Place string `json:"place"`
	BatchJob
	// Shard, counted from 1, says which of the only unit's shards to do.
	Shard int `json:"shard,omitempty"`
}

// BatchFinishSpec is the Spec of the job that follows all the others of a batch.
type BatchFinishSpec struct {
	Place    string `json:"place"`
	Revision string `json:"revision"`
	// Jobs holds the ID of each queued job, in their order.
	Jobs []string `json:"jobs"`
}
