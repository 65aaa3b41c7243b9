package entity_test

import (
	"fmt"

	"github.com/blang/semver/v4"

	"github.com/opsolve/opsolve/entity"
)

func ExampleNewCatalog() {
	spec := entity.CatalogSpec{
		Packages: []entity.PackageSpec{{Name: "etcd", DefaultChannel: "stable"}},
		Channels: []entity.ChannelSpec{{Package: "etcd", Name: "stable", Entries: []entity.EntrySpec{
			{Name: "etcd.v1.0.0"},
			{Name: "etcd.v1.1.0", Replaces: "etcd.v1.0.0"},
			{Name: "etcd.v1.2.0", Replaces: "etcd.v1.1.0", SkipRange: ">=1.0.0 <1.2.0"},
		}}},
	}
	for _, version := range []string{"1.1.0", "1.2.0"} {
		spec.Bundles = append(spec.Bundles, entity.BundleSpec{
			Package:    "etcd",
			Name:       "etcd.v" + version,
			Properties: []entity.Property{entity.PackageProperty("etcd", version)},
		})
	}

	channel := entity.NewCatalog(spec).Package("etcd").Channel("stable")
	fmt.Println("head:", channel.Head.Name)
	for _, entry := range channel.Upgrades("etcd.v1.0.0", semver.MustParse("1.0.0")) {
		fmt.Println("1.0.0 can upgrade to", entry.Bundle.Version)
	}
	for _, defect := range channel.Defects {
		fmt.Println("defect:", defect.Message)
	}
	// Output:
	// head: etcd.v1.2.0
	// 1.0.0 can upgrade to 1.2.0
	// 1.0.0 can upgrade to 1.1.0
	// defect: entry etcd.v1.0.0 has no bundle
}

func ExampleParseRange() {
	r, _ := entity.ParseRange(">=1.2.0 <2.0.0 || 3.x")
	fmt.Println(r.Contains(semver.MustParse("3.1.0")), r.Contains(semver.MustParse("2.0.0")))

	_, err := entity.ParseRange("1.0.0 - 2.0.0")
	fmt.Println(err)
	// Output:
	// true false
	// range "1.0.0 - 2.0.0" is malformed: "-" stands alone
}
