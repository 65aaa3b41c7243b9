package diagnose

import (
	"fmt"
	"slices"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/internal/olmrules"
)

// runningSince returns when OLM could first work on a plan. A Manual plan may wait
// days for approval. So if it has no startTime, the last write in its
// managedFields stands for the time of approval.
func (p *plan) runningSince() time.Time {
	if p.object == nil || p.object.Status.StartTime != nil || p.object.Spec.Approval != v1alpha1.ApprovalManual {
		return p.since
	}
	since := p.since
	for _, entry := range p.object.ManagedFields {
		since = latest(since, timeOf(entry.Time))
	}
	return since
}

// afterMending returns the fixes for a plan that can succeed once a person has
// done what mend says. The edits, if any, are that mending.
func (ns *namespace) afterMending(p *plan, mend string, edits ...edit) []Fix {
	if p.phase != v1alpha1.InstallPlanPhaseFailed {
		return []Fix{newFix(Safe, mend+"; OLM is still retrying the plan", edits...)}
	}
	if ns.lostCSV(p) { // resuming would skip the step that created the CSV
		if fixes := ns.replan(p, "first "+mend+"; then", edits...); len(fixes) > 0 {
			return fixes
		}
	}
	// Failed is final only until the status is reset. OLM then resumes at the step that failed.
	resume := patchStatus(p.ref, fields{"phase": v1alpha1.InstallPlanPhaseInstalling, "startTime": nil, "conditions": nil, "message": nil})
	message := "first " + mend + ". Then the command resumes the plan at the failed step; run too early, it only fails again"
	if len(edits) > 0 {
		message = mend + ", then resume the plan at the failed step"
	}
	fixes := []Fix{newFix(Safe, message, append(edits, resume)...)}
	return append(fixes, ns.replan(p, "if the catalog has a fixed bundle by now,")...)
}

// lostCSV reports whether a CSV that the plan created has since been deleted.
func (ns *namespace) lostCSV(p *plan) bool {
	return p.object != nil && ns.collected(kindCSV) && slices.ContainsFunc(p.object.Status.Plan, func(step *v1alpha1.Step) bool {
		return isApplied(step) && step.Resource.Kind == kindCSV && !ns.chains.Exists(step.Resource.Name)
	})
}

func isApplied(step *v1alpha1.Step) bool {
	return step != nil && (step.Status == v1alpha1.StepStatusCreated || step.Status == v1alpha1.StepStatusPresent)
}

// forAuthor returns the fixes for a plan that no change to the cluster can mend.
func (ns *namespace) forAuthor(p *plan, request string) []Fix {
	return append([]Fix{advice("%s", request)}, ns.replan(p, "once the catalog has a fixed bundle,")...)
}

// replan returns the fix that undoes a plan, so that OLM makes a new one from
// today's catalog. Deleting only the plan, or only its CSVs, is not enough,
// because OLM makes a plan only when a Subscription's currentCSV changes. There is
// no fix if the plan's Subscriptions are not known.
func (ns *namespace) replan(p *plan, when string, before ...edit) []Fix {
	if len(p.subscriptions) == 0 {
		return nil
	}
	risk, edits := Safe, slices.Clone(before)
	for _, sub := range p.subscriptions {
		csv := ns.chains.CSV(sub.Status.CurrentCSV)
		switch {
		case csv != nil:
			edits = append(edits, removeRef(refOf(csv)))
			if csv.Status.Phase != v1alpha1.CSVPhasePending && csv.Status.Phase != v1alpha1.CSVPhaseNone {
				risk = Disruptive // it owns the operator's Deployments by now
			}
		case !ns.collected(kindCSV) && sub.Status.State == v1alpha1.SubscriptionStateAtLatest:
			return nil // its CSV exists, and we cannot tell what that CSV replaces
		}
	}
	for _, name := range p.csvs { // dependencies whose Subscriptions the plan did not get to create
		if csv := ns.chains.CSV(name); csv != nil && csv.Status.Phase == v1alpha1.CSVPhasePending && len(ns.subscribers(csv)) == 0 {
			edits = append(edits, removeRef(refOf(csv)))
		}
	}
	for _, sub := range p.subscriptions {
		edits = append(edits, ns.forgetPlan(sub)...)
	}
	// The plan goes last. Its deletion wakes OLM, which could then overwrite the new statuses.
	edits = append(edits, removeRef(p.ref))
	deleted := filtered(edits, func(e edit) bool { return e.Verb == Delete && e.Object.Kind == kindCSV })
	message := when + " reset the Subscription and delete the plan, so that OLM plans again"
	if len(deleted) > 0 {
		message = fmt.Sprintf("%s delete the plan and its CSV %s, and reset the Subscription, so that OLM plans again",
			when, few(mapped(deleted, func(e edit) string { return e.Object.Name })))
	}
	if risk == Disruptive {
		message += "; the operator stops until the new plan has run"
	} else if len(deleted) > 0 {
		message += "; that CSV is not running"
	}
	return []Fix{newFix(risk, message, edits...)}
}

// forgetPlan returns the edits after which a Subscription has no plan and no
// currentCSV, and links the CSV that it had before, if that still exists.
func (ns *namespace) forgetPlan(sub *v1alpha1.Subscription) (edits []edit) {
	if _, generated := sub.Annotations[olmrules.GeneratedByAnnotation]; generated {
		// Otherwise OLM would look for the generating plan, and halt if that is gone.
		edits = append(edits, removeAnnotation(sub, olmrules.GeneratedByAnnotation))
	}
	status := fields{"state": nil, "currentCSV": nil, "installPlanRef": nil, "installplan": nil}
	if previous := ns.previousCSV(sub); previous != nil {
		status["installedCSV"], status["currentCSV"] = previous.Name, previous.Name
	}
	return append(edits, patchSubscriptionStatus(sub, status))
}

// previousCSV returns the CSV that a Subscription had before its currentCSV, or nil.
func (ns *namespace) previousCSV(sub *v1alpha1.Subscription) *v1alpha1.ClusterServiceVersion {
	if current := ns.chains.CSV(sub.Status.CurrentCSV); current != nil {
		return ns.checks.Predecessor(current)
	}
	if installed := ns.chains.CSV(sub.Status.InstalledCSV); installed != nil {
		return installed
	}
	return first(notDeleted(ns.csvs), func(csv *v1alpha1.ClusterServiceVersion) bool {
		return ns.chains.Successor(csv.Name) == nil && slices.Contains(ns.subscribersToPackageOf(csv), sub)
	})
}

// patchSubscriptionStatus adds lastUpdated where it is missing, since the API server refuses a status without it.
func patchSubscriptionStatus(sub *v1alpha1.Subscription, status fields) edit {
	if sub.Status.LastUpdated.IsZero() {
		status["lastUpdated"] = firstSet(sub.CreationTimestamp.Time, time.Unix(0, 0)).UTC().Format(time.RFC3339)
	}
	return patchStatus(refOf(sub), status)
}
