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
//	set      set   failing, while its last good content serves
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

func (s *Snapshot) readable() bool {
	for i := range s.sources {
		if s.sources[i].Catalog == nil {
			return false
		}
	}
	return true
}

// Snapshot returns the sources in the given namespaces, or in all if none is
// given. It fails only if ctx ends or the cache is closed: the failure of a
// source is in its [Status].
//
// A source that has content to serve costs no wait. One that was never loaded
// is waited for. One that is unreadable is tried again, so a snapshot taken
// after it recovers has its content. That is rationed, so that a hung source
// does not hold up every caller: if its last failure took over 2 seconds, the
// retry gets only that long, and once failed retries have taken 3 seconds they
// get a tenth of the time that passes. Otherwise the last error stands until a
// retry in the background succeeds.
func (c *Cache) Snapshot(ctx context.Context, namespaces ...string) (*Snapshot, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// Close empties the board, so the test for it must come after the read.
	if snapshot, consistent := c.board.read(namespaces); consistent && snapshot.readable() && !c.closed() {
		return snapshot, nil
	}
	// A source may be set or invalidated while others load, hence the loop.
	for retry := true; ; retry = false {
		snapshot, awaited, err := c.demand(namespaces, retry)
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

// demand returns the present snapshot, and the loads to wait for before one
// can be given out. With retry, those include retries of unreadable sources.
func (c *Cache) demand(namespaces []string, retry bool) (*Snapshot, []*load, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed() {
		return nil, nil, errClosed
	}
	snapshot, _ := c.board.read(namespaces) // consistent, since writers hold mu
	var awaited []*load
	for _, status := range snapshot.sources {
		if status.Catalog != nil {
			continue
		}
		r := c.records[status.Key]
		if !r.outage.begun() || retry && r.outage.affordable() {
			if r.load == nil {
				r.start()
			}
			r.load.awaited = true
			awaited = append(awaited, r.load)
		}
	}
	return snapshot, awaited, nil
}
