package resolver

import (
	"cmp"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/constraints"
	"github.com/opsolve/opsolve/entity"
)

func (s *setting) visibleNamespaces() []string {
	if s.excludesGlobal {
		return []string{s.name}
	}
	return append([]string{s.name}, s.global...)
}

func (s *setting) sees(namespace string) bool {
	return namespace == s.name || !s.excludesGlobal && slices.Contains(s.global, namespace)
}

// see finds the visible catalogs and puts them in order: by priority, the
// namespace's own before global ones, by name, then by namespace.
func (s *setting) see(snapshot *cache.Snapshot, sources []*v1alpha1.CatalogSource) {
	type ranked struct {
		cache.Status
		priority int
		foreign  int
	}
	visible := make([]ranked, 0, 8)
	for _, status := range snapshot.Sources() {
		if s.sees(status.Key.Namespace) {
			visible = append(visible, ranked{Status: status})
		}
	}
	for _, source := range sources {
		key := entity.CatalogKey{Namespace: cmp.Or(source.Namespace, s.name), Name: source.Name}
		if !s.sees(key.Namespace) {
			continue
		}
		i := slices.IndexFunc(visible, func(r ranked) bool { return r.Key == key })
		if i < 0 {
			i = len(visible)
			visible = append(visible, ranked{Status: cache.Status{Key: key, Err: &cache.SourceError{Key: key, Err: cache.ErrNoSource}}})
		}
		visible[i].priority = source.Spec.Priority
	}
	for i := range visible {
		if visible[i].Key.Namespace != s.name {
			visible[i].foreign = 1
		}
	}
	slices.SortFunc(visible, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(a.foreign, b.foreign),
			cmp.Compare(a.Key.Name, b.Key.Name), cmp.Compare(a.Key.Namespace, b.Key.Namespace))
	})

	s.catalogs = make([]constraints.Catalog, len(visible))
	for i, c := range visible {
		s.catalogs[i] = constraints.Catalog{Key: c.Key, Content: c.Catalog}
		switch {
		case c.Catalog == nil:
			s.unreadable = append(s.unreadable, c.Err)
		case c.Err != nil:
			s.stale = append(s.stale, c.Status)
		}
	}
}
