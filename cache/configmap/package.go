package configmap

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/document"
)

// maxEntries limits the size of the catalog. A small ConfigMap could otherwise
// make a huge one, by starting many channels on the same long chain.
const maxEntries = 250_000

// A builder collects the ConfigMap's lists into a CatalogSpec.
type builder struct {
	crds     crdIndex
	releases map[string][]*release // by name; entity reports duplicates that differ

	spec    entity.CatalogSpec
	added   map[[2]string]bool // the package and name of each bundle in spec
	entries int
}

type packageItem struct {
	Name           string `json:"packageName"`
	DefaultChannel string `json:"defaultChannel"`
	Channels       []struct {
		Name       string `json:"name"`
		CurrentCSV string `json:"currentCSV"`
	} `json:"channels"`
}

func (b *builder) addPackage(d document.Document) error {
	p, decodeErr := document.Decode[packageItem](d, document.FoldNames) // a field of the wrong type stays empty, which entity reports
	if p.Name == "" {
		return cmp.Or(decodeErr, errors.New("it has no packageName"))
	}
	if p.DefaultChannel == "" && len(p.Channels) == 1 {
		p.DefaultChannel = p.Channels[0].Name
	}
	b.spec.Packages = append(b.spec.Packages, entity.PackageSpec{Name: p.Name, DefaultChannel: p.DefaultChannel})
	for _, channel := range p.Channels {
		entries := b.channelEntries(p.Name, channel.CurrentCSV)
		if b.entries += len(entries); b.entries > maxEntries {
			return fmt.Errorf("the channels exceed the limit of %d entries in all", maxEntries)
		}
		b.spec.Channels = append(b.spec.Channels, entity.ChannelSpec{Package: p.Name, Name: channel.Name, Entries: entries})
	}
	return nil
}

// channelEntries returns the entries of the channel whose head is named, and adds
// their bundles to the package. It follows replaces until the chain ends, loops
// or names a missing CSV. Package entity reports the last two as defects.
func (b *builder) channelEntries(pkg, head string) []entity.EntrySpec {
	var entries []entity.EntrySpec
	listed := map[string]bool{}
	for name := head; name != "" && !listed[name]; {
		listed[name] = true
		releases := b.releases[name]
		if len(releases) == 0 {
			entries = append(entries, entity.EntrySpec{Name: name})
			break
		}
		b.addBundle(pkg, name)
		name = ""
		for _, r := range releases {
			entries = append(entries, r.entry())
			name = max(name, r.csv.Spec.Replaces) // if duplicates differ, the channel is broken whichever is followed
		}
	}

	// A skipped CSV is an entry too, so that a startingCSV can name it. As in OLM,
	// its own replaces and skips are not followed.
	for _, e := range slices.Clone(entries) {
		for _, name := range e.Skips {
			if releases := b.releases[name]; len(releases) > 0 && !listed[name] {
				listed[name] = true
				b.addBundle(pkg, name)
				for _, r := range releases {
					entries = append(entries, entity.EntrySpec{Name: name, SkipRange: r.entry().SkipRange})
				}
			}
		}
	}
	return entries
}

// addBundle adds the named CSV to a package, unless another channel already has.
func (b *builder) addBundle(pkg, name string) {
	if key := [2]string{pkg, name}; !b.added[key] {
		b.added[key] = true
		for _, r := range b.releases[name] {
			b.spec.Bundles = append(b.spec.Bundles, r.bundle(pkg))
		}
	}
}
