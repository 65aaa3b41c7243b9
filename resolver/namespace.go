package resolver

import (
	"cmp"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/constraints"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/csvbundle"
)

// A namespace is the resolver's own copy of a request. It is a value: a method
// that changes it returns another, so that a fix can be tried and thrown away.
type namespace struct {
	*setting
	subscriptions []subscription // by name
	csvs          []csv          // by name
}

// A setting is the part of a namespace that no fix changes.
type setting struct {
	name   string
	global []string

	policy      constraints.Policy
	adopt       bool
	isolate     bool
	modeUnknown bool // the policy on install modes is on, but the mode is not known

	hasGroup       bool
	excludesGlobal bool
	failForward    bool

	catalogs   []constraints.Catalog // visible, the most preferred first
	unreadable []error               // a *cache.SourceError for each that has no content
	stale      []cache.Status
}

// A standing says what part a Subscription or a CSV takes in a resolution.
type standing uint8

const (
	active standing = iota
	// aside demands nothing, while the fix of another conflict is proved.
	aside
	// The rest are isolated: a Subscription asks for nothing, and a CSV just stays.
	conflicting
	waiting
	blocked
)

type subscription struct {
	constraints.Subscription // with no CSV: model works that out
	object                   *v1alpha1.Subscription
	currentCSV, installedCSV string

	standing standing
	cause    string     // why it is waiting or blocked
	edited   []EditKind // by fixes so far
}

type csv struct {
	*installed
	standing standing
}

// installed is a CSV with its bundle, which is parsed once for all attempts.
type installed struct {
	*v1alpha1.ClusterServiceVersion
	copied bool

	parsed   *entity.Bundle
	parsedAs string
}

// bundle returns the CSV as a bundle. If it does not say its package, that is pkg.
func (c *installed) bundle(pkg string) *entity.Bundle {
	_, annotated := c.Annotations[csvbundle.PropertiesAnnotation]
	if c.parsed == nil || c.parsedAs != pkg && (!annotated || len(c.parsed.Defects) > 0) {
		c.parsed, c.parsedAs = csvbundle.Installed(c.ClusterServiceVersion, pkg), pkg
	}
	return c.parsed
}

func (ns namespace) clone() namespace {
	ns.subscriptions, ns.csvs = slices.Clone(ns.subscriptions), slices.Clone(ns.csvs)
	return ns
}

// subscription returns the named Subscription, or nil.
func (ns namespace) subscription(name string) *subscription {
	i, ok := slices.BinarySearchFunc(ns.subscriptions, name, func(s subscription, name string) int { return cmp.Compare(s.Name, name) })
	if !ok {
		return nil
	}
	return &ns.subscriptions[i]
}

// csvIndex returns the place of the named CSV, or -1. It does not find copies.
func (ns namespace) csvIndex(name string) int {
	i, ok := slices.BinarySearchFunc(ns.csvs, name, func(c csv, name string) int { return cmp.Compare(c.Name, name) })
	if !ok || ns.csvs[i].copied {
		return -1
	}
	return i
}

// catalog returns the content of a visible catalog, or nil.
func (s *setting) catalog(key entity.CatalogKey) *entity.Catalog {
	for _, c := range s.catalogs {
		if c.Key == key {
			return c.Content
		}
	}
	return nil
}

// packageIn returns a package of a visible catalog, or nil.
func (s *setting) packageIn(key entity.CatalogKey, name string) *entity.Package {
	if c := s.catalog(key); c != nil {
		return c.Package(name)
	}
	return nil
}
