package cache

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/opsolve/opsolve/entity"
)

// A Status is the state of one source.
//
//	Catalog  Err
//	set      nil   healthy
//	set      set   failing, while its last good content is still used
//	nil      set   unreadable
//	nil      nil   not loaded yet; never so in a Snapshot
type Status struct {
	Key     entity.CatalogKey
	Catalog *entity.Catalog
	// Err is the *[SourceError] of the last load, if that failed.
	Err error

	FailingSince time.Time // the first failure since the last success; zero if Err is nil
	LastSuccess  time.Time // zero if there was none
	// Generation grows when a load brings different content, and only then.
	// It is zero before the first success, and a cache never reuses a value.
	Generation uint64
}

// A Snapshot is the state of some sources at one instant. It never changes.
// A nil Snapshot has no sources.
type Snapshot struct {
	sources []Status
}

// Sources returns the sources, by key. The caller must not modify the slice.
func (s *Snapshot) Sources() []Status {
	if s == nil {
		return nil
	}
	return s.sources
}

// Lookup returns the state of one source, if the snapshot has it.
func (s *Snapshot) Lookup(key entity.CatalogKey) (Status, bool) {
	if i, ok := s.search(key); ok {
		return s.sources[i], true
	}
	return Status{}, false
}

func (s *Snapshot) search(key entity.CatalogKey) (int, bool) {
	return slices.BinarySearchFunc(s.Sources(), key, func(s Status, key entity.CatalogKey) int { return s.Key.Compare(key) })
}

// With returns a copy of s in which key has the given content, as a healthy
// source with no Generation. A nil catalog is an empty one. With suits a test,
// or asking what a change would do:
//
//	snapshot := new(cache.Snapshot).With(key, catalog)
func (s *Snapshot) With(key entity.CatalogKey, catalog *entity.Catalog) *Snapshot {
	if catalog == nil {
		catalog = entity.NewCatalog(entity.CatalogSpec{})
	}
	return s.withStatus(Status{Key: key, Catalog: catalog})
}

// withStatus returns a copy of s in which status is added, or replaces that of its key.
func (s *Snapshot) withStatus(status Status) *Snapshot { return s.replace(status.Key, status) }

// without returns a copy of s that lacks the source of key.
func (s *Snapshot) without(key entity.CatalogKey) *Snapshot { return s.replace(key) }

func (s *Snapshot) replace(key entity.CatalogKey, replacement ...Status) *Snapshot {
	i, found := s.search(key)
	before, after := s.Sources()[:i], s.Sources()[i:]
	if found {
		after = after[1:]
	}
	return &Snapshot{slices.Clip(slices.Concat(before, replacement, after))}
}

// Snapshot returns the sources in the given namespaces, or in all if none is
// given. It fails only if ctx ends or the cache is closed: the failure of a
// source is in its [Status].
//
// Snapshot does not wait for a source that has content. It waits for one that
// was never loaded. It retries one that is unreadable, so a snapshot taken after
// the source recovers has its content.
//
// Two limits keep a hung source from delaying every caller. If the last failure
// took over 2 seconds, Snapshot waits only that long for the retry. Once callers
// have waited 3 seconds for failed retries, they wait for at most a tenth of the
// time. Beyond that they get the last error until a background retry succeeds.
func (c *Cache) Snapshot(ctx context.Context, namespaces ...string) (*Snapshot, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// A source may be set or invalidated while others load, hence the loop.
	for retry := !c.options.LoadOnce; ; retry = false {
		snapshot, awaited, err := c.startLoads(namespaces, retry)
		if len(awaited) == 0 {
			return snapshot, err
		}
		for _, l := range awaited {
			if err := l.wait(ctx); err != nil {
				return nil, fmt.Errorf("loading catalog %s: %w", l.key, err)
			}
		}
	}
}

// startLoads returns the present snapshot, and the loads that must end first.
// With retry, those include retries of unreadable sources.
func (c *Cache) startLoads(namespaces []string, retry bool) (*Snapshot, []*load, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed() {
		return nil, nil, errClosed
	}
	snapshot := c.statuses.snapshot(namespaces)
	var awaited []*load
	for _, status := range snapshot.sources {
		if status.Catalog != nil {
			continue
		}
		s := c.states[status.Key]
		if !s.backoff.active() || retry && s.backoff.mayWait() {
			if s.load == nil {
				s.start()
			}
			s.load.awaited = true
			awaited = append(awaited, s.load)
		}
	}
	return snapshot, awaited, nil
}
