package resolver

import (
	"slices"

	"github.com/opsolve/opsolve/constraints"
	"github.com/opsolve/opsolve/entity"
)

// An island is some of a namespace's objects, which cannot affect the others
// whatever is edited. So a fix that works on its island works on the whole, and
// many conflicts cost the sum of their islands, not a whole solve for each fix.
type island struct {
	namespace
	conflicts [][]constraints.Fact
}

// islands returns the islands that hold conflicts, in the order of their first.
func (ns namespace) islands(conflicts [][]constraints.Fact) []*island {
	whole := []*island{{ns, conflicts}}
	if len(conflicts) < 2 {
		return whole
	}
	t := ns.ties()
	if t.opaque {
		return whole
	}

	var islands []*island
	byLeader := map[topic]*island{}
	for _, facts := range conflicts {
		party := topic{csv: facts[0].CSV}
		if facts[0].Subscription != "" {
			party = topic{pkg: facts[0].Package}
		}
		leader := t.leader(party)
		if byLeader[leader] == nil {
			byLeader[leader] = &island{namespace: namespace{setting: ns.setting}}
			islands = append(islands, byLeader[leader])
		}
		byLeader[leader].conflicts = append(byLeader[leader].conflicts, facts)
	}
	for _, s := range ns.subscriptions {
		if home := byLeader[t.leader(topic{pkg: s.Package})]; home != nil {
			home.subscriptions = append(home.subscriptions, s)
		}
	}
	for _, c := range ns.csvs {
		if home := byLeader[t.leader(topic{csv: c.Name})]; home != nil {
			home.csvs = append(home.csvs, c)
		}
	}
	return islands
}

// A topic is a package, a CSV or an API: something through which objects can affect each other.
type topic struct {
	pkg, csv string
	api      entity.API
}

// ties joins topics that any release in any visible catalog connects, since an
// edit may move a Subscription to any of them.
type ties struct {
	ns       namespace
	parent   map[topic]topic // a union-find forest
	followed map[topic]bool
	// opaque means that a requirement is for neither a package nor an API, and so may tie anything.
	opaque bool
}

func (ns namespace) ties() *ties {
	t := &ties{ns: ns, parent: map[topic]topic{}, followed: map[topic]bool{}}
	for _, s := range ns.subscriptions {
		pkg := topic{pkg: s.Package}
		t.follow(pkg)
		t.joinCSV(pkg, s.currentCSV)
		t.joinCSV(pkg, s.installedCSV)
	}
	l := ns.link()
	for i, c := range ns.csvs {
		csv := topic{csv: c.Name}
		t.joinCSV(csv, c.Spec.Replaces)
		b := l.csvs[i].Bundle
		if b == nil { // ignored for now, but a deletion could bring it back
			b = c.bundle("")
		}
		if b.Package != "" {
			t.join(csv, topic{pkg: b.Package})
		}
		t.joinBundle(csv, b, nil)
	}
	return t
}

// follow joins a package to all that its releases touch, or an API to its providers.
func (t *ties) follow(from topic) {
	if t.followed[from] {
		return
	}
	t.followed[from] = true
	for _, catalog := range t.ns.catalogs {
		if catalog.Content == nil {
			continue
		}
		if pkg := catalog.Content.Package(from.pkg); pkg != nil {
			var previous *entity.Bundle
			for _, b := range pkg.Bundles {
				t.joinCSV(from, b.Name)
				t.joinBundle(from, b, previous)
				previous = b
			}
		}
		var last *entity.Package
		for _, e := range catalog.Content.Shortlist(&entity.Requirement{Kind: entity.RequireAPI, API: from.api}) {
			if e.Channel.Package != last {
				last = e.Channel.Package
				t.joinAndFollow(from, topic{pkg: last.Name})
			}
		}
	}
}

// joinBundle joins what b provides and requires, unless that repeats the release before it.
func (t *ties) joinBundle(owner topic, b, previous *entity.Bundle) {
	if previous != nil && slices.Equal(b.Provides, previous.Provides) && slices.Equal(b.Requires, previous.Requires) {
		return
	}
	for _, api := range b.Provides {
		t.join(owner, topic{api: api})
	}
	for _, r := range b.Requires {
		if r.Kind != entity.RequireAPI && r.Kind != entity.RequirePackage {
			t.opaque = true
			return
		}
		t.joinAndFollow(owner, topic{pkg: r.Package, api: r.API})
	}
}

func (t *ties) joinAndFollow(a, b topic) {
	t.join(a, b)
	t.follow(b)
}

func (t *ties) joinCSV(a topic, name string) {
	if t.ns.csvIndex(name) >= 0 {
		t.join(a, topic{csv: name})
	}
}

func (t *ties) join(a, b topic) {
	if a, b = t.leader(a), t.leader(b); a != b {
		t.parent[b] = a
	}
}

func (t *ties) leader(a topic) topic {
	parent, ok := t.parent[a]
	if !ok {
		return a
	}
	leader := t.leader(parent)
	t.parent[a] = leader
	return leader
}
