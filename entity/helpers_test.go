package entity_test

import (
	"fmt"
	"strings"

	"github.com/blang/semver/v4"

	"github.com/opsolve/opsolve/entity"
)

func property(propertyType, value string) entity.Property {
	return entity.Property{Type: propertyType, Value: []byte(value)}
}

func gvk(kind string) string {
	return fmt.Sprintf(`{"group":"example.com","version":"v1","kind":%q}`, kind)
}

func api(kind string) entity.API { return entity.API{Group: "example.com", Version: "v1", Kind: kind} }

// release declares a bundle with a valid olm.package, then the given properties.
func release(pkg, name, version string, properties ...entity.Property) entity.BundleSpec {
	own := property(entity.PropertyPackage, fmt.Sprintf(`{"packageName":%q,"version":%q}`, pkg, version))
	return entity.BundleSpec{Package: pkg, Name: name, Properties: append([]entity.Property{own}, properties...)}
}

func bundleWith(properties ...entity.Property) *entity.Bundle {
	return entity.NewBundle(release("app", "app.v1", "1.0.0", properties...))
}

// channelOf builds a channel from words such as "c>b~a", where c replaces b and
// skips a. Each entry has a bundle unless its name starts with "?".
func channelOf(graph string) *entity.Channel {
	var entries []entity.EntrySpec
	for word := range strings.FieldsSeq(graph) {
		parts := strings.Split(word, "~")
		name, replaces, _ := strings.Cut(parts[0], ">")
		entries = append(entries, entity.EntrySpec{Name: name, Replaces: replaces, Skips: parts[1:]})
	}
	return channelWith(entries...)
}

func channelWith(entries ...entity.EntrySpec) *entity.Channel {
	spec := entity.CatalogSpec{Channels: []entity.ChannelSpec{{Package: "app", Name: "stable", Entries: entries}}}
	for _, e := range entries {
		if !strings.HasPrefix(e.Name, "?") {
			spec.Bundles = append(spec.Bundles, release("app", e.Name, "1.0.0"))
		}
	}
	return entity.NewCatalog(spec).Package("app").Channel("stable")
}

func names(entries []*entity.Entry) string {
	words := make([]string, len(entries))
	for i, e := range entries {
		words[i] = e.Name
	}
	return strings.Join(words, " ")
}

// places returns each entry as PACKAGE/CHANNEL/NAME.
func places(entries []*entity.Entry) (all []string) {
	for _, e := range entries {
		all = append(all, e.Channel.Package.Name+"/"+e.Channel.Name+"/"+e.Name)
	}
	return all
}

func versions(text string) (all []semver.Version) {
	for word := range strings.FieldsSeq(text) {
		all = append(all, semver.MustParse(word))
	}
	return all
}
