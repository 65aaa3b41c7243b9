package oci

import (
	"errors"
	"fmt"
)

// The kinds of failure, for [errors.Is].
var (
	ErrDenied   = errors.New("access to the image is denied")
	ErrNotFound = errors.New("the image was not found")
	ErrCorrupt  = errors.New("the image is corrupt")
	ErrTooLarge = errors.New("the image exceeds a limit")
)

// A reworded error has its own text, and unwraps to a kind of failure or to a
// cause whose text must not be shown.
type reworded struct {
	text  string
	cause error
}

func (e *reworded) Error() string { return e.text }
func (e *reworded) Unwrap() error { return e.cause }

func errorOf(cause error, format string, args ...any) error {
	return &reworded{fmt.Sprintf(format, args...), cause}
}
