// Package constraints states OLM's rules, and our policies, as solver rules.
// Each rule carries the [Fact] that explains it.
//
// It is the layer below package resolver, and knows no Kubernetes type. Most
// programs need only its facts, which they find in the resolver's results.
//
// A bundle becomes clauses only when the solver reaches it, so a resolution
// costs what it touches, whatever the size of the catalogs.
package constraints

import (
	"github.com/blang/semver/v4"

	"github.com/opsolve/opsolve/entity"
)

// A Namespace is all that a resolution depends on. [Build] does not modify it.
type Namespace struct {
	Name string
	// Catalogs are the visible ones, the most preferred first.
	Catalogs []Catalog
	// Subscriptions choose in this order.
	Subscriptions []*Subscription
	// CSVs are the installed ones, linked or not, in any order.
	CSVs   []*CSV
	Policy Policy

	// GlobalNamespaces and ExcludesGlobal only serve to say why a catalog is not visible.
	GlobalNamespaces []string
	ExcludesGlobal   bool
}

// A Catalog is a catalog under its name.
type Catalog struct {
	Key entity.CatalogKey
	// Content is nil if the catalog cannot be read. It then counts as offering
	// a stand-in provider for every requirement.
	Content *entity.Catalog
}

// A Subscription asks for a package from a catalog.
type Subscription struct {
	Name        string
	Catalog     entity.CatalogKey
	Package     string
	Channel     string // empty for every channel
	StartingCSV string
	CSV         *CSV // the one of Namespace.CSVs that it links, or nil
}

// A CSV is an installed operator. With no flag set it is chosen only where a
// Subscription or a requirement takes it.
type CSV struct {
	Bundle *entity.Bundle
	// Unlinked CSVs must stay.
	Unlinked bool
	// Isolated CSVs must stay and hold their package and APIs, but keep only the
	// requirements that installed CSVs meet, and may clash with one another.
	Isolated bool
	// Copied CSVs may provide, after the others. Their requirements are not followed.
	Copied bool

	// ReplacedBy and ReplacementPhase describe the CSV that is replacing this one.
	ReplacedBy       string
	ReplacementPhase string
}

// A Policy restricts new bundles, never what is installed. The zero Policy allows all.
type Policy struct {
	Pin    map[string]entity.Range // by package
	Deny   []string
	Prefer []string

	KubeVersion      *semver.Version
	OpenShiftVersion *semver.Version
	// InstallModes must all be supported by a bundle that states any.
	InstallModes []string
}
