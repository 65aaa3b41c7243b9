package cache

import (
	"context"
	"time"

	"github.com/opsolve/opsolve/entity"
)

// A record is all that the cache knows of one source. The cache's lock guards
// it, and its methods need that lock unless they say otherwise.
type record struct {
	cache  *Cache
	key    entity.CatalogKey
	source Source
	ctx    context.Context // ends when the record is discarded
	cancel context.CancelFunc

	status  Status
	failure string          // the text of status.Err
	latest  *entity.Catalog // the content of status.Generation, even if it no longer serves
	told    health          // what subscribers were last told of
	outage  outage

	lastStart time.Time   // of the latest load
	load      *load       // the only load whose outcome counts, or nil
	next      *time.Timer // starts the next load
	expiry    *time.Timer // ends the service of stale content
}

// health is the part of a status whose changes subscribers are told of.
type health struct {
	generation uint64
	readable   bool
	failure    string
}

// inUse reports whether the source has ever been needed.
func (r *record) inUse() bool { return !r.lastStart.IsZero() }

// start begins a load, in place of any that is in flight or planned.
func (r *record) start() {
	c := r.cache
	r.halt()
	if watcher, ok := r.source.(Watcher); ok && !r.inUse() {
		c.running.Go(func() { r.watch(watcher) })
	}
	r.lastStart = time.Now()

	ctx, cancel := context.WithCancel(r.ctx)
	l := &load{key: r.key, started: r.lastStart, doubted: r.outage.slow, done: ctx.Done(), cancel: cancel}
	r.load = l
	previous := r.latest
	c.running.Go(func() {
		read(ctx, r.source, previous, c.options.LoadTimeout, func(catalog *entity.Catalog, err error) { r.finish(l, catalog, err) })
	})
}

// halt abandons the load that is in flight or planned.
func (r *record) halt() {
	disarm(&r.next)
	if r.load != nil {
		r.load.cancel()
		r.load = nil
	}
}

// stop ends all of the record's activity, for good.
func (r *record) stop() {
	r.halt()
	disarm(&r.expiry)
	r.cancel()
}

// finish records the outcome of l, unless l has been abandoned. It takes the
// lock, and calls the source's error and the logger only outside it.
func (r *record) finish(l *load, catalog *entity.Catalog, cause error) {
	var err error
	var failure string
	if cause != nil {
		err = &SourceError{Key: l.key, Err: cause}
		failure = err.Error()
	}

	r.cache.mu.Lock()
	if r.load != l {
		r.cache.mu.Unlock()
		return
	}
	if err != nil {
		r.fail(l, err, failure)
	} else {
		r.succeed(l, catalog)
	}
	changed := r.publish()
	generation := r.status.Generation
	r.load = nil
	l.cancel()
	r.cache.mu.Unlock()

	switch logger := r.cache.options.Logger; {
	case changed && err != nil:
		logger.Warn("catalog cannot be read", "catalog", l.key, "error", cause)
	case changed:
		logger.Info("catalog loaded", "catalog", l.key, "generation", generation)
	}
}

// succeed replaces the whole status, so that no error can outlive a success.
func (r *record) succeed(l *load, catalog *entity.Catalog) {
	generation := r.status.Generation
	if catalog != r.latest {
		r.cache.generation++
		r.latest, generation = catalog, r.cache.generation
	}
	r.status = Status{Key: l.key, Catalog: catalog, LastSuccess: time.Now(), Generation: generation}
	r.failure, r.outage = "", outage{}
	disarm(&r.expiry)
	r.plan(l, r.cache.options.RefreshInterval)
}

func (r *record) fail(l *load, err error, failure string) {
	if r.status.Err == nil {
		r.status.FailingSince = time.Now()
	}
	r.status.Err, r.failure = err, failure
	r.outage.add(l, r.cache.options.MaxRetryInterval)
	r.plan(l, r.outage.pause)

	if left := r.cache.options.MaxAge - time.Since(r.status.LastSuccess); r.status.Catalog == nil || left <= 0 {
		r.status.Catalog = nil
	} else {
		r.arm(&r.expiry, left, func() {
			r.status.Catalog = nil
			r.publish()
		})
	}
}

// plan schedules the load that follows l. A negative pause means none.
func (r *record) plan(l *load, pause time.Duration) {
	if l.outdated {
		pause = firstRetry
	}
	if pause >= 0 {
		r.arm(&r.next, pause, r.start)
	}
}

// publish shows the status to snapshots, and tells subscribers if it is news.
func (r *record) publish() (changed bool) {
	r.cache.board.put(r.status)
	now := health{r.status.Generation, r.status.Catalog != nil, r.failure}
	// A healthy source that is being loaded again may turn out just as it was.
	if now == r.told || r.status.Catalog == nil && r.status.Err == nil {
		return false
	}
	r.told = now
	r.cache.notify(r.key)
	return true
}

// watch runs the source's Watch, without the lock.
func (r *record) watch(watcher Watcher) {
	err := guard(func() error {
		watcher.Watch(r.ctx, r.signalled)
		return nil
	})
	if err != nil {
		r.cache.options.Logger.Warn("catalog is no longer watched", "catalog", r.key, "error", err)
	}
}

// signalled brings the next load forward. It takes the lock. A load in flight
// is left to finish, so that a source that signals often still delivers, unless
// it is a retry that seems to hang as the last one did.
func (r *record) signalled() {
	r.cache.mu.Lock()
	defer r.cache.mu.Unlock()
	switch {
	case r.ctx.Err() != nil:
	case r.load == nil:
		r.arm(&r.next, firstRetry-time.Since(r.lastStart), r.start)
	case r.load.doubted:
		r.outage.slow = false
		r.start()
	default:
		r.load.outdated = true
	}
}

// arm makes *timer call do, with the lock, unless it is disarmed or armed again first.
func (r *record) arm(timer **time.Timer, after time.Duration, do func()) {
	disarm(timer)
	var this *time.Timer
	this = time.AfterFunc(after, func() {
		r.cache.mu.Lock()
		defer r.cache.mu.Unlock()
		if *timer == this {
			do()
		}
	})
	*timer = this
}

func disarm(timer **time.Timer) {
	if *timer != nil {
		(*timer).Stop()
		*timer = nil
	}
}
