package cache

import (
	"context"
	"errors"
	"fmt"

	"github.com/opsolve/opsolve/entity"
)

// A Source reads a catalog.
//
// A source may also be a [Watcher], a [TimedSource] or a [DetailSource]. If it
// is an [io.Closer], the cache closes it when it is removed or replaced, or when
// the cache itself is closed.
type Source interface {
	// Load returns the whole catalog as it is now, or an error. An empty
	// catalog is valid; a panic, or neither a catalog nor an error, is a failure.
	//
	// Load must return soon after ctx ends, and may be called again before it
	// has. The same failure should always give the same error text, since
	// subscribers are notified whenever the text changes.
	Load(ctx context.Context) (*entity.Catalog, error)
}

// SourceFunc makes a [Source] of a function.
type SourceFunc func(ctx context.Context) (*entity.Catalog, error)

// Load calls f.
func (f SourceFunc) Load(ctx context.Context) (*entity.Catalog, error) { return f(ctx) }

// A Watcher is a source that can tell when it should be loaded again.
type Watcher interface {
	Source
	// Watch runs until ctx ends, and calls changed whenever the source's
	// content or health may have changed. The cache calls Watch once, as the
	// first load starts. Calling changed never waits for a load.
	Watch(ctx context.Context, changed func())
}

// ErrNoSource is the cause of a [SourceError] for a catalog that should exist
// and has no source in the cache.
var ErrNoSource = errors.New("no source is configured for it")

// A SourceError says that a catalog cannot be read, and why.
type SourceError struct {
	Key entity.CatalogKey
	Err error
}

func (e *SourceError) Error() string {
	return fmt.Sprintf("catalog %s cannot be read: %v", e.Key, e.Err)
}

// Unwrap returns the cause.
func (e *SourceError) Unwrap() error { return e.Err }

// catchPanic calls a source's code, and turns a panic into an error.
func catchPanic(call func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("the source panicked: %v", value)
		}
	}()
	return call()
}
