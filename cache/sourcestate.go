package cache

import (
	"context"
	"time"

	"github.com/opsolve/opsolve/entity"
)

// A sourceState is all that the cache knows of one source. The cache's lock
// guards it, and its methods need that lock unless they say otherwise.
type sourceState struct {
	cache  *Cache
	key    entity.CatalogKey
	source Source
	timing Timing
	ctx    context.Context // ends when the source is discarded
	cancel context.CancelFunc

	status   Status
	failure  string          // the text of status.Err
	latest   *entity.Catalog // the content of status.Generation, even if it has expired
	notified health          // as of the last notification to subscribers
	backoff  backoff

	lastStart time.Time   // of the latest load
	load      *load       // the only load whose outcome counts, or nil
	next      *time.Timer // starts the next load
	expiry    *time.Timer // drops stale content
}

// health is the part of a status whose changes subscribers are notified of.
type health struct {
	generation uint64
	readable   bool
	failure    string
}

// inUse reports whether the source has ever been needed.
func (s *sourceState) inUse() bool { return !s.lastStart.IsZero() }

// start begins a load, in place of any that is in flight or planned.
func (s *sourceState) start() {
	c := s.cache
	s.abandonLoad()
	if watcher, ok := s.source.(Watcher); ok && !s.inUse() && !c.options.LoadOnce {
		c.running.Go(func() { s.watch(watcher) })
	}
	s.lastStart = time.Now()

	ctx, cancel := context.WithCancel(s.ctx)
	l := &load{key: s.key, started: s.lastStart, afterHang: s.backoff.hung, done: ctx.Done(), cancel: cancel}
	s.load = l
	previous := s.latest
	c.running.Go(func() {
		runLoad(ctx, s.source, previous, s.timing.LoadTimeout, func(catalog *entity.Catalog, err error) { s.finish(l, catalog, err) })
	})
}

// abandonLoad abandons the load that is in flight or planned.
func (s *sourceState) abandonLoad() {
	stopTimer(&s.next)
	if s.load != nil {
		s.load.cancel()
		s.load = nil
	}
}

// stop ends the source's loads, timers and watch permanently.
func (s *sourceState) stop() {
	s.abandonLoad()
	stopTimer(&s.expiry)
	s.cancel()
}

// finish states the outcome of l, unless l has been abandoned. It takes the
// lock, and calls the source's error and the logger only outside it.
func (s *sourceState) finish(l *load, catalog *entity.Catalog, cause error) {
	var err error
	var failure string
	if cause != nil {
		err = &SourceError{Key: l.key, Err: cause}
		failure = err.Error()
	}

	s.cache.mu.Lock()
	if s.load != l {
		s.cache.mu.Unlock()
		return
	}
	if err != nil {
		s.fail(l, err, failure)
	} else {
		s.succeed(l, catalog)
	}
	changed := s.publish()
	generation := s.status.Generation
	s.load = nil
	l.cancel()
	s.cache.mu.Unlock()

	switch logger := s.cache.options.Logger; {
	case changed && err != nil:
		logger.Warn("catalog cannot be read", "catalog", l.key, "error", cause)
	case changed:
		logger.Info("catalog loaded", "catalog", l.key, "generation", generation)
	}
}

// succeed replaces the whole status, so that no error can outlive a success.
func (s *sourceState) succeed(l *load, catalog *entity.Catalog) {
	generation := s.status.Generation
	if catalog != s.latest {
		s.cache.generation++
		s.latest, generation = catalog, s.cache.generation
	}
	s.status = Status{Key: l.key, Catalog: catalog, LastSuccess: time.Now(), Generation: generation}
	s.failure, s.backoff = "", backoff{}
	stopTimer(&s.expiry)
	s.scheduleNext(l, s.timing.RefreshInterval)
}

// fail records an error, and keeps the last good content until it is MaxAge old.
func (s *sourceState) fail(l *load, err error, failure string) {
	if s.status.Err == nil {
		s.status.FailingSince = time.Now()
	}
	s.status.Err, s.failure = err, failure
	s.backoff.recordFailure(l, s.timing.MaxRetryInterval)
	s.scheduleNext(l, s.backoff.pause)

	if left := s.timing.MaxAge - time.Since(s.status.LastSuccess); s.status.Catalog == nil || left <= 0 {
		s.status.Catalog = nil
	} else {
		s.setTimer(&s.expiry, left, func() {
			s.status.Catalog = nil
			s.publish()
		})
	}
}

// scheduleNext schedules the load that follows l. A negative pause means none.
func (s *sourceState) scheduleNext(l *load, pause time.Duration) {
	if l.outdated {
		pause = firstRetry
	}
	if pause >= 0 && !s.cache.options.LoadOnce {
		s.setTimer(&s.next, pause, s.start)
	}
}

// publish shows the status to snapshots, and notifies subscribers if the health has changed.
func (s *sourceState) publish() (changed bool) {
	s.cache.statuses.put(s.status)
	now := health{s.status.Generation, s.status.Catalog != nil, s.failure}
	// A healthy source that is being loaded again may turn out just as it was.
	if now == s.notified || s.status.Catalog == nil && s.status.Err == nil {
		return false
	}
	s.notified = now
	s.cache.notify(s.key)
	return true
}

// watch runs the source's Watch, without the lock.
func (s *sourceState) watch(watcher Watcher) {
	err := catchPanic(func() error {
		watcher.Watch(s.ctx, s.onChange)
		return nil
	})
	if err != nil {
		s.cache.options.Logger.Warn("catalog is no longer watched", "catalog", s.key, "error", err)
	}
}

// onChange handles a Watcher's signal by loading sooner. It takes the lock.
// A load in flight is left to finish, or a source that signals often would never
// deliver. The exception is the retry of a hung source, which is started again.
func (s *sourceState) onChange() {
	s.cache.mu.Lock()
	defer s.cache.mu.Unlock()
	switch {
	case s.ctx.Err() != nil:
	case s.load == nil:
		s.setTimer(&s.next, firstRetry-time.Since(s.lastStart), s.start)
	case s.load.afterHang:
		s.backoff.hung = false
		s.start()
	default:
		s.load.outdated = true
	}
}

// setTimer makes *timer call do, with the lock, unless it is stopped or set again first.
func (s *sourceState) setTimer(timer **time.Timer, after time.Duration, do func()) {
	stopTimer(timer)
	var this *time.Timer
	this = time.AfterFunc(after, func() {
		s.cache.mu.Lock()
		defer s.cache.mu.Unlock()
		if *timer == this {
			do()
		}
	})
	*timer = this
}

func stopTimer(timer **time.Timer) {
	if *timer != nil {
		(*timer).Stop()
		*timer = nil
	}
}
