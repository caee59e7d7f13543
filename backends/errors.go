package backends

import (
	"errors"
	"fmt"
)

var (
	// ErrRejected marks a send that the broker certainly did not take.
	ErrRejected = errors.New("rejected")
	// ErrUnroutable is a rejection because no subscription matched.
	ErrUnroutable = fmt.Errorf("%w: unroutable", ErrRejected)
	// ErrDenied marks refused credentials or permissions, which no retry will mend.
	ErrDenied = errors.New("access denied")
	// ErrLimit marks a limit of the user's that was reached. It ends the trial.
	ErrLimit = errors.New("limit reached")
)

// Rejected marks cause as proof that a send was not taken.
func Rejected(cause error) error { return fmt.Errorf("%w: %w", ErrRejected, cause) }

// IsRejected reports whether err proves that a send was not taken.
func IsRejected(err error) bool { return errors.Is(err, ErrRejected) }

// Denied marks cause as refused credentials or permissions.
func Denied(cause error) error { return fmt.Errorf("%w: %w", ErrDenied, cause) }

// Unsupported is the reason to skip a trial. It matches errors.ErrUnsupported.
func Unsupported(format string, args ...any) error {
	return unsupportedError(fmt.Sprintf(format, args...))
}

type unsupportedError string

func (e unsupportedError) Error() string      { return string(e) }
func (unsupportedError) Is(target error) bool { return target == errors.ErrUnsupported }
