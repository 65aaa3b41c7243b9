package entity

import (
	"cmp"
	"iter"
	"maps"
	"reflect"
	"slices"
	"sync"
)

// A Catalog is a set of packages, ordered and indexed for resolution.
// The zero Catalog is empty.
type Catalog struct {
	packages []*Package
	entries  []*Entry // those with a bundle, the most preferred first
	byAPI    map[API][]*Entry
	byLabel  map[string][]*Entry

	digestOnce sync.Once
	digest     digest
	derived    sync.Map // see Derived
}

// NewCatalog parses, orders and indexes spec. The result does not depend on
// the order of spec's lists. The catalog keeps the slices inside spec, so the
// caller must not change them afterwards.
func NewCatalog(spec CatalogSpec) *Catalog {
	c := &Catalog{byAPI: map[API][]*Entry{}, byLabel: map[string][]*Entry{}}
	declared := groupByPackage(spec)
	parser := newParser()
	var channels []*Channel
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		p := newPackage(name, declared[name], parser)
		c.packages = append(c.packages, p)
		channels = append(channels, p.Channels...)
	}
	slices.SortStableFunc(channels, defaultFirst)

	rank := 0
	for _, channel := range channels {
		for i, e := range channel.Entries {
			e.Index, e.rank = i, rank
			rank++
			if e.Bundle != nil {
				c.index(e)
			}
		}
	}
	return c
}

// groupByPackage sorts the contents of spec into their packages.
func groupByPackage(spec CatalogSpec) map[string]*declarations {
	all := map[string]*declarations{}
	of := func(name string) *declarations {
		if all[name] == nil {
			all[name] = &declarations{channels: map[string][]*ChannelSpec{}, bundles: map[string][]*BundleSpec{}}
		}
		return all[name]
	}
	for i, p := range spec.Packages {
		d := of(p.Name)
		d.packages = append(d.packages, &spec.Packages[i])
	}
	for i, c := range spec.Channels {
		d := of(c.Package)
		d.channels[c.Name] = append(d.channels[c.Name], &spec.Channels[i])
	}
	for i, b := range spec.Bundles {
		d := of(b.Package)
		d.bundles[b.Name] = append(d.bundles[b.Name], &spec.Bundles[i])
	}
	return all
}

// index adds e to the catalog's entries, and to its indexes by API and by label.
func (c *Catalog) index(e *Entry) {
	c.entries = append(c.entries, e)
	for _, api := range e.Bundle.Provides {
		c.byAPI[api] = append(c.byAPI[api], e)
	}
	for _, label := range e.Bundle.Labels {
		c.byLabel[label] = append(c.byLabel[label], e)
	}
}

// Packages returns the packages, sorted by name.
func (c *Catalog) Packages() []*Package { return c.packages }

// Package returns the package of that name, or nil.
func (c *Catalog) Package(name string) *Package {
	i, ok := slices.BinarySearchFunc(c.packages, name, func(p *Package, name string) int { return cmp.Compare(p.Name, name) })
	if !ok {
		return nil
	}
	return c.packages[i]
}

// APIs yields every API that some entry provides, in no fixed order.
func (c *Catalog) APIs() iter.Seq[API] { return maps.Keys(c.byAPI) }

// Shortlist returns the entries that might satisfy r, offered or not, in the
// order of [Entry.Compare]. Each has a bundle. For an API, a package or a label
// the list is exact. For a CEL rule or a "not" it is the whole catalog, and the
// caller tests each entry with [Requirement.Passes].
func (c *Catalog) Shortlist(r *Requirement) []*Entry {
	var entries []*Entry
	switch r.Kind {
	case RequireAPI:
		return c.byAPI[r.API]
	case RequireLabel:
		return c.byLabel[r.Label]
	case RequireCEL, RequireNone:
		return c.entries
	case RequirePackage:
		if p := c.Package(r.Package); p != nil {
			entries = p.inRange(r.Range)
		}
	case RequireAny: // the union of the parts' lists
		for _, part := range r.Parts {
			some := c.Shortlist(part)
			if len(some) == len(c.entries) {
				return some
			}
			entries = append(entries, some...)
		}
	case RequireAll: // the shortest of the parts' lists
		entries = c.entries
		for _, part := range r.Parts {
			if some := c.Shortlist(part); len(some) < len(entries) {
				entries = some
			}
		}
		return entries
	}
	slices.SortFunc(entries, (*Entry).Compare)
	return slices.Compact(entries)
}

// Derived returns the one T that belongs to c, which starts as the zero T.
// Another Go package can use it to cache what it computes from a catalog, such
// as an index, for as long as the catalog lives. T must be safe for concurrent use.
func Derived[T any](c *Catalog) *T {
	key := reflect.TypeFor[T]()
	value, ok := c.derived.Load(key)
	if !ok {
		value, _ = c.derived.LoadOrStore(key, new(T))
	}
	return value.(*T)
}
