package planner

import (
	"regexp"
	"slices"

	"github.com/blang/semver/v4"

	"github.com/opsolve/opsolve/entity"
)

// A feed is the package that a Subscription follows in one catalog, on all versions.
type feed struct {
	feedKey
	ns *namespace
	// channels holds each version's channels, the default first.
	channels [][]*entity.Channel
	// heads holds the versions of the channels' heads, ascending.
	heads []semver.Version

	// These cache the results of the methods choices and upgrades.
	knownChoices  map[position][]choice
	knownUpgrades map[position][]*release
}

type feedKey struct {
	catalog entity.CatalogKey
	pkg     string
}

func (ns *namespace) feedOf(catalog entity.CatalogKey, name string) *feed {
	key := feedKey{catalog, name}
	if f := ns.feeds[key]; f != nil {
		return f
	}
	f := &feed{
		feedKey: key, ns: ns, channels: make([][]*entity.Channel, len(ns.Versions)),
		knownChoices: map[position][]choice{}, knownUpgrades: map[position][]*release{},
	}
	for i, version := range ns.Versions {
		if source, found := version.Catalogs.Lookup(catalog); found && ns.visibility.Sees(catalog.Namespace) && source.Catalog.Package(name) != nil {
			f.channels[i] = source.Catalog.Package(name).Channels
		}
		for _, channel := range f.channels[i] {
			if hasHead(channel) {
				f.heads = append(f.heads, channel.Head.Bundle.Version)
			}
		}
	}
	semver.Sort(f.heads)
	f.heads, ns.feeds[key] = slices.CompactFunc(f.heads, semver.Version.EQ), f
	return f
}

func hasHead(c *entity.Channel) bool { return c.Head != nil && c.Head.Bundle != nil }

// subscribed returns the channels that a Subscription reads: the named one, or all if it names none.
func (f *feed) subscribed(channel string, version int) []*entity.Channel {
	channels := f.channels[version]
	if channel == "" {
		return channels
	}
	if i := slices.IndexFunc(channels, func(c *entity.Channel) bool { return c.Name == channel }); i >= 0 {
		return channels[i : i+1]
	}
	return nil
}

// upgrades returns the releases that can follow csv in a channel, and can run on the version.
func (f *feed) upgrades(channel string, csv *release, version int) []*release {
	key := position{channel: channel, csv: csv, version: version}
	releases, known := f.knownUpgrades[key]
	if known {
		return releases
	}
	entries := successors(f.subscribed(channel, version), csv)
	releases = make([]*release, 0, len(entries))
	for _, e := range entries {
		if !f.ns.cannotRun(e.Bundle, version) {
			releases = append(releases, f.ns.releaseOf(e.Bundle))
		}
	}
	f.knownUpgrades[key] = releases
	return releases
}

// A choice is a channel that a Subscription can switch to.
type choice struct {
	channel string
	cost    cost
}

// choices returns the channels to which a Subscription can switch, the best first.
func (f *feed) choices(from string, version int) []choice {
	key := position{channel: from, version: version}
	choices, known := f.knownChoices[key]
	if known {
		return choices
	}
	for _, channel := range f.channels[version] {
		if channel.Name == from || !hasHead(channel) {
			continue
		}
		rank, _ := slices.BinarySearchFunc(f.heads, channel.Head.Bundle.Version, semver.Version.Compare)
		c := cost{switches: 1, distance: rank, delayedSwitches: version}
		if f.ns.family(channel.Name) != f.ns.family(from) {
			c[unlikeNames] = 1
		}
		if !channel.IsDefault() {
			c[notDefault] = 1
		}
		choices = append(choices, choice{channel.Name, c})
	}
	slices.SortStableFunc(choices, func(a, b choice) int { return a.cost.compare(b.cost) })
	f.knownChoices[key] = choices
	return choices
}

var versionInName = regexp.MustCompile(`[0-9]+(\.([0-9]+|[xyz]\b))*`)

// family returns a channel's name without its version: stable-4.16 and stable-4.17 are both "stable-#".
func (ns *namespace) family(channel string) string {
	family, known := ns.families[channel]
	if !known {
		family = versionInName.ReplaceAllLiteralString(channel, "#")
		ns.families[channel] = family
	}
	return family
}
