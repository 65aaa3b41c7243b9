package cache

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/opsolve/opsolve/entity"
)

var errNothing = errors.New("the source returned neither a catalog nor an error")

// A load is one call of a source's Load.
type load struct {
	key     entity.CatalogKey
	started time.Time
	doubted bool // it retries a source that failed slowly
	// done is closed once the outcome is recorded or the load is abandoned.
	done   <-chan struct{}
	cancel context.CancelFunc

	// These are guarded by the cache's lock.
	awaited  bool // a snapshot has waited for it
	outdated bool // the source has signalled a change since it started
}

// wait returns when the load is over or is not worth waiting for any longer.
// It fails only if ctx ends first.
func (l *load) wait(ctx context.Context) error {
	var giveUp <-chan time.Time
	if l.doubted {
		giveUp = time.After(patience - time.Since(l.started))
	}
	select {
	case <-l.done:
	case <-giveUp:
	case <-ctx.Done():
		return ctx.Err()
	}
	return nil
}

// read loads source and calls report with a catalog or an error. If the content
// is that of previous, it reports previous, which keeps what was derived from it.
//
// A timeout is reported on time even if the source ignores its context, so
// report may be called twice. The first call counts.
func read(ctx context.Context, source Source, previous *entity.Catalog, timeout time.Duration, report func(*entity.Catalog, error)) {
	late := fmt.Errorf("no answer within %v: %w", timeout, context.DeadlineExceeded)
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, late)
		defer cancel()
	}
	stop := context.AfterFunc(ctx, func() { report(nil, context.Cause(ctx)) })
	defer stop()

	var catalog *entity.Catalog
	err := guard(func() (err error) {
		catalog, err = source.Load(ctx)
		return err
	})
	switch deadline, limited := ctx.Deadline(); {
	case err != nil && limited && !time.Now().Before(deadline):
		report(nil, late) // one text, whichever of the two notices first
	case err != nil:
		report(nil, err)
	case catalog == nil:
		report(nil, errNothing)
	case previous != nil && previous.Equal(catalog):
		report(previous, nil)
	default:
		report(catalog, nil)
	}
}
