// Package generate makes catalogs and namespaces for benchmarks, so that they
// run with no data at hand. The same arguments give the same bytes.
package generate

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/blang/semver/v4"
	"github.com/operator-framework/api/pkg/lib/version"
	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-registry/alpha/declcfg"
	"github.com/operator-framework/operator-registry/alpha/property"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/test/internal/cases"
)

// Catalog is the key of a generated case's one catalog.
var Catalog = entity.CatalogKey{Namespace: cases.GlobalNamespace, Name: "main"}

// A builder gathers a case. Release N of a package has the version 1.N.0.
type builder struct {
	config   declcfg.DeclarativeConfig
	releases map[string][][]property.Property // by package and release
	objects  []runtime.Object
}

func newBuilder() *builder {
	return &builder{
		releases: map[string][][]property.Property{},
		objects: []runtime.Object{&v1alpha1.CatalogSource{
			TypeMeta:   typeOf(v1alpha1.CatalogSourceKind),
			ObjectMeta: metav1.ObjectMeta{Namespace: Catalog.Namespace, Name: Catalog.Name},
			Spec:       v1alpha1.CatalogSourceSpec{SourceType: v1alpha1.SourceTypeGrpc},
		}},
	}
}

func typeOf(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: v1alpha1.SchemeGroupVersion.String(), Kind: kind}
}

func versionOf(release int) string { return fmt.Sprintf("1.%d.0", release) }

func bundleName(pkg string, release int) string { return pkg + ".v" + versionOf(release) }

func groupOf(pkg string) string { return pkg + ".example.com" }

// addRelease adds the next release of a package.
func (b *builder) addRelease(pkg string, properties ...property.Property) {
	release := len(b.releases[pkg])
	if release == 0 {
		b.config.Packages = append(b.config.Packages, declcfg.Package{Schema: declcfg.SchemaPackage, Name: pkg, DefaultChannel: "stable"})
	}
	properties = append([]property.Property{property.MustBuildPackage(pkg, versionOf(release))}, properties...)
	b.releases[pkg] = append(b.releases[pkg], properties)
	b.config.Bundles = append(b.config.Bundles, declcfg.Bundle{
		Schema:     declcfg.SchemaBundle,
		Package:    pkg,
		Name:       bundleName(pkg, release),
		Image:      fmt.Sprintf("registry.example/%s:%d", pkg, release),
		Properties: properties,
	})
}

// addChannel chains a package's releases, from the given one on.
func (b *builder) addChannel(pkg, name string, from int, skipRange bool) {
	channel := declcfg.Channel{Schema: declcfg.SchemaChannel, Package: pkg, Name: name}
	for release := from; release < len(b.releases[pkg]); release++ {
		entry := declcfg.ChannelEntry{Name: bundleName(pkg, release)}
		if release > from {
			entry.Replaces = bundleName(pkg, release-1)
		}
		if release > 0 && skipRange {
			entry.SkipRange = "<" + versionOf(release)
		}
		channel.Entries = append(channel.Entries, entry)
	}
	b.config.Channels = append(b.config.Channels, channel)
}

func (b *builder) addNamespace(namespace string) {
	b.objects = append(b.objects, &operatorsv1.OperatorGroup{
		TypeMeta:   metav1.TypeMeta{APIVersion: operatorsv1.GroupVersion.String(), Kind: operatorsv1.OperatorGroupKind},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "default"},
	})
}

func (b *builder) subscribe(namespace, pkg string) *v1alpha1.Subscription {
	subscription := &v1alpha1.Subscription{
		TypeMeta:   typeOf(v1alpha1.SubscriptionKind),
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: pkg},
		Spec: &v1alpha1.SubscriptionSpec{
			CatalogSourceNamespace: Catalog.Namespace, CatalogSource: Catalog.Name, Package: pkg, Channel: "stable",
		},
	}
	b.objects = append(b.objects, subscription)
	return subscription
}

// install adds the CSV of a release, and returns its name.
func (b *builder) install(namespace, pkg string, release int) string {
	properties := must(json.Marshal(map[string][]property.Property{"properties": b.releases[pkg][release]}))
	b.objects = append(b.objects, &v1alpha1.ClusterServiceVersion{
		TypeMeta: typeOf(v1alpha1.ClusterServiceVersionKind),
		ObjectMeta: metav1.ObjectMeta{
			Namespace:   namespace,
			Name:        bundleName(pkg, release),
			Annotations: map[string]string{"operatorframework.io/properties": string(properties)},
		},
		Spec:   v1alpha1.ClusterServiceVersionSpec{Version: version.OperatorVersion{Version: semver.MustParse(versionOf(release))}},
		Status: v1alpha1.ClusterServiceVersionStatus{Phase: v1alpha1.CSVPhaseSucceeded},
	})
	return bundleName(pkg, release)
}

func (b *builder) finish(name string) *cases.Case {
	var catalog bytes.Buffer
	err := declcfg.WriteJSON(b.config, &catalog)
	return &cases.Case{
		Name:     name,
		Catalogs: map[entity.CatalogKey][]byte{Catalog: must(catalog.Bytes(), err)},
		Cluster:  must(cases.List(b.objects)),
	}
}

// must is for encoding our own values into memory, which fails only by a bug here.
func must(text []byte, err error) []byte {
	if err != nil {
		panic(err)
	}
	return text
}
