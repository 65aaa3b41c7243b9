package remedy

import (
	"slices"

	"github.com/opsolve/opsolve/constraints"
	"github.com/opsolve/opsolve/resolver/internal/disjoint"
	"github.com/opsolve/opsolve/resolver/internal/state"
)

// A graph says which objects of a namespace can affect which, whatever is edited.
// Its nodes are clusters, and its edges are requirements.
type graph struct {
	ns       state.Namespace
	clusters []*cluster
	byName   map[name]*cluster
}

// A cluster is the packages, APIs and CSVs that compete with each other. For
// example, a package is in one cluster with its installed CSV, with the APIs that
// it provides, and with the other packages that provide those APIs.
type cluster struct {
	index                int   // in graph.clusters
	subscriptions, csvs  []int // indexes in the graph's namespace
	requires, requiredBy []*cluster
}

// newGraph returns nil if some requirement, such as a CEL rule, could be met by any bundle.
func newGraph(ns state.Namespace) *graph {
	r := findRelations(ns)
	if r.unbounded {
		return nil
	}
	g := &graph{ns: ns, byName: make(map[name]*cluster, len(r.names))}
	byNode := make([]*cluster, len(r.names))
	for node, n := range r.names {
		if first := r.competing.Find(node); first == node {
			byNode[node] = &cluster{index: len(g.clusters)}
			g.clusters = append(g.clusters, byNode[node])
		} else {
			byNode[node] = byNode[first]
		}
		g.byName[n] = byNode[node]
	}
	seen := map[[2]*cluster]bool{}
	for _, edge := range r.requirements {
		if from, to := byNode[edge.from], byNode[edge.to]; from != to && !seen[[2]*cluster{from, to}] {
			seen[[2]*cluster{from, to}] = true
			from.requires, to.requiredBy = append(from.requires, to), append(to.requiredBy, from)
		}
	}
	for i := range ns.Subscriptions {
		c := g.byName[name{pkg: ns.Subscriptions[i].Package}]
		c.subscriptions = append(c.subscriptions, i)
	}
	for i, csv := range ns.CSVs {
		c := g.byName[name{csv: csv.Name}]
		c.csvs = append(c.csvs, i)
	}
	return g
}

// partitions returns the connected components of the graph.
func (g *graph) partitions() []*partition {
	var connected disjoint.Sets
	for _, c := range g.clusters {
		for _, required := range c.requires {
			connected.Join(c.index, required.index)
		}
	}
	members := make([][]*cluster, len(g.clusters))
	for _, c := range g.clusters {
		first := connected.Find(c.index)
		members[first] = append(members[first], c)
	}
	var partitions []*partition
	for _, clusters := range members {
		if ns := g.objectsOf(clusters); ns.Size() > 0 {
			partitions = append(partitions, &partition{Namespace: ns, clusters: clusters})
		}
	}
	return partitions
}

// objectsOf returns the part of the namespace that is in clusters.
func (g *graph) objectsOf(clusters []*cluster) state.Namespace {
	var subscriptions, csvs []int
	for _, c := range clusters {
		subscriptions, csvs = append(subscriptions, c.subscriptions...), append(csvs, c.csvs...)
	}
	return state.Namespace{Environment: g.ns.Environment, Subscriptions: pick(g.ns.Subscriptions, subscriptions), CSVs: pick(g.ns.CSVs, csvs)}
}

// pick returns the items at indexes, in their original order.
func pick[T any](items []T, indexes []int) []T {
	slices.Sort(indexes)
	picked := make([]T, len(indexes))
	for i, index := range indexes {
		picked[i] = items[index]
	}
	return picked
}

// clustersOf returns the cluster of each named object.
func (g *graph) clustersOf(objects state.Names) []*cluster {
	var clusters []*cluster
	for _, subscription := range objects.Subscriptions {
		clusters = append(clusters, g.byName[name{pkg: g.ns.Subscriptions[g.ns.SubscriptionIndex(subscription)].Package}])
	}
	for _, csv := range objects.CSVs {
		clusters = append(clusters, g.byName[name{csv: csv}])
	}
	return clusters
}

// clusterOf returns the cluster of an installed CSV or a catalog's bundle.
func (g *graph) clusterOf(it *constraints.Item) *cluster {
	if it.CSV != nil {
		return g.byName[name{csv: it.Bundle.Name}]
	}
	return g.byName[name{pkg: it.Bundle.Package}]
}

// withDependencies returns clusters and all that they require, directly or not.
func withDependencies(clusters []*cluster) []*cluster {
	return reachable(clusters, func(c *cluster) []*cluster { return c.requires })
}

// withDependents returns clusters and all that require them, directly or not.
func withDependents(clusters []*cluster) []*cluster {
	return reachable(clusters, func(c *cluster) []*cluster { return c.requiredBy })
}

func reachable(start []*cluster, next func(*cluster) []*cluster) []*cluster {
	var found []*cluster
	seen := map[*cluster]bool{}
	for pending := slices.Clone(start); len(pending) > 0; pending = pending[1:] {
		if c := pending[0]; !seen[c] {
			seen[c], found, pending = true, append(found, c), append(pending, next(c)...)
		}
	}
	return found
}
