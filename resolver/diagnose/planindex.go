package diagnose

import (
	"cmp"
	"slices"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/opsolve/opsolve/internal/olmrules"
)

// A plan is an InstallPlan or, if InstallPlans were not collected, what a Subscription's conditions say of one.
type plan struct {
	ref    Ref
	object *v1alpha1.InstallPlan // nil if it was not collected

	phase   v1alpha1.InstallPlanPhase
	message string    // its error, if it has one
	since   time.Time // when it began to run, or else when it was created
	csvs    []string  // the CSVs that it installs, sorted

	subscriptions []*v1alpha1.Subscription // those that refer to it
}

func (p *plan) awaitsApproval() bool {
	return p.phase == v1alpha1.InstallPlanPhaseRequiresApproval && (p.object == nil || !p.object.Spec.Approved)
}

// isRunning reports whether OLM should be working on the plan.
func (p *plan) isRunning() bool {
	return !p.awaitsApproval() && p.phase != v1alpha1.InstallPlanPhaseComplete && p.phase != v1alpha1.InstallPlanPhaseFailed
}

// planName returns the name of the plan that a Subscription refers to, or "".
func planName(sub *v1alpha1.Subscription) string {
	switch status := sub.Status; {
	case status.InstallPlanRef != nil:
		return status.InstallPlanRef.Name
	case status.Install != nil:
		return status.Install.Name
	default:
		return ""
	}
}

// planOf returns the plan that a Subscription refers to or is about to, or nil.
func (ns *namespace) planOf(sub *v1alpha1.Subscription) *plan {
	name := cmp.Or(planName(sub), sub.Annotations[olmrules.GeneratedByAnnotation])
	return first(ns.plans, func(p *plan) bool { return p.ref.Name == name })
}

func (ns *namespace) findPlans() []*plan {
	ns.plans = mapped(notDeleted(in(ns.name, ns.objects.InstallPlans)), newPlan)
	for _, sub := range ns.subscriptions {
		p := ns.planOf(sub)
		if p == nil && !ns.collected(kindInstallPlan) {
			if p = ns.planFromConditions(sub); p != nil {
				ns.plans = append(ns.plans, p)
			}
		}
		if p != nil {
			p.subscriptions = append(p.subscriptions, sub)
		}
		if p != nil && p.object == nil && sub.Status.CurrentCSV != "" {
			p.csvs = append(p.csvs, sub.Status.CurrentCSV)
		}
	}
	return ns.plans
}

func newPlan(object *v1alpha1.InstallPlan) *plan {
	p := &plan{
		ref:     refOf(object),
		object:  object,
		phase:   object.Status.Phase,
		message: object.Status.Message,
		since:   firstSet(timeOf(object.Status.StartTime), object.CreationTimestamp.Time),
		csvs:    slices.Clone(object.Spec.ClusterServiceVersionNames),
	}
	for _, c := range object.Status.Conditions {
		if c.Status == corev1.ConditionFalse {
			p.message = cmp.Or(c.Message, p.message, string(c.Reason))
		}
	}
	for _, lookup := range object.Status.BundleLookups {
		p.csvs = append(p.csvs, lookup.Identifier)
	}
	slices.Sort(p.csvs)
	p.csvs = filtered(distinct(p.csvs), func(name string) bool { return name != "" })
	return p
}

// planFromConditions returns nil if a Subscription's conditions show no unfinished plan.
func (ns *namespace) planFromConditions(sub *v1alpha1.Subscription) *plan {
	failed, pending := condition(sub, v1alpha1.SubscriptionInstallPlanFailed), condition(sub, v1alpha1.SubscriptionInstallPlanPending)
	p := &plan{ref: ns.refTo(kindInstallPlan, planName(sub))}
	switch {
	case p.ref.Name == "":
		return nil
	case failed != nil:
		p.phase, p.message = v1alpha1.InstallPlanPhaseFailed, cmp.Or(failed.Message, failed.Reason)
	case pending != nil && sub.Status.State != v1alpha1.SubscriptionStateAtLatest:
		// The condition's reason is the plan's phase.
		p.phase, p.message = v1alpha1.InstallPlanPhase(pending.Reason), pending.Message
		if !isManifest(sub) {
			p.since = firstSet(timeOf(pending.LastTransitionTime), sub.Status.LastUpdated.Time)
		}
	default:
		return nil
	}
	return p
}

// aboutPlan records what a plan that has not finished stops and explains.
func (ns *namespace) aboutPlan(d *draft, p *plan) {
	d.affects = append(d.affects, refsOf(p.subscriptions)...)
	d.explains = append(append(d.explains, p.ref), refsOf(p.subscriptions)...)
	for _, sub := range p.subscriptions {
		// An upgrade whose new CSV was deleted leaves the old one Replacing, and perhaps unlinked.
		if old := ns.previousCSV(sub); old != nil && old.Status.Phase == v1alpha1.CSVPhaseReplacing {
			d.explains, d.explainsConflictsOf = append(d.explains, refOf(old)), append(d.explainsConflictsOf, refOf(old))
			if ns.failure.mentions(old.Name) {
				d.halts(ns)
			}
		}
	}
	if !p.awaitsApproval() {
		for _, name := range p.csvs {
			if csv := ns.chains.CSV(name); csv != nil && csv.Status.Phase != v1alpha1.CSVPhaseSucceeded {
				ns.aboutCSV(d, csv)
			}
		}
	}
	if ns.allAwaitPlans() {
		d.explains = append(d.explains, ns.ref())
	}
}

// allAwaitPlans reports whether every Subscription waits for a plan. OLM then
// neither resolves the namespace nor clears an old failure.
func (ns *namespace) allAwaitPlans() bool {
	return !slices.ContainsFunc(ns.subscriptions, func(sub *v1alpha1.Subscription) bool {
		return sub.Status.State != v1alpha1.SubscriptionStateUpgradePending || planName(sub) == ""
	})
}
