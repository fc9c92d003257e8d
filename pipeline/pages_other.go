//go:build !linux

package pipeline

func preferHugePages() {}
