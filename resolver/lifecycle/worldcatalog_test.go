package lifecycle_test

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/opsolve/opsolve/entity"
)

// A release is a bundle of a test's catalog. It replaces the release of its
// package that is listed before it.
type release struct {
	name     string // PACKAGE.vVERSION, such as a.v1
	channel  string // "stable" if empty
	requires string // a package
	image    string
	objects  []string // if nil, and there is no image, a plain CSV
}

func plain(names ...string) []release {
	var releases []release
	for _, name := range names {
		releases = append(releases, release{name: name})
	}
	return releases
}

func versionOf(name string) string {
	_, version, _ := strings.Cut(name, ".v")
	return version + strings.Repeat(".0", 2-strings.Count(version, "."))
}

// csvManifest returns a release's CSV, with more members for its spec.
func csvManifest(name string, members ...string) string {
	spec := slices.Concat(members, []string{fmt.Sprintf(`"version":%q`, versionOf(name))})
	return fmt.Sprintf(`{"apiVersion":"operators.coreos.com/v1alpha1","kind":"ClusterServiceVersion","metadata":{"name":%q},"spec":{%s}}`,
		name, strings.Join(spec, ","))
}

func catalogOf(releases ...release) entity.CatalogSpec {
	var spec entity.CatalogSpec
	latest := map[string]string{}
	for _, r := range releases {
		pkg, _, _ := strings.Cut(r.name, ".v")
		channel := cmp.Or(r.channel, "stable")
		if latest[pkg] == "" {
			spec.Packages = append(spec.Packages, entity.PackageSpec{Name: pkg, DefaultChannel: channel})
		}
		i := slices.IndexFunc(spec.Channels, func(c entity.ChannelSpec) bool { return c.Package == pkg && c.Name == channel })
		if i < 0 {
			i, spec.Channels = len(spec.Channels), append(spec.Channels, entity.ChannelSpec{Package: pkg, Name: channel})
		}
		spec.Channels[i].Entries = append(spec.Channels[i].Entries, entity.EntrySpec{Name: r.name, Replaces: latest[pkg]})
		latest[pkg] = r.name

		bundle := entity.BundleSpec{Package: pkg, Name: r.name, Image: r.image}
		add := func(kind, format string, args ...any) {
			bundle.Properties = append(bundle.Properties, entity.Property{Type: kind, Value: fmt.Appendf(nil, format, args...)})
		}
		add(entity.PropertyPackage, `{"packageName":%q,"version":%q}`, pkg, versionOf(r.name))
		if r.requires != "" {
			add(entity.PropertyRequiredPackage, `{"packageName":%q,"versionRange":">=1.0.0"}`, r.requires)
		}
		if r.objects == nil && r.image == "" {
			r.objects = []string{csvManifest(r.name)}
		}
		for _, object := range r.objects {
			add(entity.PropertyObject, `{"data":%q}`, base64.StdEncoding.EncodeToString([]byte(object)))
		}
		spec.Bundles = append(spec.Bundles, bundle)
	}
	return spec
}
