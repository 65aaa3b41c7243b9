package remedy

import (
	"slices"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/resolver/internal/disjoint"
	"github.com/opsolve/opsolve/resolver/internal/state"
)

// A name is that of a package, a CSV or an API. One field is set.
type name struct {
	pkg, csv string
	api      entity.API
}

// relations records which names compete and which require each other. It covers
// every release in every visible catalog that the namespace can reach, since an
// edit may move a Subscription to any of them.
type relations struct {
	ns state.Namespace

	names    []name // by node
	nodes    map[name]int
	followed map[name]bool

	competing    disjoint.Sets
	requirements []requirementEdge
	unbounded    bool // some requirement names no package and no API
}

type requirementEdge struct{ from, to int }

func findRelations(ns state.Namespace) *relations {
	r := &relations{ns: ns, nodes: make(map[name]int, 2*ns.Size()), followed: map[name]bool{}}
	for i := range ns.Subscriptions {
		s := &ns.Subscriptions[i]
		pkg := r.follow(name{pkg: s.Package})
		r.joinInstalled(pkg, s.Object.Status.CurrentCSV)
		r.joinInstalled(pkg, s.Object.Status.InstalledCSV)
	}
	links := ns.Links()
	for i, c := range ns.CSVs {
		csv := r.node(name{csv: c.Name})
		r.joinInstalled(csv, c.Spec.Replaces)
		bundle := links.CSVs[i].Bundle
		if bundle == nil { // fail-forward ignores the CSV now, but a deletion could bring it back
			bundle = c.Bundle("")
		}
		if bundle.Package != "" {
			r.competing.Join(csv, r.node(name{pkg: bundle.Package}))
		}
		r.addBundle(csv, bundle)
	}
	return r
}

func (r *relations) node(n name) int {
	node, known := r.nodes[n]
	if !known {
		node = len(r.names)
		r.nodes[n], r.names = node, append(r.names, n)
	}
	return node
}

// follow returns the node of a package or an API. On the first call it also adds
// the package's releases, or the API's providers.
func (r *relations) follow(n name) int {
	node := r.node(n)
	if r.followed[n] {
		return node
	}
	r.followed[n] = true
	for _, catalog := range r.ns.Catalogs {
		if catalog.Content == nil {
			continue
		}
		if n.api != (entity.API{}) {
			r.addProviders(node, catalog.Content, n.api)
		} else if pkg := catalog.Content.Package(n.pkg); pkg != nil {
			r.addReleases(node, pkg)
		}
	}
	return node
}

func (r *relations) addProviders(node int, catalog *entity.Catalog, api entity.API) {
	var last *entity.Package
	for _, e := range catalog.Shortlist(&entity.Requirement{Kind: entity.RequireAPI, API: api}) {
		if e.Channel.Package != last {
			last = e.Channel.Package
			r.competing.Join(node, r.follow(name{pkg: last.Name}))
		}
	}
}

func (r *relations) addReleases(node int, pkg *entity.Package) {
	var previous *entity.Bundle
	for _, b := range pkg.Bundles {
		r.joinInstalled(node, b.Name)
		if previous == nil || !slices.Equal(b.Provides, previous.Provides) || !slices.Equal(b.Requires, previous.Requires) {
			r.addBundle(node, b)
		}
		previous = b
	}
	for _, channel := range pkg.Channels { // a CSV may be named like an entry that has no bundle
		for _, e := range channel.Entries {
			if e.Bundle == nil {
				r.joinInstalled(node, e.Name)
			}
		}
	}
}

// addBundle adds what a bundle of the package or CSV at node provides and requires.
func (r *relations) addBundle(node int, b *entity.Bundle) {
	for _, api := range b.Provides {
		r.competing.Join(node, r.node(name{api: api}))
	}
	for _, requirement := range b.Requires {
		if !r.addRequirement(node, requirement) {
			r.unbounded = true
		}
	}
}

// addRequirement adds edges to the packages and APIs that a requirement names,
// and reports whether every bundle that meets it belongs to one of those.
func (r *relations) addRequirement(from int, requirement *entity.Requirement) (bounded bool) {
	switch requirement.Kind {
	case entity.RequireAPI, entity.RequirePackage:
		to := r.follow(name{pkg: requirement.Package, api: requirement.API})
		r.requirements = append(r.requirements, requirementEdge{from, to})
		return true
	case entity.RequireAll:
		return slices.ContainsFunc(requirement.Parts, func(part *entity.Requirement) bool { return r.addRequirement(from, part) })
	case entity.RequireAny:
		unbounded := slices.ContainsFunc(requirement.Parts, func(part *entity.Requirement) bool { return !r.addRequirement(from, part) })
		return !unbounded && len(requirement.Parts) > 0
	case entity.RequireLabel, entity.RequireNone, entity.RequireCEL:
	}
	return false
}

// joinInstalled makes the named CSV, if it is installed, compete with node.
func (r *relations) joinInstalled(node int, csv string) {
	if r.ns.CSVIndex(csv) >= 0 {
		r.competing.Join(node, r.node(name{csv: csv}))
	}
}
