package manifest

import (
	"slices"
	"sort"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/opsolve/opsolve/resolver"
)

// Requests returns the [Objects.Request] of each namespace that has a
// Subscription, by name.
func (o *Objects) Requests() []resolver.Request {
	var requests []resolver.Request
	for i, sub := range o.Subscriptions {
		if i == 0 || sub.Namespace != o.Subscriptions[i-1].Namespace {
			requests = append(requests, o.Request(sub.Namespace))
		}
	}
	return requests
}

// Request returns the request to resolve one namespace: its own objects, and
// the CatalogSources of all. It shares its lists with o.
func (o *Objects) Request(namespace string) resolver.Request {
	return resolver.Request{
		Namespace:      namespace,
		Subscriptions:  in(namespace, o.Subscriptions),
		CSVs:           in(namespace, o.CSVs),
		OperatorGroups: in(namespace, o.OperatorGroups),
		CatalogSources: slices.Clip(o.CatalogSources),
	}
}

func in[T metav1.Object](namespace string, sorted []T) []T {
	from := sort.Search(len(sorted), func(i int) bool { return sorted[i].GetNamespace() >= namespace })
	to := sort.Search(len(sorted), func(i int) bool { return sorted[i].GetNamespace() > namespace })
	return sorted[from:to:to]
}
