package generate

import (
	"fmt"

	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/opsolve/opsolve/test/internal/cases"
)

// Chain returns two packages of the given number of releases, each of which
// replaces the one before, and a namespace that has the first of both. A release
// of "app" requires "base" in the range that needs gives for its own version,
// unless that is empty.
func Chain(releases int, needs func(version string) string) *cases.Case {
	b := newBuilder()
	for release := range releases {
		properties := []property.Property{property.MustBuildGVK(groupOf("app"), "v1", "App")}
		if versions := needs(versionOf(release)); versions != "" {
			properties = append(properties, property.MustBuildPackageRequired("base", versions))
		}
		b.addRelease("app", properties...)
		b.addRelease("base", property.MustBuildGVK(groupOf("base"), "v1", "Base"))
	}
	b.addNamespace("team")
	for _, pkg := range []string{"app", "base"} {
		b.addChannel(pkg, "stable", 0, false)
		b.subscribe("team", pkg).Status.InstalledCSV = b.install("team", pkg, 0)
	}
	return b.finish(fmt.Sprint("chain-", releases))
}
