// Package state is the resolver's working copy of one namespace: its
// Subscriptions and CSVs, how they are linked, and the catalogs that it sees.
//
// A [Namespace] is a value. A method that changes one returns another, so that a
// fix can be tried and thrown away.
package state

import (
	"cmp"
	"slices"
	"sort"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/constraints"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/csvbundle"
	"github.com/opsolve/opsolve/internal/olmrules"
)

// A Namespace is the objects of one namespace, or some of them.
type Namespace struct {
	*Environment
	Subscriptions []Subscription // sorted by name
	CSVs          []CSV          // sorted by name
}

// A Role says what part a Subscription or a CSV takes in a resolution.
type Role uint8

// The roles. The last three are isolated: such a Subscription asks for nothing,
// and such a CSV stays as it is.
const (
	Active      Role = iota
	Disabled         // demands nothing, while the fix of another conflict is tested
	Conflicting      // is in a conflict
	Waiting          // needs a catalog that cannot be read
	Blocked          // fails only because another object is isolated
)

func (r Role) isolated() bool { return r > Disabled }

// A Subscription is what a Subscription object asks for.
type Subscription struct {
	constraints.Subscription // its CSV is nil: see [Namespace.Links]
	Object                   *v1alpha1.Subscription

	Role   Role
	Cause  string     // why it is Waiting or Blocked
	Edited []EditKind // the edits that fixes have made to it
}

// NewSubscription reads object, which it keeps and never modifies.
func NewSubscription(object *v1alpha1.Subscription) Subscription {
	var s Subscription
	s.read(object)
	return s
}

func (s *Subscription) read(object *v1alpha1.Subscription) {
	s.Object = object
	s.Subscription = constraints.Subscription{Name: object.Name, Catalog: olmrules.SubscribedCatalog(object)}
	if spec := object.Spec; spec != nil {
		s.Package, s.Channel, s.StartingCSV = spec.Package, spec.Channel, spec.StartingCSV
	}
}

// A CSV is an installed ClusterServiceVersion.
type CSV struct {
	*v1alpha1.ClusterServiceVersion
	Copied bool
	Role   Role

	parsed *parsedBundle // shared by all copies of the Namespace, so that it is parsed once
}

type parsedBundle struct {
	bundle          *entity.Bundle
	fallbackPackage string
}

// NewCSV wraps object, which it keeps and never modifies.
func NewCSV(object *v1alpha1.ClusterServiceVersion, copied bool) CSV {
	return CSV{ClusterServiceVersion: object, Copied: copied, parsed: new(parsedBundle)}
}

// Bundle returns the CSV as a bundle. Its package is fallbackPackage unless the
// CSV's properties annotation names one.
func (c CSV) Bundle(fallbackPackage string) *entity.Bundle {
	p := c.parsed
	if p.bundle == nil || p.fallbackPackage != fallbackPackage && c.mayUseFallback() {
		p.bundle, p.fallbackPackage = csvbundle.Installed(c.ClusterServiceVersion, fallbackPackage), fallbackPackage
	}
	return p.bundle
}

func (c CSV) mayUseFallback() bool {
	_, annotated := c.Annotations[csvbundle.PropertiesAnnotation]
	return !annotated || len(c.parsed.bundle.Defects) > 0
}

func (ns Namespace) clone() Namespace {
	ns.Subscriptions, ns.CSVs = slices.Clone(ns.Subscriptions), slices.Clone(ns.CSVs)
	return ns
}

// Size returns the number of objects.
func (ns Namespace) Size() int { return len(ns.Subscriptions) + len(ns.CSVs) }

// SubscriptionIndex returns the index of the named Subscription, or -1.
func (ns Namespace) SubscriptionIndex(name string) int {
	i := sort.Search(len(ns.Subscriptions), func(i int) bool { return ns.Subscriptions[i].Name >= name })
	if i == len(ns.Subscriptions) || ns.Subscriptions[i].Name != name {
		return -1
	}
	return i
}

// CSVIndex returns the index of the named CSV, or -1 if it is absent or a copy.
func (ns Namespace) CSVIndex(name string) int {
	i, found := slices.BinarySearchFunc(ns.CSVs, name, func(c CSV, name string) int { return cmp.Compare(c.Name, name) })
	if !found || ns.CSVs[i].Copied {
		return -1
	}
	return i
}

// Chains returns the replacement chains among the CSVs.
func (ns Namespace) Chains() olmrules.Chains {
	csvs := make([]*v1alpha1.ClusterServiceVersion, 0, len(ns.CSVs))
	for _, c := range ns.CSVs {
		if !c.Copied {
			csvs = append(csvs, c.ClusterServiceVersion)
		}
	}
	return olmrules.NewChains(csvs)
}
