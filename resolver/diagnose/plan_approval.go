package diagnose

import (
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/resolver/internal/wording"
)

func findAwaitingApproval(ns *namespace, p *plan) *draft {
	if !p.awaitsApproval() || len(p.subscriptions) == 0 && ns.collected(kindSubscription) {
		return nil
	}
	d := newDraft(p.ref, "%s awaits approval.", p.ref)
	d.because("It installs %s", few(ns.plannedChanges(p)))
	if len(p.csvs) > 1 {
		d.cite(p.ref, "it installs "+wording.List(p.csvs, 0, "and"))
	}
	ns.aboutPlan(d, p)

	manual := filtered(ns.subscriptions, func(sub *v1alpha1.Subscription) bool { return sub.GetInstallPlanApproval() == v1alpha1.ApprovalManual })
	switch {
	case !ns.collected(kindSubscription) && len(ns.subscriptions) == 0:
	case len(manual) == 0:
		d.severity = Error
		d.because("Every Subscription is Automatic now, but this older plan still needs approval")
	case slices.ContainsFunc(p.subscriptions, func(sub *v1alpha1.Subscription) bool { return !slices.Contains(manual, sub) }):
		d.because("Approval is Manual for %s, and that holds every plan of the namespace", wording.Subscriptions(namesOf(manual)))
	default:
		d.because("Approval is Manual for %s", wording.Subscriptions(namesOf(manual)))
	}

	d.suggest(newFix(Safe, "approve the plan, which installs "+few(ns.plannedChanges(p)), edit{Step: Step{Patch, p.ref, kubectlObject(p.ref).Patch(fields{"spec": fields{"approved": true}})}}))
	return d
}

// plannedChanges names the CSVs of a plan, and says which are upgrades.
func (ns *namespace) plannedChanges(p *plan) []string {
	return mapped(p.csvs, func(csv string) string {
		sub := first(ns.subscriptions, func(sub *v1alpha1.Subscription) bool { return sub.Status.CurrentCSV == csv })
		if sub == nil || !ns.hasInstalled(sub) || sub.Status.InstalledCSV == csv {
			return csv
		}
		return csv + " (an upgrade from " + sub.Status.InstalledCSV + ")"
	})
}

func findSupersededPlan(ns *namespace, p *plan) *draft {
	if !p.awaitsApproval() || len(p.subscriptions) > 0 || ns.explained[p.ref] {
		return nil
	}
	d := newDraft(p.ref, "%s awaits approval, but no Subscription refers to it.", p.ref)
	d.because("Approving it would install %s, which may be out of date", few(p.csvs))
	d.explains = []Ref{p.ref}
	// OLM creates a plan just before it points Subscriptions at it. But only the newest plan can be that young.
	if !slices.ContainsFunc(ns.plans, func(other *plan) bool {
		return other.object != nil && other.object.Spec.Generation > p.object.Spec.Generation
	}) {
		d.allow(p.since, "has no Subscription yet")
	}
	d.suggest(newFix(Safe, "delete the plan, so that nobody approves it by mistake", removeRef(p.ref)))
	return d
}
