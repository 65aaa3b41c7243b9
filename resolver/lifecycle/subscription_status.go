package lifecycle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/opsolve/opsolve/internal/olmrules"
)

// updateSubscriptions completes each Subscription's next status, and returns a
// write for each status that changed.
func (p *subscriptionPass) updateSubscriptions() []Action {
	catalogs, healthKnown := p.catalogHealth()

	var actions []Action
	for _, s := range p.subs {
		p.setState(s)
		if healthKnown {
			p.setCatalogHealth(s, catalogs)
		}
		p.setResolutionFailed(s)
		p.setPlanConditions(s)
		p.setUnpackConditions(s)
		p.setDeprecations(s)
		p.addMissingTimes(s)
		if equality.Semantic.DeepEqual(*s.next, s.Status) {
			continue
		}

		sub := s.DeepCopy()
		sub.SetGroupVersionKind(v1alpha1.SchemeGroupVersion.WithKind(v1alpha1.SubscriptionKind))
		sub.Namespace = p.Request.Namespace
		sub.Status = *s.next
		sub.Status.LastUpdated = p.now
		actions = append(actions, Action{Verb: UpdateStatus, Object: sub, Reason: statusChangeText(&s.Status, s.next)})
	}
	return actions
}

// referredPlan returns the name of the plan that a status refers to, or "".
func referredPlan(status *v1alpha1.SubscriptionStatus) string {
	switch {
	case status.InstallPlanRef != nil:
		return status.InstallPlanRef.Name
	case status.Install != nil:
		return status.Install.Name
	}
	return ""
}

// waitFor records in the status of s that plan installs the named CSV.
func (s *subscription) waitFor(plan *v1alpha1.InstallPlan, csv string) {
	if ref := s.next.InstallPlanRef; ref == nil || ref.Name != plan.Name || ref.UID != plan.UID {
		s.setPlanRef(plan)
		s.next.InstallPlanGeneration = plan.Spec.Generation
	}
	s.next.CurrentCSV = csv
}

func (s *subscription) setPlanRef(plan *v1alpha1.InstallPlan) {
	s.next.InstallPlanRef = &corev1.ObjectReference{
		APIVersion:      v1alpha1.InstallPlanAPIVersion,
		Kind:            v1alpha1.InstallPlanKind,
		Namespace:       cmp.Or(plan.Namespace, s.Namespace),
		Name:            plan.Name,
		UID:             plan.UID,
		ResourceVersion: plan.ResourceVersion,
	}
	s.next.Install = v1alpha1.NewInstallPlanReference(s.next.InstallPlanRef)
}

// setState sets status.state, after it drops a currentCSV that will never come.
func (p *subscriptionPass) setState(s *subscription) {
	status := s.next
	plan := p.plan(referredPlan(status))
	if status.CurrentCSV != "" && !p.chains.Exists(status.CurrentCSV) && p.abandonsPendingCSV(s, plan) {
		status.InstallPlanRef, status.Install, plan = nil, nil, nil
		status.CurrentCSV = p.linkedCSV(status)
	}

	switch {
	case status.CurrentCSV == "":
		status.State = v1alpha1.SubscriptionStateNone
	case p.chains.Exists(status.CurrentCSV):
		status.State = v1alpha1.SubscriptionStateAtLatest
	case plan != nil && planFailed(plan) && olmrules.FailsForward(p.soleGroup()):
		status.State = v1alpha1.SubscriptionStateFailed
	default:
		status.State = v1alpha1.SubscriptionStateUpgradePending
	}
}

// abandonsPendingCSV reports whether s should stop waiting for its currentCSV
// and for plan, which may be nil. It should if a new plan is being created for
// it, or if it needs no change any more and plan is not already running.
func (p *subscriptionPass) abandonsPendingCSV(s *subscription, plan *v1alpha1.InstallPlan) bool {
	if s.hasPlan || !s.live() || !p.resolves(s) {
		return false
	}
	installing := plan != nil && planRunning(plan) && p.hasLiveOwner(plan)
	return s.hasDraftPlan || s.change == nil && !installing
}

// statusChangeText lists what differs between two statuses, for an Action's
// Reason.
func statusChangeText(before, after *v1alpha1.SubscriptionStatus) string {
	var parts []string
	field := func(name, before, after string) {
		if before != after {
			parts = append(parts, name+" "+cmp.Or(after, "cleared"))
		}
	}
	field("state", string(before.State), string(after.State))
	field("currentCSV", before.CurrentCSV, after.CurrentCSV)
	field("installedCSV", before.InstalledCSV, after.InstalledCSV)
	field("installPlanRef", referredPlan(before), referredPlan(after))
	if !equality.Semantic.DeepEqual(before.CatalogHealth, after.CatalogHealth) {
		parts = append(parts, "catalogHealth updated")
	}
	for _, old := range before.Conditions {
		if !slices.ContainsFunc(after.Conditions, func(c v1alpha1.SubscriptionCondition) bool { return c.Type == old.Type }) {
			parts = append(parts, fmt.Sprintf("%s removed", old.Type))
		}
	}
	for _, c := range after.Conditions {
		if slices.ContainsFunc(before.Conditions, c.Equals) {
			continue
		}
		text := fmt.Sprintf("%s=%s", c.Type, c.Status)
		if detail := cmp.Or(c.Message, c.Reason); detail != "" && c.Status == corev1.ConditionTrue {
			text += " (" + strings.Join(strings.Fields(detail), " ") + ")"
		}
		parts = append(parts, text)
	}
	return cmp.Or(strings.Join(parts, "; "), "references and times brought up to date")
}
