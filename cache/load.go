package cache

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/opsolve/opsolve/entity"
)

var errNoResult = errors.New("the source returned neither a catalog nor an error")

// A load is one call of a source's Load.
type load struct {
	key       entity.CatalogKey
	started   time.Time
	afterHang bool // the previous load hung, so snapshots wait only briefly for this one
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
	if l.afterHang {
		giveUp = time.After(slowFailure - time.Since(l.started))
	}
	select {
	case <-l.done:
	case <-giveUp:
	case <-ctx.Done():
		return ctx.Err()
	}
	return nil
}

// runLoad loads source and calls report with a catalog or an error. If the content
// is that of previous, it reports previous, so that its indexes are kept.
//
// A timeout is reported on time even if the source ignores its context, so
// report may be called twice. The first call counts.
func runLoad(ctx context.Context, source Source, previous *entity.Catalog, timeout time.Duration, report func(*entity.Catalog, error)) {
	errTimeout := fmt.Errorf("no answer within %v: %w", timeout, context.DeadlineExceeded)
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, errTimeout)
		defer cancel()
	}
	stop := context.AfterFunc(ctx, func() { report(nil, context.Cause(ctx)) })
	defer stop()

	var catalog *entity.Catalog
	err := catchPanic(func() (err error) {
		catalog, err = source.Load(ctx)
		return err
	})
	switch deadline, limited := ctx.Deadline(); {
	case err != nil && limited && !time.Now().Before(deadline):
		report(nil, errTimeout) // the same text, whether the source or the timer saw the deadline first
	case err != nil:
		report(nil, err)
	case catalog == nil:
		report(nil, errNoResult)
	case previous != nil && previous.Equal(catalog):
		report(previous, nil)
	default:
		report(catalog, nil)
	}
}
