//go:build !linux

package store

import (
	"errors"
	"os"
)

// fileSystems needs Linux; elsewhere files are flushed one by one.
func fileSystems(map[string]*disk) (map[string]*disk, error) { return nil, errors.ErrUnsupported }

func flush(map[string]*disk) error { return errors.ErrUnsupported }

func flushBehind(*os.File, int64) {}
