package mirror

import (
	"errors"

	"github.com/opsolve/opsolve/internal/printable"
)

// The kinds of failure that a caller may want to tell apart, with [errors.Is].
var (
	// ErrUndecided means that the search for an upgrade plan reached its limit.
	ErrUndecided = errors.New("the search for a plan reached its limit without an answer")
	// ErrIncomplete means that a mirror has [Mirror.Problems], and so cannot be written.
	ErrIncomplete = errors.New("the mirror would not do all that was asked")
	// ErrNotCopyable means that a catalog's source cannot give whole blobs, as with gRPC.
	ErrNotCopyable = errors.New("its blobs cannot be copied")
	// ErrFolderInUse means that the folder to write exists and cannot be replaced.
	ErrFolderInUse = errors.New("a mirror needs a new or empty folder")
)

// A PackageError reports a requested package or channel that no catalog has.
type PackageError struct {
	Package Package
	Reason  string
}

func (e *PackageError) Error() string {
	return printable.Line("package " + e.Package.String() + ": " + e.Reason)
}

// A ProofError reports a mirror that does not behave as its source does.
type ProofError struct {
	Version string // empty unless the mirror is for a cluster upgrade
	Reason  string

	suspects []string // the packages that behave differently
}

func (e *ProofError) Error() string {
	return printable.Line("the mirror failed its proof" + onVersion(e.Version) + ": " + e.Reason)
}

// onVersion returns " on 4.18", or "" for no version.
func onVersion(version string) string {
	if version == "" {
		return ""
	}
	return " on " + version
}
