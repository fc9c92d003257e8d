//go:build !linux

package segment

func preferHugePages([]float64) {}
