package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"reflect"
	"sync"
	"time"

	"github.com/opsolve/opsolve/entity"
)

// closeGrace is how long Close waits for sources to notice their cancellation.
const closeGrace = 2 * time.Second

var errClosed = errors.New("the catalog cache is closed")

// A Cache holds sources and what was last read from them.
// It is safe for concurrent use. Make one with [New], and close it when done.
type Cache struct {
	options Options
	ctx     context.Context // ends on Close
	cancel  context.CancelFunc
	running sync.WaitGroup // every goroutine of the cache; added to under mu, while open

	mu          sync.Mutex
	states      map[entity.CatalogKey]*sourceState
	statuses    statusMap
	subscribers map[*subscriber]bool
	generation  uint64 // the highest Status.Generation so far
}

// New returns an empty cache.
func New(options Options) *Cache {
	ctx, cancel := context.WithCancel(context.Background())
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	return &Cache{
		options:     options,
		ctx:         ctx,
		cancel:      cancel,
		states:      map[entity.CatalogKey]*sourceState{},
		statuses:    statusMap{},
		subscribers: map[*subscriber]bool{},
	}
}

// Set makes source the source of a catalog, and takes ownership of it. Any
// other source of that catalog is discarded with its content, its error and
// its load in flight. A nil source always fails with [ErrNoSource].
func (c *Cache) Set(key entity.CatalogKey, source Source) {
	if source == nil {
		source = SourceFunc(func(context.Context) (*entity.Catalog, error) { return nil, ErrNoSource })
	}
	if !c.set(key, source, c.options.timingOf(source)) {
		_ = closeSource(source) // the cache is closed, and Set has no error to return
	}
}

func (c *Cache) set(key entity.CatalogKey, source Source, timing Timing) (open bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed() {
		return false
	}
	old := c.states[key]
	if old != nil && reflect.ValueOf(source).Comparable() && old.source == source {
		return true
	}
	s := &sourceState{cache: c, key: key, source: source, timing: timing, status: Status{Key: key}}
	s.ctx, s.cancel = context.WithCancel(c.ctx)
	c.states[key] = s
	if old != nil {
		c.discard(old)
		s.latest, s.status.Generation = old.latest, old.status.Generation
		if old.inUse() {
			s.start()
		}
	}
	c.statuses.put(s.status)
	c.notify(key)
	return true
}

// Remove discards a catalog's source with its content, its error and its load
// in flight. It does nothing if there is none.
func (c *Cache) Remove(key entity.CatalogKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.states[key]; s != nil {
		c.discard(s)
		delete(c.states, key)
		c.statuses.remove(key)
		c.notify(key)
	}
}

// Invalidate says that what was read from a source is out of date. That content
// is no longer used, and the next snapshot waits for a load that starts now.
func (c *Cache) Invalidate(key entity.CatalogKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.states[key]; s != nil && s.inUse() {
		s.status.Catalog = nil
		s.backoff = backoff{}
		s.start()
		s.publish()
	}
}

// Status returns the state of a source, if the catalog has one. It loads nothing.
func (c *Cache) Status(key entity.CatalogKey) (Status, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.statuses[key.Namespace].Lookup(key)
}

// Close cancels all loads, closes all sources and subscriptions, and waits for
// the cache's goroutines to end. It returns the errors of sources that fail to
// close, or an error if one keeps running although it was cancelled.
// Snapshots that were already taken stay valid.
func (c *Cache) Close() error {
	c.mu.Lock()
	c.cancel()
	results := make(chan error, len(c.states))
	for key, s := range c.states {
		s.stop()
		c.statuses.remove(key)
		c.running.Go(func() {
			if err := closeSource(s.source); err != nil {
				results <- fmt.Errorf("closing catalog %s: %w", key, err)
			}
		})
	}
	clear(c.states)
	c.mu.Unlock()

	ended := make(chan struct{})
	go func() {
		c.running.Wait()
		close(ended)
	}()
	var errs []error
	select {
	case <-ended:
	case <-time.After(closeGrace):
		errs = append(errs, fmt.Errorf("a source is still running %v after it was cancelled", closeGrace))
	}
	for range len(results) {
		errs = append(errs, <-results)
	}
	return errors.Join(errs...)
}

func (c *Cache) closed() bool { return c.ctx.Err() != nil }

// discard stops s, and closes its source without making the caller wait.
func (c *Cache) discard(s *sourceState) {
	s.stop()
	c.running.Go(func() {
		if err := closeSource(s.source); err != nil {
			c.options.Logger.Warn("cannot close a catalog's source", "catalog", s.key, "error", err)
		}
	})
}

func closeSource(source Source) error {
	if closer, ok := source.(io.Closer); ok {
		return catchPanic(closer.Close)
	}
	return nil
}
