// Package isolation carries out the policy Isolate: it takes the Subscriptions and
// CSVs that fail out of a resolution, so that the rest of the namespace can resolve.
package isolation

import (
	"context"
	"slices"

	"github.com/opsolve/opsolve/constraints"
	"github.com/opsolve/opsolve/resolver/internal/state"
	"github.com/opsolve/opsolve/resolver/internal/wording"
)

// Unreadable isolates the Subscriptions that name an unreadable catalog.
func Unreadable(ns state.Namespace) state.Namespace {
	for _, catalog := range ns.Unreadable {
		var waiting state.Names
		for i := range ns.Subscriptions {
			if s := &ns.Subscriptions[i]; s.Catalog == catalog.Key {
				waiting.Subscriptions = append(waiting.Subscriptions, s.Name)
			}
		}
		ns = ns.Isolated(waiting, state.Waiting, wording.WaitsFor(catalog.Key))
	}
	return ns
}

// Resolve isolates the objects that are in conflicts, and then whatever that
// blocks or whatever needs an unreadable catalog, until the rest resolves. It takes
// the attempt on ns, and returns the final namespace with its successful attempt.
// It fails only if ctx ends.
//
// The loop ends because each round isolates more, and a namespace in which
// everything is isolated has a solution.
func Resolve(ctx context.Context, ns state.Namespace, a state.Attempt, conflicting state.Names) (state.Namespace, state.Attempt, error) {
	var err error
	if conflicting.Len() > 0 {
		ns = ns.Isolated(conflicting, state.Conflicting, "")
		a, err = ns.Solve(ctx)
	}
	for err == nil {
		changed := true
		if a.Solution == nil {
			ns, err = isolateBlocked(ctx, ns, a)
		} else {
			ns, changed = isolateWaiting(ns, a)
		}
		if err != nil || !changed {
			break
		}
		a, err = ns.Solve(ctx)
	}
	return ns, a, err
}

// isolateBlocked isolates the objects that fail only because isolated CSVs must stay as they are.
func isolateBlocked(ctx context.Context, ns state.Namespace, a state.Attempt) (state.Namespace, error) {
	conflicts, err := a.Problem.Conflicts(ctx)
	for _, facts := range conflicts {
		wording.DescribeIn(ns, facts)
		blocked := state.Involved(facts)
		if !anyActive(ns, blocked) {
			blocked = activeProviders(ns, facts)
		}
		ns = ns.Isolated(blocked, state.Blocked, wording.BlockedBy(blockers(ns, facts))+": "+wording.Summary(facts))
	}
	return ns, err
}

// blockers returns the isolated CSVs among facts. One that is linked is named by its Subscription.
func blockers(ns state.Namespace, facts []constraints.Fact) state.Names {
	var names state.Names
	links := ns.Links()
	for i := range facts {
		f := &facts[i]
		if f.Kind != constraints.IsolatedCSV {
			continue
		}
		if j := links.Linker(f.CSV); j >= 0 {
			names.Subscriptions = append(names.Subscriptions, ns.Subscriptions[j].Name)
		} else {
			names.CSVs = append(names.CSVs, f.CSV)
		}
	}
	return names
}

// anyActive reports whether a conflict involves an object that is not isolated
// yet. An isolated Subscription demands nothing, so it is never involved.
func anyActive(ns state.Namespace, involved state.Names) bool {
	return len(involved.Subscriptions) > 0 || slices.ContainsFunc(involved.CSVs, func(name string) bool { return isActiveCSV(ns, name) })
}

func isActiveCSV(ns state.Namespace, name string) bool {
	i := ns.CSVIndex(name)
	return i >= 0 && ns.CSVs[i].Role == state.Active
}

// activeProviders is for a conflict among CSVs that are all isolated already. It
// returns the active CSVs that provide for them, with their Subscriptions. If there
// are none it returns every object, so that isolation still makes progress.
func activeProviders(ns state.Namespace, facts []constraints.Fact) state.Names {
	providers := map[string]bool{}
	for i := range facts {
		for _, provider := range facts[i].Providers {
			if isActiveCSV(ns, provider.CSV) {
				providers[provider.CSV] = true
			}
		}
	}
	everything := len(providers) == 0

	var names state.Names
	for _, c := range ns.CSVs {
		if providers[c.Name] || everything && !c.Copied {
			names.CSVs = append(names.CSVs, c.Name)
		}
	}
	links := ns.Links()
	for i := range ns.Subscriptions {
		if providers[links.Installed(i)] || everything {
			names.Subscriptions = append(names.Subscriptions, ns.Subscriptions[i].Name)
		}
	}
	return names
}
