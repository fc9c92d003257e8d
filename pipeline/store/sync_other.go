//go:build !linux

package store

import (
	"errors"
	"os"
)

// syncFileSystems needs Linux; elsewhere files are flushed one by one.
func syncFileSystems(map[string]*disk) error { return errors.ErrUnsupported }

func flushBehind(*os.File, int64) {}
