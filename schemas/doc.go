// Package schemas defines what crosses a boundary between programs or releases: the model file and its recipe,
// the job message, _batch.json with the records of its jobs, and the names of the output tables and columns.
//
// The stored formats carry a version, and every later release must open them.
package schemas
