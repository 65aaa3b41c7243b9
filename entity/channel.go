package entity

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/blang/semver/v4"
)

// A Channel is an upgrade graph over some of a package's bundles.
type Channel struct {
	Name        string
	Package     *Package
	Deprecation string

	// Head is the entry that no other replaces or skips. It is nil if the
	// channel is broken; then nothing is offered and Defects[0] says why.
	Head *Entry
	// Entries holds the walk from Head along Replaces, then the rest by name.
	Entries []*Entry
	// Defects covers the channel and its entries, but not their bundles.
	Defects []Defect

	offered []*Entry
	byName  map[string]*Entry

	upgradesOnce sync.Once
	upgrades     upgradeIndex
}

// An Entry is a bundle's place in one channel.
type Entry struct {
	Name    string
	Bundle  *Bundle // nil if the catalog lacks it
	Channel *Channel

	Replaces  string
	Skips     []string
	SkipRange Range // zero if there is none, or if it does not parse

	// Offered reports that the entry has a bundle, is on the walk from the
	// head, and is skipped by no entry. Only startingCSV reaches the others.
	Offered bool

	rank int // place in the order within the catalog
}

// Compare orders the entries of one catalog by preference: default channels
// first, then by package name, channel name and place in the channel.
func (e *Entry) Compare(other *Entry) int { return cmp.Compare(e.rank, other.rank) }

// Upgrades reports whether e replaces or skips the named bundle, or has a
// skipRange that holds its version.
func (e *Entry) Upgrades(name string, version semver.Version) bool {
	return e.Replaces != "" && e.Replaces == name || slices.Contains(e.Skips, name) || e.SkipRange.Contains(version)
}

// Entry returns the entry of that name, or nil.
func (c *Channel) Entry(name string) *Entry { return c.byName[name] }

// Offered returns the entries that are offered, the head first.
func (c *Channel) Offered() []*Entry { return c.offered }

// IsDefault reports whether c is its package's default channel.
func (c *Channel) IsDefault() bool { return c.Name == c.Package.DefaultChannel }

// newChannel builds a channel from every declaration of it.
func newChannel(pkg *Package, specs []*ChannelSpec) *Channel {
	c := &Channel{Name: specs[0].Name, Package: pkg, byName: map[string]*Entry{}}
	var declared []EntrySpec
	for _, spec := range specs {
		c.Deprecation = max(c.Deprecation, spec.Deprecation)
		declared = append(declared, spec.Entries...)
	}
	slices.SortFunc(declared, compareEntrySpecs)
	declared = slices.CompactFunc(declared, func(a, b EntrySpec) bool { return compareEntrySpecs(a, b) == 0 })

	var breaking []Defect
	for _, spec := range declared {
		if c.byName[spec.Name] != nil {
			breaking = append(breaking, Defect{Duplicate, spec.Name, fmt.Sprintf("it lists %s twice, with different edges", spec.Name)})
			continue
		}
		c.addEntry(spec)
	}
	if len(breaking) == 0 {
		breaking = c.order()
	}
	c.Defects = append(slices.Compact(breaking), c.Defects...)
	return c
}

func compareEntrySpecs(a, b EntrySpec) int {
	if a.Name != b.Name {
		return cmp.Compare(a.Name, b.Name)
	}
	return cmp.Or(cmp.Compare(a.Replaces, b.Replaces), slices.Compare(a.Skips, b.Skips), cmp.Compare(a.SkipRange, b.SkipRange))
}

func (c *Channel) addEntry(spec EntrySpec) {
	e := &Entry{Name: spec.Name, Bundle: c.Package.Bundle(spec.Name), Channel: c, Replaces: spec.Replaces, Skips: spec.Skips}
	if e.Bundle == nil {
		c.Defects = append(c.Defects, Defect{MissingBundle, e.Name, fmt.Sprintf("entry %s has no bundle", e.Name)})
	}
	if spec.SkipRange != "" {
		var err error
		if e.SkipRange, err = ParseRange(spec.SkipRange); err != nil {
			c.Defects = append(c.Defects, Defect{BadRange, e.Name, fmt.Sprintf("the skipRange of %s is ignored: %v", e.Name, err)})
		}
	}
	c.Entries = append(c.Entries, e)
	c.byName[e.Name] = e
}

// order finds the head and what is offered, or returns why there is no order.
func (c *Channel) order() []Defect {
	if len(c.Entries) == 0 {
		return []Defect{{Kind: EmptyChannel, Message: "it has no entries"}}
	}
	superseded := make(map[string]bool, len(c.Entries))
	skipped := map[string]bool{}
	for _, e := range c.Entries {
		superseded[e.Replaces] = superseded[e.Replaces] || e.Replaces != e.Name
		for _, name := range e.Skips {
			skipped[name] = true
			superseded[name] = superseded[name] || name != e.Name
		}
	}
	var heads []string
	for _, e := range c.Entries {
		if !superseded[e.Name] {
			heads = append(heads, e.Name)
		}
	}

	var defects []Defect
	if len(heads) > 1 {
		defects = append(defects, Defect{Kind: MultipleHeads, Message: fmt.Sprintf("it has %d heads: %s", len(heads), strings.Join(heads, ", "))})
	}
	if loop := c.loop(); loop != nil {
		defects = append(defects, Defect{Kind: Cycle, Message: "its edges form a cycle: " + strings.Join(loop, " replaces ")})
	} else if len(heads) == 0 {
		defects = append(defects, Defect{Kind: Cycle, Message: "it has no head: its skips form a cycle, so every entry is replaced or skipped"})
	}
	if defects == nil {
		c.walkFrom(c.byName[heads[0]], skipped)
	}
	return defects
}

func (c *Channel) walkFrom(head *Entry, skipped map[string]bool) {
	c.Head = head
	ordered := make([]*Entry, 0, len(c.Entries))
	walked := make(map[*Entry]bool, len(c.Entries))
	for e := head; e != nil; e = c.predecessor(e) {
		ordered = append(ordered, e)
		walked[e] = true
		if e.Offered = e.Bundle != nil && !skipped[e.Name]; e.Offered {
			c.offered = append(c.offered, e)
		}
	}
	for _, e := range c.Entries {
		if !walked[e] {
			ordered = append(ordered, e)
		}
	}
	c.Entries = ordered
}

// predecessor returns the entry that e replaces, or nil.
func (c *Channel) predecessor(e *Entry) *Entry {
	if e.Replaces == "" {
		return nil
	}
	return c.byName[e.Replaces]
}

// loop returns the names along a cycle of replaces, its first repeated last.
func (c *Channel) loop() []string {
	reachedFrom := make(map[*Entry]*Entry, len(c.Entries))
	for _, start := range c.Entries {
		e := start
		for ; e != nil && reachedFrom[e] == nil; e = c.predecessor(e) {
			reachedFrom[e] = start
		}
		if e == nil || reachedFrom[e] != start {
			continue
		}
		names := []string{e.Name}
		for next := c.predecessor(e); next != e; next = c.predecessor(next) {
			names = append(names, next.Name)
		}
		return append(names, e.Name)
	}
	return nil
}
