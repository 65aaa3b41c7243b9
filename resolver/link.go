package resolver

import (
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/constraints"
)

// links is how a namespace's Subscriptions and CSVs belong together.
type links struct {
	csvs   []constraints.CSV  // as namespace.csvs; with no Bundle if the CSV is ignored
	linked []*constraints.CSV // as namespace.subscriptions; nil if it links none
}

// model returns the namespace as the rules see it.
func (ns namespace) model() constraints.Namespace {
	l := ns.link()
	model := constraints.Namespace{
		Name:             ns.name,
		Catalogs:         ns.catalogs,
		Subscriptions:    make([]*constraints.Subscription, 0, len(ns.subscriptions)),
		CSVs:             make([]*constraints.CSV, 0, len(ns.csvs)),
		Policy:           ns.policy,
		GlobalNamespaces: ns.global,
		ExcludesGlobal:   ns.excludesGlobal,
	}
	for i, c := range ns.csvs {
		if l.csvs[i].Bundle == nil {
			continue
		}
		l.csvs[i].Isolated = c.standing > aside
		l.csvs[i].Unlinked = l.csvs[i].Unlinked && c.standing == active
		model.CSVs = append(model.CSVs, &l.csvs[i])
	}
	subs := make([]constraints.Subscription, len(ns.subscriptions))
	for i, s := range ns.subscriptions {
		if s.standing == active {
			subs[i] = s.Subscription
			subs[i].CSV = l.linked[i]
			model.Subscriptions = append(model.Subscriptions, &subs[i])
		}
	}
	return model
}

func (ns namespace) link() links {
	l := links{csvs: make([]constraints.CSV, len(ns.csvs)), linked: make([]*constraints.CSV, len(ns.subscriptions))}
	if len(ns.csvs) == 0 {
		return l
	}
	// A claim is what the Subscriptions that link a CSV say of its package.
	type claim struct {
		ignored, linked bool
		pkg             string
	}
	claims := make([]claim, len(ns.csvs))
	for i, c := range ns.csvs {
		if c.Status.Phase == v1alpha1.CSVPhaseReplacing {
			claims[i].ignored = ns.noteReplacement(c, &l.csvs[i])
		}
	}
	for i, s := range ns.subscriptions {
		for _, name := range [...]string{s.currentCSV, s.installedCSV} {
			at := ns.csvIndex(name)
			if at < 0 || claims[at].ignored {
				continue
			}
			if c := &claims[at]; !c.linked {
				c.linked, c.pkg = true, s.Package
			} else if c.pkg != s.Package {
				c.pkg = ""
			}
			l.linked[i] = &l.csvs[at]
			break
		}
	}
	for i, c := range ns.csvs {
		if !claims[i].ignored {
			l.csvs[i].Bundle = c.bundle(claims[i].pkg)
			l.csvs[i].Copied = c.copied
			l.csvs[i].Unlinked = !c.copied && !claims[i].linked
		}
	}
	if ns.adopt {
		l.adopt(ns.subscriptions)
	}
	return l
}

// noteReplacement records in model the CSV that replaces c, and reports whether
// c is to be ignored: under fail-forward, if its chain of replacements ends in failure.
func (ns namespace) noteReplacement(c csv, model *constraints.CSV) (ignored bool) {
	last := c
	for hops := range ns.csvs { // more hops than CSVs would be a cycle
		i := slices.IndexFunc(ns.csvs, func(next csv) bool { return !next.copied && next.Spec.Replaces == last.Name })
		if i < 0 {
			return ns.failForward && last.Status.Phase == v1alpha1.CSVPhaseFailed
		}
		if last = ns.csvs[i]; hops == 0 {
			model.ReplacedBy, model.ReplacementPhase = last.Name, string(last.Status.Phase)
		}
	}
	return false
}

// adopt links each Subscription that has no CSV to the one unlinked CSV of its package.
func (l links) adopt(subscriptions []subscription) {
	unlinked := map[string][]*constraints.CSV{}
	for i := range l.csvs {
		if c := &l.csvs[i]; c.Unlinked && c.Bundle.Package != "" {
			unlinked[c.Bundle.Package] = append(unlinked[c.Bundle.Package], c)
		}
	}
	for i, s := range subscriptions {
		if orphans := unlinked[s.Package]; l.linked[i] == nil && len(orphans) == 1 {
			l.linked[i], orphans[0].Unlinked = orphans[0], false
		}
	}
}

// installedName returns the name of the CSV that the i'th Subscription links, or "".
func (l links) installedName(i int) string {
	if l.linked[i] == nil {
		return ""
	}
	return l.linked[i].Bundle.Name
}
