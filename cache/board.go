package cache

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/opsolve/opsolve/entity"
)

// A board shows the status of every source to readers who take no lock and
// write no shared memory. Reads and writes cost only the namespaces that they
// touch. There must be one writer at a time.
type board struct {
	namespaces sync.Map      // from name to *Snapshot, which is never empty
	edition    atomic.Uint64 // moves before each write
}

func (b *board) namespace(name string) *Snapshot {
	value, _ := b.namespaces.Load(name)
	snapshot, _ := value.(*Snapshot)
	return snapshot
}

// read returns the sources in the namespaces, or in all if there are none, and
// whether they are of one instant. If the edition has not moved, at most one
// write overlapped the read. That changed one namespace, which is read once.
func (b *board) read(namespaces []string) (snapshot *Snapshot, consistent bool) {
	edition := b.edition.Load()
	names := append(make([]string, 0, 8), namespaces...)
	if len(names) == 0 {
		names = b.names()
	}
	slices.Sort(names)

	parts, total := make([]*Snapshot, 0, 8), 0
	for _, name := range slices.Compact(names) {
		if part := b.namespace(name); part != nil {
			parts = append(parts, part)
			total += len(part.sources)
		}
	}
	consistent = b.edition.Load() == edition

	if len(parts) == 1 {
		return parts[0], consistent
	}
	sources := make([]Status, 0, total)
	for _, part := range parts {
		sources = append(sources, part.sources...)
	}
	return &Snapshot{sources}, consistent
}

func (b *board) names() (names []string) {
	for name := range b.namespaces.Range {
		names = append(names, name.(string))
	}
	return names
}

func (b *board) put(status Status) { b.replace(status.Key, status) }

func (b *board) remove(key entity.CatalogKey) { b.replace(key) }

func (b *board) replace(key entity.CatalogKey, with ...Status) {
	old := b.namespace(key.Namespace)
	i, found := old.search(key)
	before, after := old.Sources()[:i], old.Sources()[i:]
	if found {
		after = after[1:]
	}
	sources := slices.Clip(slices.Concat(before, with, after))

	b.edition.Add(1)
	if len(sources) == 0 {
		b.namespaces.Delete(key.Namespace)
	} else {
		b.namespaces.Store(key.Namespace, &Snapshot{sources})
	}
}
