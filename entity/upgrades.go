package entity

import (
	"slices"

	"github.com/blang/semver/v4"
)

// Upgrades returns the offered entries that replace or skip the named bundle,
// or whose skipRange contains its version, the most preferred first.
func (c *Channel) Upgrades(name string, version semver.Version) []*Entry {
	c.upgradesOnce.Do(func() { c.upgrades = newUpgradeIndex(c.offered) })
	entries := slices.Clone(c.upgrades.byName[name])
	entries = c.upgrades.spans.containing(version, entries)
	slices.SortFunc(entries, (*Entry).Compare)
	return slices.Compact(entries)
}

// An upgradeIndex finds the upgrades of a release without reading the whole
// channel, so that following a channel to its head takes close to linear time.
type upgradeIndex struct {
	byName map[string][]*Entry // by the name that the entries replace or skip
	spans  spanTree
}

func newUpgradeIndex(offered []*Entry) upgradeIndex {
	index := upgradeIndex{byName: make(map[string][]*Entry, len(offered))}
	for _, e := range offered {
		if e.Replaces != "" {
			index.byName[e.Replaces] = append(index.byName[e.Replaces], e)
		}
		for _, name := range e.Skips {
			index.byName[name] = append(index.byName[name], e)
		}
		if lowest, above, ok := e.SkipRange.bounds(); ok {
			index.spans = append(index.spans, span{entry: e, lowest: lowest, above: above})
		}
	}
	slices.SortFunc(index.spans, func(a, b span) int { return a.lowest.Compare(b.lowest) })
	if len(index.spans) > 0 {
		index.spans.widen()
	}
	return index
}

// A spanTree is an interval tree in a slice that is sorted by lowest: its root
// is the middle span, and the halves beside it are its subtrees.
type spanTree []span

// A span is the interval from the lowest to the highest version of an entry's skipRange.
type span struct {
	entry  *Entry
	lowest semver.Version
	above  *semver.Version // after widen, for the whole subtree; nil is unbounded
}

// widen raises each root's upper bound to cover its subtree, and returns the
// upper bound of all of t.
func (t spanTree) widen() *semver.Version {
	middle := len(t) / 2
	root := &t[middle]
	for _, half := range []spanTree{t[:middle], t[middle+1:]} {
		if len(half) == 0 {
			continue
		}
		if above := half.widen(); above == nil || root.above != nil && above.GT(*root.above) {
			root.above = above
		}
	}
	return root.above
}

// containing appends to found the entries whose skipRange contains v.
func (t spanTree) containing(v semver.Version, found []*Entry) []*Entry {
	if len(t) == 0 {
		return found
	}
	middle := len(t) / 2
	root := &t[middle]
	if root.above != nil && v.GTE(*root.above) {
		return found
	}
	found = t[:middle].containing(v, found)
	if v.LT(root.lowest) {
		return found
	}
	if root.entry.SkipRange.Contains(v) {
		found = append(found, root.entry)
	}
	return t[middle+1:].containing(v, found)
}
