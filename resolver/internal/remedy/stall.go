package remedy

import (
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/internal/kubectl"
	"github.com/opsolve/opsolve/internal/olmrules"
	"github.com/opsolve/opsolve/resolver/internal/state"
)

// A fix that satisfies the resolver can still do nothing on a cluster, because
// OLM does not resolve again. This file adds the steps that make it.

// statusResets returns the edits that stop Subscriptions waiting for a CSV that
// will not come. While every Subscription waits with a reference to an
// InstallPlan, OLM skips resolution. Nor does it plan a bundle that is already a
// Subscription's currentCSV.
func statusResets(before state.Namespace, edits []state.Edit, involved state.Names, after state.Attempt) []state.Edit {
	var resets []state.Edit
	edited := before.Apply(edits)
	for i := range edited.Subscriptions {
		s := &edited.Subscriptions[i]
		status := &s.Object.Status
		if edited.CSVIndex(status.CurrentCSV) >= 0 || status.CurrentCSV == "" && status.State != v1alpha1.SubscriptionStateUpgradePending {
			continue // it waits for nothing
		}
		choice, _ := after.ChoiceOf(s.Name)
		takesSameBundle := choice.Taken != nil && choice.Taken.Bundle.Name == status.CurrentCSV
		hasPlan := status.InstallPlanRef != nil || status.Install != nil
		touched := slices.ContainsFunc(edits, func(e state.Edit) bool {
			return e == deleteCSV(status.CurrentCSV) || e == deleteCSV(status.InstalledCSV) || !e.IsDeletion() && e.Name == s.Name
		})
		planIsOutdated := hasPlan && !takesSameBundle && slices.Contains(involved.Subscriptions, s.Name)
		if !planIsOutdated && (!touched || !hasPlan && !takesSameBundle) {
			continue
		}
		if _, generated := s.Object.Annotations[olmrules.GeneratedByAnnotation]; generated {
			// With no reference in the status, OLM would go back to the plan that this names.
			resets = append(resets, state.Edit{Kind: state.RemoveAnnotation, Name: s.Name, Value: olmrules.GeneratedByAnnotation})
		}
		resets = append(resets, state.Edit{Kind: state.ResetStatus, Name: s.Name})
	}
	return resets
}

// withWakeCommands returns a copy of conflicts in which each fix that ends with a
// deletion also writes to a remaining Subscription. A deletion alone does not make
// OLM resolve before its next resync.
func withWakeCommands(ns state.Namespace, conflicts []Conflict) []Conflict {
	deletedByFirstFix := map[string]bool{}
	for _, c := range conflicts {
		for _, step := range c.Fixes[0].Steps {
			if step.Kind == state.DeleteSubscription {
				deletedByFirstFix[step.Name] = true
			}
		}
	}
	conflicts = slices.Clone(conflicts)
	for i := range conflicts {
		c := &conflicts[i]
		c.Fixes = slices.Clone(c.Fixes)
		for j := range c.Fixes {
			fix := &c.Fixes[j]
			last := fix.Steps[len(fix.Steps)-1]
			if !last.IsDeletion() {
				continue
			}
			remains := func(name string) bool {
				return !fix.deletesSubscription(name) && (!deletedByFirstFix[name] || c.Fixes[0].deletesSubscription(name))
			}
			for k := range ns.Subscriptions {
				if s := &ns.Subscriptions[k]; remains(s.Name) {
					fix.Wake = kubectl.Wake(ns.Namespace, s.Object, last.Name)
					break
				}
			}
		}
	}
	return conflicts
}

func (f *Fix) deletesSubscription(name string) bool {
	return slices.ContainsFunc(f.Steps, func(s Step) bool { return s.Edit == deleteSubscription(name) })
}
