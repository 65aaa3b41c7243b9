package diagnose

import (
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/opsolve/opsolve/internal/olmrules"
)

func findPlanMissing(ns *namespace, sub *v1alpha1.Subscription) *draft {
	name, generated := sub.Annotations[olmrules.GeneratedByAnnotation]
	if !generated || planName(sub) != "" || ns.planOf(sub) != nil || isManifest(sub) && !ns.collected(kindInstallPlan) {
		return nil
	}
	if !isManifest(sub) && !ns.collected(kindInstallPlan) && ns.halted() {
		return nil // the plan may well exist, and OLM has had no chance to link it
	}
	d := newDraft(refOf(sub), "%s names InstallPlan %s, which %s.", refOf(sub), name, ns.goneOrSeemsSo(kindInstallPlan))
	d.because("OLM looks for the plan in the annotation %s, and silently skips the whole namespace when that fails", olmrules.GeneratedByAnnotation)
	d.explains = []Ref{d.object}
	d.halts(ns)
	if !isManifest(sub) {
		d.allow(sub.CreationTimestamp.Time, "is not yet linked to InstallPlan "+name)
	}
	ns.citeUncollected(d, kindInstallPlan)
	d.suggest(newFix(Safe, "remove the annotation, which does no harm even if the plan exists", removeAnnotation(sub, olmrules.GeneratedByAnnotation)))
	return d
}

func findCSVMissing(ns *namespace, sub *v1alpha1.Subscription) *draft {
	name, p := sub.Status.CurrentCSV, ns.planOf(sub)
	// Deleting a CSV does not wake OLM, so the state can stay AtLatestKnown for a while.
	unnoticed := sub.Status.State == v1alpha1.SubscriptionStateAtLatest
	if name == "" || isManifest(sub) || ns.chains.Exists(name) || ns.explained[refOf(sub)] ||
		p != nil && p.phase != v1alpha1.InstallPlanPhaseComplete || unnoticed && !ns.collected(kindCSV) {
		return nil
	}
	d := newDraft(refOf(sub), "%s waits for CSV %s, which %s.", refOf(sub), name, ns.goneOrSeemsSo(kindCSV))
	d.affects, d.explains = []Ref{d.object}, []Ref{d.object}
	since := sub.Status.LastUpdated.Time
	if p == nil {
		d.because("Its InstallPlan %s too, and OLM makes no new one for the same CSV", ns.goneOrSeemsSo(kindInstallPlan))
		ns.citeUncollected(d, kindInstallPlan)
	} else {
		d.because("InstallPlan %s is complete, and OLM makes no new one for the same CSV", p.ref.Name)
		since = latest(since, p.since)
	}
	ns.citeUncollected(d, kindCSV)
	d.allow(firstSet(since, sub.CreationTimestamp.Time), "waits for CSV "+name)
	if ns.allAwaitPlans() {
		d.explains = append(d.explains, ns.ref())
	}

	message := "reset the Subscription's status, so that OLM installs the operator again"
	if previous := ns.previousCSV(sub); previous != nil {
		message = "link the Subscription to " + previous.Name + " again, so that OLM plans its upgrade anew"
		d.explains, d.explainsConflictsOf = append(d.explains, refOf(previous)), []Ref{refOf(previous)}
		if ns.failure.mentions(previous.Name) {
			d.halts(ns)
		}
	} else if start := sub.Spec.StartingCSV; start != "" && start != name {
		message += ". OLM will install the old startingCSV " + start + " and upgrade from there, so clear spec.startingCSV first unless you want that"
	}
	d.suggest(newFix(Safe, message, ns.forgetPlan(sub)...))
	return d
}

// goneOrSeemsSo words the absence of an object, which is certain only if its kind was collected.
func (ns *namespace) goneOrSeemsSo(kind string) string {
	if ns.collected(kind) {
		return "is gone"
	}
	return "seems to be gone"
}

// citeUncollected notes that an object is taken to be missing although its kind was not collected.
func (ns *namespace) citeUncollected(d *draft, kind string) {
	if !ns.collected(kind) {
		d.cite(d.object, kind+"s were not collected, so this rests on how long the Subscription has waited")
	}
}

func findHarmless(ns *namespace, sub *v1alpha1.Subscription) *draft {
	csv, p := ns.linkedCSV(sub), ns.planOf(sub)
	if csv == nil || csv.Status.Phase != v1alpha1.CSVPhaseSucceeded || sub.Status.State != v1alpha1.SubscriptionStateAtLatest ||
		p != nil && p.phase != v1alpha1.InstallPlanPhaseComplete {
		return nil
	}
	leftover := first(sub.Status.Conditions, func(c v1alpha1.SubscriptionCondition) bool {
		return c.Status == corev1.ConditionTrue &&
			slices.Contains([]v1alpha1.SubscriptionConditionType{v1alpha1.SubscriptionInstallPlanMissing, v1alpha1.SubscriptionInstallPlanPending}, c.Type)
	})
	if leftover.Type == "" {
		return nil
	}
	d := newDraft(refOf(sub), "%s has a leftover condition %s.", refOf(sub), leftover.Type)
	d.because("Its operator %s works, and nothing needs doing", csv.Name)
	return d
}
