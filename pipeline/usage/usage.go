// Package usage marks the errors that mean "the call or the model is wrong and nothing ran".
// The commands exit with status 2 on these, and with 1 on any other error.
package usage

import (
	"errors"
	"fmt"
)

type mistake struct{ error }

func (m mistake) Unwrap() error { return m.error }

// Wrap marks err as the caller's mistake. It returns nil for nil.
func Wrap(err error) error {
	if err == nil {
		return nil
	}
	return mistake{err}
}

// Errorf is fmt.Errorf for the caller's mistake.
func Errorf(format string, args ...any) error { return mistake{fmt.Errorf(format, args...)} }

// Is reports whether err, or an error that it wraps, is the caller's mistake.
func Is(err error) bool { return errors.As(err, new(mistake)) }
