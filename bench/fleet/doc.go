// Package fleet measures the queue and the workers, as real processes with a
// real nats-server:
//
//	go test ./bench/fleet -bench . -benchtime 1x
//
// -scale 0.1 tries it with a tenth of the data.
package fleet
