package generate

import (
	"fmt"

	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/opsolve/opsolve/test/internal/cases"
)

// The cases in this file have one namespace, whose operators all require the package base.
const growthNamespace = "demo"

// Behind returns a namespace with the given number of Subscriptions, and one to
// base. Each is four upgrades from the head of its channel.
func Behind(subscriptions int) *cases.Case {
	const releases = 5
	b := newBuilder()
	b.addNamespace(growthNamespace)
	b.addLinkedPackage("base", releases)
	for i := range subscriptions {
		b.addLinkedPackage(numberedPackage(i), releases, needsBase())
	}
	return b.finish(fmt.Sprint("behind-", subscriptions))
}

// Restored returns a namespace that was restored from a backup without status:
// each of its Subscriptions conflicts with its own CSV, which it no longer links.
func Restored(subscriptions int) *cases.Case {
	return restored(subscriptions).finish(fmt.Sprint("restored-", subscriptions))
}

// Stuck is [Restored] with 50 Subscriptions, beside a healthy one whose channel has
// the given number of releases, of which the first is installed.
func Stuck(releases int) *cases.Case {
	b := restored(50)
	b.addLinkedPackage("long", releases)
	return b.finish(fmt.Sprint("stuck-", releases))
}

func restored(subscriptions int) *builder {
	const releases = 20
	b := newBuilder()
	b.addNamespace(growthNamespace)
	b.addPackage("base", releases)
	for i := range subscriptions {
		pkg := numberedPackage(i)
		b.addPackage(pkg, releases, needsBase())
		b.install(growthNamespace, pkg, 0)
		b.subscribe(growthNamespace, pkg)
	}
	return b
}

func numberedPackage(i int) string { return fmt.Sprintf("p%05d", i) }

func needsBase() property.Property { return property.MustBuildPackageRequired("base", ">=1.0.0") }

// addPackage adds a package with one API and one channel, in which each release replaces the one before.
func (b *builder) addPackage(pkg string, releases int, requirements ...property.Property) {
	properties := append([]property.Property{property.MustBuildGVK(groupOf(pkg), "v1", "Thing")}, requirements...)
	for range releases {
		b.addRelease(pkg, properties...)
	}
	b.addChannel(pkg, "stable", 0, false)
}

// addLinkedPackage also installs the package's first release, and subscribes to it.
func (b *builder) addLinkedPackage(pkg string, releases int, requirements ...property.Property) {
	b.addPackage(pkg, releases, requirements...)
	status, csv := &b.subscribe(growthNamespace, pkg).Status, b.install(growthNamespace, pkg, 0)
	status.InstalledCSV, status.CurrentCSV = csv, csv
}
