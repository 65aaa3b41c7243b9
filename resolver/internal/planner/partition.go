package planner

import (
	"slices"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/resolver"
	"github.com/opsolve/opsolve/resolver/internal/disjoint"
)

// partition splits the namespace into groups that cannot affect each other's
// resolution, on any version and in any channel. It returns the first state of each.
func (ns *namespace) partition() []*state {
	whole := ns.newGroup(ns.request, ns.installed)
	if len(whole.members)+len(whole.unlinked) == 1 {
		return []*state{whole}
	}
	t := ties{namespace: ns, catalogs: ns.catalogs(), ids: map[topic]int{}, followed: map[string]bool{}}
	for _, m := range whole.members {
		t.follow(m.pkg)
		if m.csv != nil {
			t.join(topic{pkg: m.pkg}, topic{csv: m.csv.name})
		}
	}
	for _, csv := range ns.request.CSVs {
		b := ns.installed[csv.Name].bundle()
		t.joinBundle(topic{csv: csv.Name}, b)
		if b.Package != "" {
			t.join(topic{csv: csv.Name}, topic{pkg: b.Package})
		}
		if ns.installed[csv.Spec.Replaces] != nil {
			t.join(topic{csv: csv.Name}, topic{csv: csv.Spec.Replaces})
		}
	}
	if t.opaque {
		return []*state{whole}
	}

	var requests []*resolver.Request
	byComponent := map[int]*resolver.Request{}
	requestOf := func(about topic) *resolver.Request {
		component := t.components.Find(t.id(about))
		if byComponent[component] == nil {
			request := ns.request
			request.Subscriptions, request.CSVs = nil, nil
			requests, byComponent[component] = append(requests, &request), &request
		}
		return byComponent[component]
	}
	for _, sub := range ns.request.Subscriptions {
		request := requestOf(topic{pkg: sub.Spec.Package})
		request.Subscriptions = append(request.Subscriptions, sub)
	}
	for _, csv := range ns.request.CSVs {
		request := requestOf(topic{csv: csv.Name})
		request.CSVs = append(request.CSVs, csv)
	}
	starts := make([]*state, len(requests))
	for i, request := range requests {
		starts[i] = ns.newGroup(*request, ns.installed)
	}
	return starts
}

// A topic is a package, a CSV or an API: something through which operators can affect each other.
type topic struct {
	pkg, csv string
	api      entity.API
}

// ties joins the topics that any release in any version's catalogs connects.
type ties struct {
	*namespace
	catalogs   []*entity.Catalog
	ids        map[topic]int
	components disjoint.Sets
	followed   map[string]bool
	opaque     bool // some requirement has a CEL rule, which may tie anything
}

func (t *ties) id(about topic) int {
	id, known := t.ids[about]
	if !known {
		id = len(t.ids)
		t.ids[about] = id
	}
	return id
}

func (t *ties) join(a, b topic) { t.components.Join(t.id(a), t.id(b)) }

// follow joins a package to all that its releases provide or require.
func (t *ties) follow(name string) {
	if t.followed[name] {
		return
	}
	t.followed[name] = true
	var previous *entity.Bundle
	for _, catalog := range t.catalogs {
		pkg := catalog.Package(name)
		if pkg == nil {
			continue
		}
		for _, b := range pkg.Bundles {
			if t.installed[b.Name] != nil {
				t.join(topic{pkg: name}, topic{csv: b.Name})
			}
			if previous == nil || !slices.Equal(b.Provides, previous.Provides) || !slices.Equal(b.Requires, previous.Requires) {
				t.joinBundle(topic{pkg: name}, b)
			}
			previous = b
		}
	}
}

func (t *ties) joinBundle(owner topic, b *entity.Bundle) {
	for _, api := range b.Provides {
		t.join(owner, topic{api: api})
	}
	for _, r := range b.Requires {
		if hasRule(r) {
			t.opaque = true
			return
		}
		for _, p := range t.providersOf(r) {
			if !p.installed {
				t.join(owner, topic{pkg: p.pkg})
				t.follow(p.pkg)
			} else {
				t.join(owner, topic{csv: p.csv})
			}
		}
	}
}

func hasRule(r *entity.Requirement) bool {
	return r.Kind == entity.RequireCEL || slices.ContainsFunc(r.Parts, hasRule)
}

// A provider is an installed CSV, or a package with a release, that meets a requirement.
type provider struct {
	pkg, csv  string
	installed bool
}

// providersOf returns the providers of r on all versions. r must have no CEL rule.
func (ns *namespace) providersOf(r *entity.Requirement) []provider {
	text := r.String()
	providers, known := ns.providers[text]
	if known {
		return providers
	}
	for _, csv := range ns.request.CSVs {
		if b := ns.installed[csv.Name].bundle(); r.Passes(b, nil) {
			providers = append(providers, provider{pkg: b.Package, csv: csv.Name, installed: true})
		}
	}
	for _, catalog := range ns.catalogs() {
		for _, e := range catalog.Shortlist(r) {
			if p := (provider{pkg: e.Bundle.Package}); !slices.Contains(providers, p) && r.Passes(e.Bundle, nil) {
				providers = append(providers, p)
			}
		}
	}
	ns.providers[text] = providers
	return providers
}
