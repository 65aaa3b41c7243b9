package cache

import (
	"maps"
	"slices"

	"github.com/opsolve/opsolve/entity"
)

// A statusMap holds the status of every source, as one snapshot for each
// namespace that has any. A read or a write costs only the namespaces that it
// touches. The cache's lock guards the map.
type statusMap map[string]*Snapshot

// snapshot returns the sources in the namespaces, or in all if none is given.
func (m statusMap) snapshot(namespaces []string) *Snapshot {
	names := append(make([]string, 0, 8), namespaces...)
	if len(names) == 0 {
		names = slices.Collect(maps.Keys(m))
	}
	slices.Sort(names)
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return m[name] == nil })
	if len(names) == 1 {
		return m[names[0]]
	}

	total := 0
	for _, name := range names {
		total += len(m[name].sources)
	}
	sources := make([]Status, 0, total)
	for _, name := range names {
		sources = append(sources, m[name].sources...)
	}
	return &Snapshot{sources}
}

func (m statusMap) put(status Status) {
	m[status.Key.Namespace] = m[status.Key.Namespace].withStatus(status)
}

func (m statusMap) remove(key entity.CatalogKey) {
	if rest := m[key.Namespace].without(key); len(rest.sources) > 0 {
		m[key.Namespace] = rest
	} else {
		delete(m, key.Namespace)
	}
}
