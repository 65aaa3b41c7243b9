package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/constraints"
	"github.com/opsolve/opsolve/internal/olmrules"
	"github.com/opsolve/opsolve/internal/spelling"
	"github.com/opsolve/opsolve/resolver"
)

func findUnlinkedCSV(ns *namespace, csv *v1alpha1.ClusterServiceVersion) *draft {
	if ns.conflictsExplained[refOf(csv)] || len(ns.subscribers(csv)) > 0 || ns.chains.Successor(csv.Name) != nil {
		return nil
	}
	sub := ns.blockedSubscription(csv)
	if sub == nil || ns.conflictsExplained[refOf(sub)] {
		return nil
	}
	d := newDraft(refOf(csv), "%s blocks Subscription %s, which is not linked to it.", refOf(csv), sub.Name)
	d.explains, d.explainsConflictsOf = []Ref{d.object}, append(refsOf(ns.chains.Predecessors(csv)), d.object)
	d.halts(ns)
	if ns.failure.mentions(csv.Name) {
		ns.failure.cite(d)
	}

	if other := ns.linkedCSV(sub); other != nil {
		d.because("The Subscription links %s, and a namespace can run only one operator of package %s", other.Name, sub.Spec.Package)
		d.suggest(newFix(Disruptive, fmt.Sprintf("delete %s, which stops it and any Deployment that it alone owns, and keep %s", csv.Name, other.Name), remove(csv), ns.wake()))
		return d
	}
	d.because("OLM would install package %s a second time. This happens when a Subscription is deleted and created again, or restored without its status", sub.Spec.Package)
	if ns.mayLinkSoon(sub, csv) {
		d.allow(csv.CreationTimestamp.Time, "is not yet linked to Subscription "+sub.Name)
	}
	link, proved := ns.provedFix(resolver.LinkCSV, sub.Name)
	if !proved {
		link = newFix(Safe, fmt.Sprintf("link Subscription %s to %s, which keeps running", sub.Name, csv.Name),
			patchSubscriptionStatus(sub, fields{"currentCSV": csv.Name, "installedCSV": csv.Name}))
	}
	d.suggest(link)
	if deletion, ok := ns.provedFix(resolver.DeleteCSV, csv.Name); ok {
		d.suggest(deletion)
	}
	return d
}

// mayLinkSoon reports whether OLM may be about to link sub to csv. A plan can create
// a CSV just before OLM writes the Subscription's status.
func (ns *namespace) mayLinkSoon(sub *v1alpha1.Subscription, csv *v1alpha1.ClusterServiceVersion) bool {
	if isManifest(sub) {
		return false
	}
	// A plan creates a dependency's CSV and its Subscription, and OLM links the two only afterwards.
	if _, generated := sub.Annotations[olmrules.GeneratedByAnnotation]; generated || ns.planOf(sub) != nil {
		return true
	}
	// A namespace that was restored from a backup has no plans. But a first install also
	// seems to have none if the plans were read too early, so OLM must report the conflict too.
	restored := len(ns.plans) == 0 && ns.failure.mentions(csv.Name)
	return !restored && !csv.CreationTimestamp.Before(&sub.CreationTimestamp)
}

// blockedSubscription returns the Subscription to the package of a CSV that none links, or nil.
func (ns *namespace) blockedSubscription(csv *v1alpha1.ClusterServiceVersion) *v1alpha1.Subscription {
	if subs := notDeleted(ns.subscribersToPackageOf(csv)); len(subs) > 0 {
		return ns.ifBlocked(subs[0], csv)
	}
	if packageOf(csv) != "" {
		return nil
	}
	// Nothing on the CSV names its package, so its conflict must show whose it is.
	for _, conflict := range ns.resolution().conflicts {
		for _, fix := range conflict.Fixes {
			if e := first(fix.Edits, func(e resolver.Edit) bool { return e.Kind == resolver.LinkCSV && e.Value == csv.Name }); e.Name != "" {
				return named(ns.subscriptions, e.Name)
			}
		}
	}
	if f := ns.failure; f != nil && slices.Contains(f.unlinked, csv.Name) {
		return first(ns.subscriptions, func(sub *v1alpha1.Subscription) bool {
			return slices.Contains(f.subscriptions, sub.Name) && !ns.hasInstalled(sub) && isNamedAfter(csv.Name, sub.Spec.Package)
		})
	}
	return nil
}

// ifBlocked returns sub if an unlinked CSV of its package stands in its way, and otherwise nil.
// A Subscription that links another CSV is blocked only if a resolver says so.
func (ns *namespace) ifBlocked(sub *v1alpha1.Subscription, csv *v1alpha1.ClusterServiceVersion) *v1alpha1.Subscription {
	inConflict := slices.ContainsFunc(ns.resolution().conflicts, func(conflict *resolver.Conflict) bool {
		return slices.ContainsFunc(conflict.Facts, func(f constraints.Fact) bool { return f.Kind == constraints.UnlinkedCSV && f.CSV == csv.Name })
	})
	if ns.linkedCSV(sub) == nil || inConflict || ns.failure.mentions(csv.Name) {
		return sub
	}
	return nil
}

// isNamedAfter reports whether a CSV has the usual name for a package, as "etcd.v0.9.4" has for "etcd".
func isNamedAfter(csv, pkg string) bool {
	base, _, _ := strings.Cut(csv, ".")
	return spelling.Alike(base, pkg)
}
