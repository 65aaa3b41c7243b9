package constraints

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/opsolve/opsolve/entity"
)

// An index remembers what is costly to work out from one catalog. It is safe
// for concurrent use, bounded, and dropped with its catalog.
type index struct {
	matches  memo[match]    // by requirement
	programs memo[program]  // by CEL rule
	alike    memo[[]string] // package names, by a name that is absent

	scanOnce sync.Once
	scanning chan struct{} // held during a scan with CEL, so that it is done once

	kindsOnce sync.Once
	byKind    map[string][]entity.API
}

// A match is the entries that pass a requirement, or why it cannot be tested.
type match struct {
	entries []*entity.Entry
	err     error
}

func indexOf(c *entity.Catalog) *index { return entity.Derived[index](c) }

// passing returns the entries of c that pass r, offered or not, the best first.
// The error is a *ruleError or that of ctx.
func (x *index) passing(ctx context.Context, c *entity.Catalog, r *entity.Requirement) ([]*entity.Entry, error) {
	if r.Kind == entity.RequireAPI || r.Kind == entity.RequireLabel {
		return c.Shortlist(r), nil
	}
	if m, ok := x.matches.get(r.String()); ok {
		return m.entries, m.err
	}
	if len(rulesIn(r, nil)) > 0 {
		x.scanOnce.Do(func() { x.scanning = make(chan struct{}, 1) })
		select {
		case x.scanning <- struct{}{}:
			defer func() { <-x.scanning }()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if m, ok := x.matches.get(r.String()); ok {
			return m.entries, m.err
		}
	}

	entries, err := x.scan(ctx, c.Shortlist(r), r)
	if _, badRule := errors.AsType[*ruleError](err); err == nil || badRule {
		x.matches.put(r.String(), match{entries, err}, 8*len(entries))
	}
	return entries, err
}

func (x *index) scan(ctx context.Context, shortlist []*entity.Entry, r *entity.Requirement) ([]*entity.Entry, error) {
	if r.Kind == entity.RequirePackage {
		return shortlist, nil
	}
	test, err := x.newTest(ctx, r, len(shortlist))
	if err != nil {
		return nil, err
	}
	var entries []*entity.Entry
	verdicts := map[*entity.Bundle]bool{} // a bundle is often in several channels
	for _, e := range shortlist {
		passes, seen := verdicts[e.Bundle]
		if !seen {
			passes = test.passes(e.Bundle)
			verdicts[e.Bundle] = passes
		}
		if test.err != nil {
			return nil, test.err
		}
		if passes {
			entries = append(entries, e)
		}
	}
	return entries, nil
}

// memoBytes is roughly the most that one memo holds.
const memoBytes = 16 << 20

// A memo is a map for results that can be computed again. It forgets all when
// it is full: real catalogs never fill it, and reads then need no lock.
type memo[V any] struct {
	values sync.Map
	bytes  atomic.Int64
}

func (m *memo[V]) get(key string) (V, bool) {
	value, ok := m.values.Load(key)
	v, _ := value.(V)
	return v, ok
}

func (m *memo[V]) put(key string, v V, bytes int) {
	const overhead = 128
	size := int64(overhead + len(key) + bytes)
	if m.bytes.Add(size) > memoBytes {
		m.values.Clear()
		m.bytes.Store(size)
	}
	m.values.Store(key, v)
}
