package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"syscall"
)

var (
	// ErrOutside is the error for a place that lies under none of a store's roots.
	ErrOutside = errors.New("outside the places that this worker may use (see worker --root)")
	// ErrConflict is the error of a Swap that found other content than expected.
	ErrConflict = errors.New("changed by another process")
)

type passingError struct{ error }

func (e passingError) Unwrap() error { return e.error }

// Passing marks err as a fault that may go away by itself.
func Passing(err error) error { return passingError{err} }

// IsPassing reports whether err is worth a retry: a full disk, a server out of
// reach, a request that was throttled. Any other error is permanent.
func IsPassing(err error) bool { return errors.As(err, new(passingError)) }

var passingErrnos = []syscall.Errno{
	syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG, syscall.EIO, syscall.ESTALE, syscall.EROFS,
	syscall.ENOMEM, syscall.ENFILE, syscall.EBUSY, syscall.ENOTCONN, syscall.EHOSTDOWN,
}

// failure names the step and the place, in place of the system call and the
// temporary name that the user never saw, and marks passing system errors.
func failure(step, place string, err error) error {
	if err == nil {
		return nil
	}
	switch e := err.(type) { //nolint:errorlint // only the outermost layer is dropped
	case *fs.PathError:
		err = e.Err
	case *os.LinkError:
		err = e.Err
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok && (errno.Temporary() || slices.Contains(passingErrnos, errno)) {
		err = Passing(err)
	}
	return fmt.Errorf("%s %s: %w", step, place, err)
}
