package resolver

import (
	"cmp"
	"slices"

	"github.com/opsolve/opsolve/constraints"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/spelling"
)

// repairs returns the ideas that might end a conflict and delete nothing:
// every link first, then changes to what the Subscriptions ask for.
func (ns namespace) repairs(facts []constraints.Fact) []idea {
	p, l := partiesTo(facts), ns.link()
	var linking, changing []idea
	for i, s := range ns.subscriptions {
		if s.standing != active {
			continue
		}
		sub := s.Subscription
		sub.CSV = l.linked[i]
		involved := slices.Contains(p.subscriptions, s.Name)
		if !involved && len(p.csvs) == 0 {
			continue
		}

		var ways idea
		for _, orphan := range ns.orphansOf(sub, l) {
			if involved || slices.Contains(p.csvs, orphan.Bundle.Name) {
				ways = append(ways, []Edit{{Kind: LinkCSV, Name: s.Name, Value: orphan.Bundle.Name}})
			}
		}
		linking = append(linking, s.fresh(ways))
		if involved {
			changing = append(changing, s.fresh(ns.otherStart(sub, l)), s.fresh(ns.otherChannels(sub, l)), s.fresh(ns.otherSources(sub, l)))
		}
	}
	return append(linking, changing...)
}

// fresh drops the ways that would undo the fix of an earlier conflict.
func (s subscription) fresh(ways idea) idea {
	return slices.DeleteFunc(ways, func(edits []Edit) bool {
		return slices.ContainsFunc(edits, func(e Edit) bool { return slices.Contains(s.edited, e.Kind) })
	})
}

// orphansOf returns the unlinked CSVs that sub could link, the newest first.
func (ns namespace) orphansOf(sub constraints.Subscription, l links) []*constraints.CSV {
	if sub.CSV != nil {
		return nil
	}
	var orphans []*constraints.CSV
	for i := range l.csvs {
		if c := &l.csvs[i]; c.Unlinked && ns.belongsTo(c, sub) {
			orphans = append(orphans, c)
		}
	}
	slices.SortStableFunc(orphans, func(a, b *constraints.CSV) int { return b.Bundle.Version.Compare(a.Bundle.Version) })
	return orphans
}

// belongsTo reports whether a CSV is of a Subscription's package, or is named like one of its entries.
func (ns namespace) belongsTo(c *constraints.CSV, sub constraints.Subscription) bool {
	if c.Bundle == nil {
		return false
	}
	if c.Bundle.Package == sub.Package {
		return sub.Package != ""
	}
	pkg := ns.packageIn(sub.Catalog, sub.Package)
	return pkg != nil && slices.ContainsFunc(pkg.Channels, func(channel *entity.Channel) bool { return channel.Entry(c.Bundle.Name) != nil })
}

func (ns namespace) otherStart(sub constraints.Subscription, l links) idea {
	pkg := ns.packageIn(sub.Catalog, sub.Package)
	if sub.CSV != nil || sub.StartingCSV == "" || pkg == nil || sub.Channel != "" && pkg.Channel(sub.Channel) == nil {
		return nil
	}
	if len(ns.orphansOf(sub, l)) > 0 {
		return nil // it needs a link, and then its startingCSV is ignored
	}
	return idea{{{Kind: SetStartingCSV, Name: sub.Name}}}
}

func (ns namespace) otherChannels(sub constraints.Subscription, l links) idea {
	pkg := ns.packageIn(sub.Catalog, sub.Package)
	if pkg == nil || sub.Channel == "" { // with no channel it reads them all already
		return nil
	}
	absent := pkg.Channel(sub.Channel) == nil
	var ways idea
	for _, channel := range likelyChannels(pkg, sub, absent) {
		// A Subscription that can stay where it is gains only by an upgrade.
		if channel.Name != sub.Channel && (absent || sub.CSV == nil || len(channel.Upgrades(sub.CSV.Bundle.Name, sub.CSV.Bundle.Version)) > 0) {
			moved := sub
			moved.Channel = channel.Name
			ways = append(ways, ns.complete(moved, l, Edit{Kind: SetChannel, Name: sub.Name, Value: channel.Name}))
		}
	}
	slices.SortStableFunc(ways, func(a, b []Edit) int { return cmp.Compare(len(a), len(b)) })
	return ways
}

func (ns namespace) otherSources(sub constraints.Subscription, l links) idea {
	var ways idea
	for _, catalog := range ns.catalogs {
		pkg := ns.packageIn(catalog.Key, sub.Package)
		if pkg == nil || catalog.Key == sub.Catalog {
			continue
		}
		moved := sub
		moved.Catalog = catalog.Key
		edits := []Edit{{Kind: SetSource, Name: sub.Name, Value: catalog.Key.String()}}
		if sub.Channel != "" && pkg.Channel(sub.Channel) == nil {
			channels := likelyChannels(pkg, sub, true)
			if len(channels) == 0 {
				continue
			}
			moved.Channel = channels[0].Name
			edits = append(edits, Edit{Kind: SetChannel, Name: sub.Name, Value: moved.Channel})
		}
		ways = append(ways, ns.complete(moved, l, edits...))
	}
	slices.SortStableFunc(ways, func(a, b []Edit) int { return cmp.Compare(len(a), len(b)) })
	return ways
}

// complete adds what a moved Subscription would plainly need next: a link to
// the CSV that was left behind, or to drop a startingCSV that is not there.
func (ns namespace) complete(moved constraints.Subscription, l links, edits ...Edit) []Edit {
	if orphans := ns.orphansOf(moved, l); len(orphans) > 0 {
		return append(edits, Edit{Kind: LinkCSV, Name: moved.Name, Value: orphans[0].Bundle.Name})
	}
	hasStart := func(c *entity.Channel) bool {
		return (moved.Channel == "" || moved.Channel == c.Name) && c.Entry(moved.StartingCSV) != nil
	}
	if moved.CSV == nil && moved.StartingCSV != "" && !slices.ContainsFunc(ns.packageIn(moved.Catalog, moved.Package).Channels, hasStart) {
		return append(edits, Edit{Kind: SetStartingCSV, Name: moved.Name})
	}
	return edits
}

// likelyChannels returns the channels that offer something, the likeliest to be
// wanted first: one that the installed CSV can follow, one that an absent name
// is a slip for, the default, then those with the newest heads.
func likelyChannels(pkg *entity.Package, sub constraints.Subscription, absent bool) []*entity.Channel {
	merits := map[*entity.Channel]int{}
	var channels []*entity.Channel
	for _, c := range pkg.Channels {
		if len(c.Offered()) == 0 {
			continue
		}
		channels = append(channels, c)
		follows := sub.CSV != nil && (c.Entry(sub.CSV.Bundle.Name) != nil || len(c.Upgrades(sub.CSV.Bundle.Name, sub.CSV.Bundle.Version)) > 0)
		for _, merit := range []bool{follows, absent && spelling.Alike(c.Name, sub.Channel), c.IsDefault()} {
			if merits[c] *= 2; merit {
				merits[c]++
			}
		}
	}
	slices.SortStableFunc(channels, func(a, b *entity.Channel) int {
		return cmp.Or(cmp.Compare(merits[b], merits[a]), b.Offered()[0].Bundle.Version.Compare(a.Offered()[0].Bundle.Version))
	})
	return channels
}
