package isolation

import (
	"github.com/opsolve/opsolve/constraints"
	"github.com/opsolve/opsolve/resolver/internal/state"
	"github.com/opsolve/opsolve/resolver/internal/wording"
)

// isolateWaiting isolates the objects whose solution takes a provider from an
// unreadable catalog, and reports whether there were any. Such a catalog counts as
// offering a provider, which has no bundle, for every requirement.
func isolateWaiting(ns state.Namespace, a state.Attempt) (_ state.Namespace, changed bool) {
	if len(ns.Unreadable) == 0 {
		return ns, false
	}
	selectedBy := directSelections(a)
	for _, it := range a.Solution.Chosen {
		if owners, direct := selectedBy[it]; direct {
			walk := dependencyWalk{solution: a.Solution, selectedBy: selectedBy, seen: map[*constraints.Item]bool{}}
			if cause := walk.findWait(it); cause != "" {
				ns, changed = ns.Isolated(owners, state.Waiting, cause), true
			}
		}
	}
	return ns, changed
}

// directSelections maps each bundle that is not a mere dependency to the
// Subscriptions that took it, or to the unlinked CSV that it is.
func directSelections(a state.Attempt) map[*constraints.Item]state.Names {
	selectedBy := map[*constraints.Item]state.Names{}
	for i, sub := range a.Model.Subscriptions {
		taken, _ := a.Solution.Option(i)
		selectedBy[taken] = state.Names{Subscriptions: append(selectedBy[taken].Subscriptions, sub.Name)}
	}
	for _, it := range a.Solution.Chosen {
		if it.CSV != nil && it.CSV.Unlinked {
			selectedBy[it] = state.Names{CSVs: []string{it.Bundle.Name}}
		}
	}
	return selectedBy
}

type dependencyWalk struct {
	solution   *constraints.Solution
	selectedBy map[*constraints.Item]state.Names
	seen       map[*constraints.Item]bool
}

// findWait says which unreadable catalog a bundle or its dependencies wait for, or returns "".
//
// It stops following dependencies at a bundle that another Subscription or an
// unlinked CSV selected directly. If that one is isolated, the next round shows
// whether its dependents fail too.
func (w dependencyWalk) findWait(it *constraints.Item) string {
	for requirement, provider := range w.solution.Providers(it) {
		if provider.Bundle == nil {
			return wording.WaitsToProvide(provider.Catalog, requirement, it.Bundle)
		}
		if _, direct := w.selectedBy[provider]; !direct && !w.seen[provider] {
			w.seen[provider] = true
			if cause := w.findWait(provider); cause != "" {
				return cause
			}
		}
	}
	return ""
}
