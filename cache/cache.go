package cache

import (
	"context"
	"errors"
	"fmt"
	"io"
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

	board board // written under mu, read without it

	mu          sync.Mutex
	records     map[entity.CatalogKey]*record
	subscribers map[*subscriber]bool
	generation  uint64 // the highest given out
}

// New returns an empty cache.
func New(options Options) *Cache {
	ctx, cancel := context.WithCancel(context.Background())
	return &Cache{
		options:     options.withDefaults(),
		ctx:         ctx,
		cancel:      cancel,
		records:     map[entity.CatalogKey]*record{},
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
	if !c.set(key, source) {
		_ = closeSource(source) // the cache is closed, and has no one to tell
	}
}

func (c *Cache) set(key entity.CatalogKey, source Source) (open bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed() {
		return false
	}
	old := c.records[key]
	if old != nil && reflect.ValueOf(source).Comparable() && old.source == source {
		return true
	}
	r := &record{cache: c, key: key, source: source, status: Status{Key: key}}
	r.ctx, r.cancel = context.WithCancel(c.ctx)
	c.records[key] = r
	if old != nil {
		c.discard(old)
		r.latest, r.status.Generation = old.latest, old.status.Generation
		if old.inUse() {
			r.start()
		}
	}
	c.board.put(r.status)
	c.notify(key)
	return true
}

// Remove discards a catalog's source with its content, its error and its load
// in flight. It does nothing if there is none.
func (c *Cache) Remove(key entity.CatalogKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r := c.records[key]; r != nil {
		c.discard(r)
		delete(c.records, key)
		c.board.remove(key)
		c.notify(key)
	}
}

// Invalidate says that what was read from a source is out of date. That content
// serves no more, and the next snapshot waits for a load that starts now.
func (c *Cache) Invalidate(key entity.CatalogKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r := c.records[key]; r != nil && r.inUse() {
		r.status.Catalog = nil
		r.outage = outage{}
		r.start()
		r.publish()
	}
}

// Status returns the state of a source, if the catalog has one. It loads nothing.
func (c *Cache) Status(key entity.CatalogKey) (Status, bool) {
	return c.board.namespace(key.Namespace).Lookup(key)
}

// Close cancels all loads, closes all sources and subscriptions, and waits for
// the cache's goroutines to end. It returns the errors of sources that fail to
// close, or an error if one keeps running although it was cancelled.
// Snapshots that were already taken stay valid.
func (c *Cache) Close() error {
	c.mu.Lock()
	c.cancel()
	results := make(chan error, len(c.records))
	for key, r := range c.records {
		r.stop()
		c.board.remove(key)
		c.running.Go(func() {
			if err := closeSource(r.source); err != nil {
				results <- fmt.Errorf("closing catalog %s: %w", key, err)
			}
		})
	}
	clear(c.records)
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

// discard stops r, and closes its source without making the caller wait.
func (c *Cache) discard(r *record) {
	r.stop()
	c.running.Go(func() {
		if err := closeSource(r.source); err != nil {
			c.options.Logger.Warn("cannot close a catalog's source", "catalog", r.key, "error", err)
		}
	})
}

func closeSource(source Source) error {
	if closer, ok := source.(io.Closer); ok {
		return guard(closer.Close)
	}
	return nil
}
