package configmap

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/document"
)

// maxEntries bounds what a small ConfigMap can grow to, since each of many
// channels may walk the same long chain.
const maxEntries = 250_000

type builder struct {
	crds     crdIndex
	releases map[string][]*release // by name; entity judges those that share one

	spec    entity.CatalogSpec
	served  map[[2]string]bool // the package and name of each bundle in spec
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
	p, fault := document.Decode[packageItem](d, document.FoldNames) // a field that does not fit is empty, which is a defect
	if p.Name == "" {
		return cmp.Or(fault, errors.New("it has no packageName"))
	}
	if p.DefaultChannel == "" && len(p.Channels) == 1 {
		p.DefaultChannel = p.Channels[0].Name
	}
	b.spec.Packages = append(b.spec.Packages, entity.PackageSpec{Name: p.Name, DefaultChannel: p.DefaultChannel})
	for _, channel := range p.Channels {
		entries := b.walk(p.Name, channel.CurrentCSV)
		if b.entries += len(entries); b.entries > maxEntries {
			return fmt.Errorf("the channels are past the limit of %d entries in all", maxEntries)
		}
		b.spec.Channels = append(b.spec.Channels, entity.ChannelSpec{Package: p.Name, Name: channel.Name, Entries: entries})
	}
	return nil
}

// walk returns the entries from head along replaces, and adds their bundles to
// the package. It stops at a loop or an absent CSV, which entity then reports.
func (b *builder) walk(pkg, head string) []entity.EntrySpec {
	var entries []entity.EntrySpec
	walked := map[string]bool{}
	for name := head; name != "" && !walked[name]; {
		walked[name] = true
		releases := b.releases[name]
		if len(releases) == 0 {
			return append(entries, entity.EntrySpec{Name: name})
		}
		name = ""
		for _, r := range releases {
			if !b.served[[2]string{pkg, r.csv.Name}] {
				b.spec.Bundles = append(b.spec.Bundles, r.bundle(pkg))
			}
			entries = append(entries, r.entry())
			name = max(name, r.csv.Spec.Replaces) // if they differ, the channel is broken whichever is taken
		}
		b.served[[2]string{pkg, releases[0].csv.Name}] = true
	}
	return entries
}
