package resolver

import (
	"context"
	"slices"

	"github.com/opsolve/opsolve/constraints"
	"github.com/opsolve/opsolve/resolver/internal/wording"
)

// isolateWaiting isolates the Subscriptions that name an unreadable catalog.
func (ns namespace) isolateWaiting() namespace {
	for _, c := range ns.catalogs {
		if c.Content != nil {
			continue
		}
		var p parties
		for _, s := range ns.subscriptions {
			if s.Catalog == c.Key {
				p.subscriptions = append(p.subscriptions, s.Name)
			}
		}
		ns = ns.with(p, waiting, waitsFor(c.Key))
	}
	return ns
}

// isolate takes out of the namespace whatever is in a conflict or waits for a
// catalog, until the rest resolves. It ends, since each round isolates more, and
// a namespace in which all is isolated has a solution.
func isolate(ctx context.Context, ns namespace, a attempt, conflicts []Conflict) (namespace, attempt, error) {
	trees := make([][]constraints.Fact, len(conflicts))
	for i, c := range conflicts {
		trees[i] = c.Facts
	}
	next := ns.with(partiesTo(trees...), conflicting, "")
	for changed := len(conflicts) > 0; ; changed = true {
		var err error
		if changed {
			if a, err = next.solve(ctx); err != nil {
				return ns, a, err
			}
		}
		ns = next
		if a.solution == nil {
			next, err = ns.isolateBlocked(ctx, a)
		} else if next, changed = ns.isolateStandIns(a); !changed {
			return ns, a, nil
		}
		if err != nil {
			return ns, a, err
		}
	}
}

// isolateBlocked isolates those who fail only because others now stay as they are.
func (ns namespace) isolateBlocked(ctx context.Context, a attempt) (namespace, error) {
	trees, err := a.problem.Conflicts(ctx)
	for _, facts := range trees {
		wording.Describe(facts)
		p := partiesTo(facts)
		if !ns.anyActive(p) {
			p = ns.holdersOf(facts)
		}
		ns = ns.with(p, blocked, blockedBy(ns.isolatedIn(facts))+": "+wording.Summary(facts))
	}
	return ns, err
}

// isolatedIn returns the isolated CSVs among facts, each as its Subscription if it has one.
func (ns namespace) isolatedIn(facts []constraints.Fact) parties {
	var p parties
	l := ns.link()
	for _, f := range facts {
		if f.Kind != constraints.IsolatedCSV {
			continue
		}
		if i := slices.IndexFunc(l.linked, func(c *constraints.CSV) bool { return c != nil && c.Bundle.Name == f.CSV }); i >= 0 {
			p.subscriptions = append(p.subscriptions, ns.subscriptions[i].Name)
		} else {
			p.csvs = append(p.csvs, f.CSV)
		}
	}
	return p
}

func (ns namespace) anyActive(p parties) bool {
	return len(p.subscriptions) > 0 || slices.ContainsFunc(p.csvs, func(name string) bool { return ns.csvs[ns.csvIndex(name)].standing == active })
}

// holdersOf returns the CSVs that a conflict among isolated CSVs depends on,
// with their Subscriptions; or everyone, if it names none that is still active.
func (ns namespace) holdersOf(facts []constraints.Fact) parties {
	named := map[string]bool{}
	for _, f := range facts {
		for _, provider := range f.Providers {
			if i := ns.csvIndex(provider.CSV); i >= 0 && ns.csvs[i].standing == active {
				named[provider.CSV] = true
			}
		}
	}
	var p parties
	for _, c := range ns.csvs {
		if named[c.Name] || len(named) == 0 && !c.copied {
			p.csvs = append(p.csvs, c.Name)
		}
	}
	l := ns.link()
	for i, s := range ns.subscriptions {
		if named[l.installedName(i)] || len(named) == 0 {
			p.subscriptions = append(p.subscriptions, s.Name)
		}
	}
	return p
}

// isolateStandIns isolates those whose solution takes a provider from an
// unreadable catalog, and reports whether there were any.
func (ns namespace) isolateStandIns(a attempt) (namespace, bool) {
	if len(ns.unreadable) == 0 {
		return ns, false
	}
	// What a Subscription or a CSV took for itself is its own affair. If it is
	// isolated for that, the next round shows whether those who need it fail too.
	owners := map[*constraints.Item]parties{}
	for i, sub := range a.model.Subscriptions {
		taken, _ := a.solution.Option(i)
		owners[taken] = parties{subscriptions: append(owners[taken].subscriptions, sub.Name)}
	}
	for _, it := range a.solution.Chosen {
		if it.CSV != nil && it.CSV.Unlinked {
			owners[it] = parties{csvs: []string{it.Bundle.Name}}
		}
	}

	// wait says what an item or its own dependencies wait for, or returns "".
	var wait func(it *constraints.Item, seen map[*constraints.Item]bool) string
	wait = func(it *constraints.Item, seen map[*constraints.Item]bool) string {
		for requirement, provider := range a.solution.Providers(it) {
			if provider.Bundle == nil {
				return waitsToProvide(provider.Catalog, requirement, it.Bundle)
			}
			if _, owned := owners[provider]; !owned && !seen[provider] {
				seen[provider] = true
				if cause := wait(provider, seen); cause != "" {
					return cause
				}
			}
		}
		return ""
	}
	changed := false
	for _, it := range a.solution.Chosen {
		if p, owned := owners[it]; owned {
			if cause := wait(it, map[*constraints.Item]bool{}); cause != "" {
				ns, changed = ns.with(p, waiting, cause), true
			}
		}
	}
	return ns, changed
}
