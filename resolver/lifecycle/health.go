package lifecycle

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/entity"
)

// A catalogState is the health of a catalog of the namespace, or a global one.
type catalogState struct {
	key     entity.CatalogKey
	source  *v1alpha1.CatalogSource // nil if only the cache has it
	healthy bool
}

// snapshot returns the catalogs as the resolution saw them, or nil.
func (p *subscriptionPass) snapshot() *cache.Snapshot {
	return cmp.Or(p.Result.Snapshot, p.Request.Snapshot)
}

// catalogHealth lists the catalogs in OLM's order. A healthy one is one whose
// latest read succeeded. Nothing is known if no catalog was read.
func (p *subscriptionPass) catalogHealth() (catalogs []catalogState, known bool) {
	snapshot := p.snapshot()
	if snapshot == nil {
		return nil, false
	}
	listed := func(namespace string) bool {
		return namespace == p.Request.Namespace || slices.Contains(p.Result.GlobalNamespaces, namespace)
	}
	byKey := map[entity.CatalogKey]catalogState{}
	for _, status := range snapshot.Sources() {
		if listed(status.Key.Namespace) {
			byKey[status.Key] = catalogState{key: status.Key, healthy: status.Catalog != nil && status.Err == nil}
		}
	}
	for _, source := range p.Request.CatalogSources {
		if source == nil {
			continue
		}
		if key := (entity.CatalogKey{Namespace: cmp.Or(source.Namespace, p.Request.Namespace), Name: source.Name}); listed(key.Namespace) {
			state, read := byKey[key]
			if !read && p.leftUnread(key) {
				connection := source.Status.GRPCConnectionState
				state.healthy = connection == nil || connection.LastObservedState != "TRANSIENT_FAILURE"
			}
			byKey[key] = catalogState{key: key, source: source, healthy: state.healthy}
		}
	}
	return slices.SortedFunc(maps.Values(byKey), func(a, b catalogState) int {
		return cmp.Or(cmp.Compare(a.key.Namespace+a.key.Name, b.key.Namespace+b.key.Name), a.key.Compare(b.key))
	}), true
}

// leftUnread reports whether the resolver did not try a catalog, because the
// OperatorGroup excludes it. It is still listed, on its CatalogSource's word.
func (p *subscriptionPass) leftUnread(key entity.CatalogKey) bool {
	const excludeGlobal = "olm.operatorframework.io/exclude-global-namespace-resolution"
	group := p.soleGroup()
	return p.Request.Snapshot == nil && key.Namespace != p.Request.Namespace && group != nil && group.Annotations[excludeGlobal] == "true"
}

func (s *subscriber) catalogKey() entity.CatalogKey {
	return entity.CatalogKey{Namespace: s.spec.CatalogSourceNamespace, Name: s.spec.CatalogSource}
}

func (p *subscriptionPass) setCatalogHealth(s *subscriber, catalogs []catalogState) {
	previous := s.next.CatalogHealth
	s.next.CatalogHealth = nil
	var unhealthy []string
	for _, catalog := range catalogs {
		s.next.CatalogHealth = append(s.next.CatalogHealth, p.healthEntry(catalog, previous))
		if !catalog.healthy {
			unhealthy = append(unhealthy, catalog.key.String())
		}
	}

	c := v1alpha1.SubscriptionCondition{
		Type:   v1alpha1.SubscriptionCatalogSourcesUnhealthy,
		Status: corev1.ConditionTrue,
		Reason: v1alpha1.UnhealthyCatalogSourceFound,
	}
	switch target := slices.IndexFunc(catalogs, func(c catalogState) bool { return c.key == s.catalogKey() }); {
	case len(catalogs) == 0:
		c.Reason, c.Message = v1alpha1.NoCatalogSourcesFound, "dependency resolution requires at least one catalogsource"
	case target < 0:
		c.Message = fmt.Sprintf("targeted catalogsource %s missing", s.catalogKey())
	case !catalogs[target].healthy:
		c.Message = fmt.Sprintf("targeted catalogsource %s unhealthy", s.catalogKey())
	case len(unhealthy) > 0:
		c.Message = fmt.Sprintf("catalogsource %s unhealthy", strings.Join(unhealthy, ", "))
	default:
		c.Status, c.Reason, c.Message = corev1.ConditionFalse, v1alpha1.AllCatalogSourcesHealthy, "all available catalogsources are healthy"
	}
	p.putCondition(s, c)
}

// healthEntry keeps a previous entry that still holds, so that a write to a
// global CatalogSource does not cause one to every Subscription in the cluster.
func (p *subscriptionPass) healthEntry(catalog catalogState, previous []v1alpha1.SubscriptionCatalogHealth) v1alpha1.SubscriptionCatalogHealth {
	ref := &corev1.ObjectReference{
		APIVersion: v1alpha1.CatalogSourceCRDAPIVersion,
		Kind:       v1alpha1.CatalogSourceKind,
		Namespace:  catalog.key.Namespace,
		Name:       catalog.key.Name,
	}
	if catalog.source != nil {
		ref.UID, ref.ResourceVersion = catalog.source.UID, catalog.source.ResourceVersion
	}
	for _, entry := range previous {
		old := entry.CatalogSourceRef
		if old != nil && old.Namespace == ref.Namespace && old.Name == ref.Name && (old.UID == ref.UID || catalog.source == nil) &&
			entry.Healthy == catalog.healthy && entry.LastUpdated != nil {
			return entry
		}
	}
	return v1alpha1.SubscriptionCatalogHealth{CatalogSourceRef: ref, LastUpdated: p.now.DeepCopy(), Healthy: catalog.healthy}
}
