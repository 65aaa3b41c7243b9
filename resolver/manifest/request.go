package manifest

import (
	"slices"
	"sort"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/opsolve/opsolve/resolver"
)

// Requests returns the [Objects.Request] of each namespace that has a
// Subscription, by name.
func (o *Objects) Requests() []resolver.Request {
	o = o.Sorted()
	var requests []resolver.Request
	for i, sub := range o.Subscriptions {
		if i == 0 || sub.Namespace != o.Subscriptions[i-1].Namespace {
			requests = append(requests, o.Request(sub.Namespace))
		}
	}
	return requests
}

// OperatorRequests returns the requests for [Objects.Plan], a cluster upgrade or a
// mirror: one for each namespace that has a Subscription or a CSV, sorted by name.
//
// If only is not "", the result is limited to that namespace. An OperatorGroup
// is then enough to get a request, since it may list the APIs of a deleted CSV.
func (o *Objects) OperatorRequests(only string) []resolver.Request {
	o = o.Sorted()
	if only != "" {
		if request := o.Request(only); len(request.Subscriptions)+len(request.CSVs)+len(request.OperatorGroups) > 0 {
			return []resolver.Request{request}
		}
		return nil
	}
	namespaces := sets.New[string]()
	for _, sub := range o.Subscriptions {
		namespaces.Insert(sub.Namespace)
	}
	for _, csv := range o.CSVs {
		namespaces.Insert(csv.Namespace)
	}
	var requests []resolver.Request
	for _, namespace := range sets.List(namespaces) {
		requests = append(requests, o.Request(namespace))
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
