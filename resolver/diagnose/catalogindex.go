package diagnose

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/olmrules"
)

// A catalog is a CatalogSource, or the name of one that was not collected.
type catalog struct {
	key    entity.CatalogKey
	source *v1alpha1.CatalogSource // nil if the input lacks it

	// viewers are the namespaces with Subscriptions that see the catalog. One
	// catalog that fails stops them all, whether or not they use it.
	viewers []*namespace
	users   []*v1alpha1.Subscription // the Subscriptions that name it
	blames  []namespaceBlame
}

// A namespaceBlame is OLM's error for a catalog in one namespace.
type namespaceBlame struct {
	blame
	ns *namespace
}

func (cat *catalog) ref() Ref { return catalogRef(cat.key) }

func catalogRef(key entity.CatalogKey) Ref {
	return Ref{Kind: kindCatalogSource, Namespace: key.Namespace, Name: key.Name}
}

// indexCatalogs lists the catalogs of the diagnosed namespaces, and those that they see or name.
func (c *cluster) indexCatalogs() {
	c.catalogsIn = map[string][]entity.CatalogKey{}
	for _, source := range c.objects.CatalogSources {
		c.catalogsIn[source.Namespace] = append(c.catalogsIn[source.Namespace], entity.CatalogKey{Namespace: source.Namespace, Name: source.Name})
	}
	for _, status := range c.snapshot.Sources() {
		if c.source(status.Key) == nil {
			c.catalogsIn[status.Key.Namespace] = append(c.catalogsIn[status.Key.Namespace], status.Key)
		}
	}

	byKey := map[entity.CatalogKey]*catalog{}
	catalogFor := func(key entity.CatalogKey) *catalog {
		if byKey[key] == nil {
			byKey[key] = &catalog{key: key, source: c.source(key)}
		}
		return byKey[key]
	}
	for _, ns := range c.namespaces {
		seen := ns.visibleCatalogs()
		for _, sub := range ns.subscriptions {
			if key := olmrules.SubscribedCatalog(sub); ns.visibility.Sees(key.Namespace) {
				seen, catalogFor(key).users = append(seen, key), append(catalogFor(key).users, sub)
			}
		}
		if ns.failure != nil {
			for _, b := range ns.failure.blames {
				seen, catalogFor(b.catalog).blames = append(seen, b.catalog), append(catalogFor(b.catalog).blames, namespaceBlame{b, ns})
			}
		}
		for _, key := range distinct(seen) {
			if cat := catalogFor(key); len(ns.subscriptions) > 0 && !ns.terminating {
				cat.viewers = append(cat.viewers, ns)
			}
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(byKey), entity.CatalogKey.Compare) {
		c.catalogs = append(c.catalogs, byKey[key])
	}
}

// source returns a CatalogSource, or nil if the input lacks it.
func (c *cluster) source(key entity.CatalogKey) *v1alpha1.CatalogSource {
	return named(in(key.Namespace, c.objects.CatalogSources), key.Name)
}

// content returns what was read of a catalog, or nil.
func (c *cluster) content(key entity.CatalogKey) *entity.Catalog {
	status, _ := c.snapshot.Lookup(key)
	return status.Catalog
}

// subscribedPackage returns a Subscription's package in its catalog, or nil.
func (c *cluster) subscribedPackage(sub *v1alpha1.Subscription) *entity.Package {
	if content := c.content(olmrules.SubscribedCatalog(sub)); content != nil {
		return content.Package(sub.Spec.Package)
	}
	return nil
}

// isGone reports whether a CatalogSource is absent although its kind was collected.
func (c *cluster) isGone(key entity.CatalogKey) bool {
	return c.source(key) == nil && c.objects.Collected(kindCatalogSource, key.Namespace)
}

// visibleCatalogs returns the catalogs that the namespace sees, its own first.
func (ns *namespace) visibleCatalogs() (keys []entity.CatalogKey) {
	for _, namespace := range distinct(ns.visibility.Namespaces()) {
		keys = append(keys, ns.catalogsIn[namespace]...)
	}
	return keys
}

// isMissing reports whether the catalog of a Subscription is known not to exist.
func (ns *namespace) isMissing(key entity.CatalogKey, sub *v1alpha1.Subscription) bool {
	return ns.isGone(key) || ns.source(key) == nil && olmSaysMissing(key, sub) != ""
}

// olmSaysMissing returns the message in which OLM tells a Subscription that its catalog does not exist, or "".
func olmSaysMissing(key entity.CatalogKey, sub *v1alpha1.Subscription) string {
	if unhealthy := condition(sub, v1alpha1.SubscriptionCatalogSourcesUnhealthy); unhealthy != nil {
		if unhealthy.Reason == v1alpha1.NoCatalogSourcesFound || strings.Contains(unhealthy.Message, " "+key.String()+" missing") {
			return string(unhealthy.Type) + ": " + unhealthy.Message
		}
	}
	// OLM says the next also of a catalog that exists and is empty, but then it reports on the catalog's health.
	exists := slices.ContainsFunc(sub.Status.CatalogHealth, func(health v1alpha1.SubscriptionCatalogHealth) bool {
		return health.CatalogSourceRef != nil && health.CatalogSourceRef.Namespace == key.Namespace && health.CatalogSourceRef.Name == key.Name
	})
	if f := readFailure([]*v1alpha1.Subscription{sub}); !exists && f != nil && f.notFound != nil && f.notFound.catalog == key {
		return "ResolutionFailed: " + f.message
	}
	return ""
}

// connection returns the state of OLM's connection to a catalog, such as READY, and
// when the state last changed. The state is empty if OLM has not tried to connect.
func connection(source *v1alpha1.CatalogSource) (state string, since time.Time) {
	if source == nil || source.Status.GRPCConnectionState == nil {
		return "", time.Time{}
	}
	return source.Status.GRPCConnectionState.LastObservedState, source.Status.GRPCConnectionState.LastConnectTime.Time
}

func isReady(source *v1alpha1.CatalogSource) bool {
	state, _ := connection(source)
	return state == "READY"
}
