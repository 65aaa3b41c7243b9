package state

import (
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/constraints"
	"github.com/opsolve/opsolve/internal/olmrules"
)

// Links says which CSV each Subscription of a [Namespace] links.
type Links struct {
	// CSVs parallels Namespace.CSVs. A CSV that resolution ignores has no Bundle.
	CSVs []constraints.CSV
	// Linked parallels Namespace.Subscriptions. Each points into CSVs, or is nil.
	Linked []*constraints.CSV
}

// Links works out the links. Under the policy Adopt they include adoptions.
func (ns Namespace) Links() Links {
	l := Links{CSVs: make([]constraints.CSV, len(ns.CSVs)), Linked: make([]*constraints.CSV, len(ns.Subscriptions))}
	if len(ns.CSVs) == 0 {
		return l
	}
	ignored := ns.findReplacements(l.CSVs)
	exists := func(name string) bool { return ns.CSVIndex(name) >= 0 && !ignored[name] }

	// A CSV that names no package takes that of the Subscriptions that link it, if they agree.
	type claim struct {
		linked bool
		pkg    string
	}
	claims := make([]claim, len(ns.CSVs))
	for i := range ns.Subscriptions {
		s := &ns.Subscriptions[i]
		at := ns.CSVIndex(olmrules.LinkedCSV(&s.Object.Status, exists))
		if at < 0 {
			continue
		}
		if c := &claims[at]; !c.linked {
			c.linked, c.pkg = true, s.Package
		} else if c.pkg != s.Package {
			c.pkg = ""
		}
		l.Linked[i] = &l.CSVs[at]
	}
	for i, c := range ns.CSVs {
		if !ignored[c.Name] {
			l.CSVs[i].Bundle = c.Bundle(claims[i].pkg)
			l.CSVs[i].Copied = c.Copied
			l.CSVs[i].Unlinked = !c.Copied && !claims[i].linked
		}
	}
	if ns.Adopt {
		l.adopt(ns.Subscriptions)
	}
	return l
}

// findReplacements records in csvs the successor of each CSV that is Replacing.
// It returns the names of those that fail-forward leaves out of resolution.
func (ns Namespace) findReplacements(csvs []constraints.CSV) (ignored map[string]bool) {
	if !ns.anyReplacing() {
		return nil
	}
	chains, ignored := ns.Chains(), map[string]bool{}
	for i, c := range ns.CSVs {
		if next := chains.Successor(c.Name); next != nil && c.Status.Phase == v1alpha1.CSVPhaseReplacing {
			csvs[i].ReplacedBy, csvs[i].ReplacementPhase = next.Name, string(next.Status.Phase)
			ignored[c.Name] = ns.FailsForward && chains.UpgradeFailed(c.ClusterServiceVersion)
		}
	}
	return ignored
}

// adopt links each Subscription that has no CSV to the one unlinked CSV of its package.
func (l Links) adopt(subscriptions []Subscription) {
	unlinked := map[string][]*constraints.CSV{}
	for i := range l.CSVs {
		if c := &l.CSVs[i]; c.Unlinked && c.Bundle.Package != "" {
			unlinked[c.Bundle.Package] = append(unlinked[c.Bundle.Package], c)
		}
	}
	for i, s := range subscriptions {
		if candidates := unlinked[s.Package]; l.Linked[i] == nil && len(candidates) == 1 {
			l.Linked[i], candidates[0].Unlinked = candidates[0], false
		}
	}
}

// Installed returns the name of the CSV that the i'th Subscription links, or "".
func (l Links) Installed(i int) string {
	if l.Linked[i] == nil {
		return ""
	}
	return l.Linked[i].Bundle.Name
}

// Linker returns the index of the first Subscription that links the named CSV, or -1.
func (l Links) Linker(csv string) int {
	return slices.IndexFunc(l.Linked, func(c *constraints.CSV) bool { return c != nil && c.Bundle.Name == csv })
}
