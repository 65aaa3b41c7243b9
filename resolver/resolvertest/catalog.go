package resolvertest

import "github.com/opsolve/opsolve/entity"

// A catalog collects bundle lines.
type catalog struct {
	entity.CatalogSpec
	key    entity.CatalogKey
	places map[[2]string]int // in Channels, by package and channel; by package alone once it is declared
}

func (c *catalog) add(l line, properties []entity.Property) {
	pkg, version := l.args[0], l.args[1]
	entry := entity.EntrySpec{Name: l.release(version), Replaces: l.release(l.get("replaces")), SkipRange: l.get("skipRange")}
	for _, skipped := range l.all("skips") {
		entry.Skips = append(entry.Skips, l.release(skipped))
	}
	c.Bundles = append(c.Bundles, entity.BundleSpec{
		Package: pkg, Name: entry.Name, Image: "registry.example/" + pkg + ":" + version,
		Properties: append([]entity.Property{l.packageProperty()}, properties...),
	})

	channels := l.all("channel")
	if len(channels) == 0 {
		channels = []string{"stable"}
	}
	if _, declared := c.places[[2]string{pkg}]; !declared {
		c.places[[2]string{pkg}] = len(c.Channels)
		c.Packages = append(c.Packages, entity.PackageSpec{Name: pkg, DefaultChannel: channels[0]})
	}
	for _, name := range channels {
		place, ok := c.places[[2]string{pkg, name}]
		if !ok {
			place = len(c.Channels)
			c.places[[2]string{pkg, name}] = place
			c.Channels = append(c.Channels, entity.ChannelSpec{Package: pkg, Name: name})
		}
		c.Channels[place].Entries = append(c.Channels[place].Entries, entry)
	}
}
