package bundle

import (
	"cmp"
	"maps"
	"slices"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/audit"
)

// Add returns a new catalog that also has the bundles, each in its channels and
// with its CSV's edges. A nil catalog is an empty one.
//
// A bundle that names no channel joins its package's default channel. A package
// that the catalog has keeps its default channel. A bundle takes the place of
// one with the same name, and keeps that one's image if it has none itself.
func Add(catalog *entity.Catalog, bundles ...*Bundle) *entity.Catalog {
	if catalog == nil {
		catalog = audit.NewRecord("", entity.CatalogSpec{}, nil).Catalog()
	}
	record := audit.Of(catalog)
	if record == nil {
		spec := specOf(catalog)
		for _, b := range bundles {
			b.addTo(&spec)
		}
		return entity.NewCatalog(spec)
	}

	added := audit.Record{Spec: record.Spec, Places: maps.Clone(record.Places), Problems: record.Problems}
	added.Spec.Packages, added.Spec.Channels, added.Spec.Bundles = slices.Clone(record.Spec.Packages), slices.Clone(record.Spec.Channels), slices.Clone(record.Spec.Bundles)
	for _, b := range bundles {
		// The CSV is the file to change for a finding about the bundle or its channels.
		for _, channel := range b.addTo(&added.Spec) {
			added.Places[audit.Subject{Package: b.Spec.Package, Channel: channel}] = b.csvPlace
		}
		added.Places[audit.Subject{Package: b.Spec.Package, Bundle: b.Spec.Name}] = b.csvPlace
		pkg := audit.Subject{Package: b.Spec.Package}
		added.Places[pkg] = cmp.Or(added.Places[pkg], b.csvPlace)
	}
	return added.Catalog()
}

// addTo returns the channels that it added b to. It changes the three lists of
// spec, but no list inside their items.
func (b *Bundle) addTo(spec *entity.CatalogSpec) (channels []string) {
	pkg := slices.IndexFunc(spec.Packages, func(p entity.PackageSpec) bool { return p.Name == b.Spec.Package })
	if pkg < 0 {
		pkg = len(spec.Packages)
		spec.Packages = append(spec.Packages, entity.PackageSpec{Name: b.Spec.Package, DefaultChannel: cmp.Or(b.DefaultChannel, cmp.Or(b.Channels...))})
	}

	bundle := b.Spec
	spec.Bundles = slices.DeleteFunc(spec.Bundles, func(old entity.BundleSpec) bool {
		same := old.Package == bundle.Package && old.Name == bundle.Name
		if same {
			bundle.Image, bundle.Deprecation = cmp.Or(bundle.Image, old.Image), old.Deprecation
		}
		return same
	})
	spec.Bundles = append(spec.Bundles, bundle)

	if channels = b.Channels; len(channels) == 0 {
		channels = sortedSet([]string{spec.Packages[pkg].DefaultChannel})
	}
	for i, c := range spec.Channels {
		if c.Package == bundle.Package && slices.Contains(channels, c.Name) {
			spec.Channels[i].Entries = slices.DeleteFunc(slices.Clone(c.Entries), func(e entity.EntrySpec) bool { return e.Name == bundle.Name })
		}
	}
	for _, name := range channels { // entity merges the declarations of a channel
		spec.Channels = append(spec.Channels, entity.ChannelSpec{Package: bundle.Package, Name: name, Entries: []entity.EntrySpec{b.Entry}})
	}
	return channels
}

// specOf rebuilds the spec of a catalog from what was parsed. It lacks the inline
// objects, and malformed data that entity dropped, such as a bad skipRange.
func specOf(catalog *entity.Catalog) (spec entity.CatalogSpec) {
	for _, p := range catalog.Packages() {
		spec.Packages = append(spec.Packages, entity.PackageSpec{Name: p.Name, DefaultChannel: p.DefaultChannel, Deprecation: p.Deprecation})
		for _, c := range p.Channels {
			channel := entity.ChannelSpec{Package: p.Name, Name: c.Name, Deprecation: c.Deprecation}
			for _, e := range c.Entries {
				channel.Entries = append(channel.Entries, entity.EntrySpec{Name: e.Name, Replaces: e.Replaces, Skips: e.Skips, SkipRange: e.SkipRange.String()})
			}
			spec.Channels = append(spec.Channels, channel)
		}
		for _, b := range p.Bundles {
			spec.Bundles = append(spec.Bundles, bundleSpecOf(b))
		}
	}
	return spec
}

func bundleSpecOf(b *entity.Bundle) entity.BundleSpec {
	platform, _ := b.Platform() // what could be read
	minKube := ""
	if platform.MinKube != nil {
		minKube = platform.MinKube.String()
	}
	spec := entity.BundleSpec{
		Package: b.Package, Name: b.Name, Image: b.Image, Deprecation: b.Deprecation,
		Properties:    append(slices.Clip(b.Properties), entity.MetadataProperty(minKube, platform.InstallModes)),
		RelatedImages: b.RelatedImages, RelatedImagesUnknown: b.RelatedImagesUnknown,
		MetadataUnknown: platform.MetadataUnknown, ObjectsUnknown: true,
	}
	if len(b.Defects) > 0 { // keep those that the properties do not give again
		again := entity.NewBundle(spec).Defects
		spec.Defects = slices.DeleteFunc(slices.Clone(b.Defects), func(d entity.Defect) bool { return slices.Contains(again, d) })
	}
	return spec
}
