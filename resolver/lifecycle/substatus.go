package lifecycle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

// updateSubscriptions derives the rest of each status, and writes those that changed.
func (p *subscriptionPass) updateSubscriptions() []Action {
	catalogs, healthKnown := p.catalogHealth()
	replacing := p.replacementUnderWay()

	var actions []Action
	for _, s := range p.subs {
		p.setState(s)
		if healthKnown {
			p.setCatalogHealth(s, catalogs)
		}
		p.setResolutionFailed(s, replacing)
		p.setPlanConditions(s)
		p.setUnpackConditions(s)
		p.setDeprecations(s)
		p.stampConditions(s)
		if equality.Semantic.DeepEqual(*s.next, s.Status) {
			continue
		}

		sub := s.DeepCopy()
		sub.SetGroupVersionKind(v1alpha1.SchemeGroupVersion.WithKind(v1alpha1.SubscriptionKind))
		sub.Namespace = p.Request.Namespace
		sub.Status = *s.next
		sub.Status.LastUpdated = p.now
		actions = append(actions, Action{Verb: UpdateStatus, Object: sub, Reason: describeStatusChange(&s.Status, s.next)})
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

// pointAt records that plan installs the named CSV for s.
func (s *subscriber) pointAt(plan *v1alpha1.InstallPlan, csv string) {
	if ref := s.next.InstallPlanRef; ref == nil || ref.Name != plan.Name || ref.UID != plan.UID {
		s.refer(plan)
		s.next.InstallPlanGeneration = plan.Spec.Generation
	}
	s.next.CurrentCSV = csv
}

func (s *subscriber) refer(plan *v1alpha1.InstallPlan) {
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

func (p *subscriptionPass) setState(s *subscriber) {
	status := s.next
	plan := p.plan(referredPlan(status))
	if status.CurrentCSV != "" && p.csvs[status.CurrentCSV] == nil && p.stopsWaiting(s, plan) {
		status.InstallPlanRef, status.Install, plan = nil, nil, nil
		status.CurrentCSV = p.linkedCSV(status)
	}

	switch {
	case status.CurrentCSV == "":
		status.State = v1alpha1.SubscriptionStateNone
	case p.csvs[status.CurrentCSV] != nil:
		status.State = v1alpha1.SubscriptionStateAtLatest
	case plan != nil && planFailed(plan) && p.failsForward():
		status.State = v1alpha1.SubscriptionStateFailed
	default:
		status.State = v1alpha1.SubscriptionStateUpgradePending
	}
}

// stopsWaiting reports whether s should give up the CSV that it waits for, and
// its plan, which may be nil: it is to have another plan, or to keep what it has.
func (p *subscriptionPass) stopsWaiting(s *subscriber, plan *v1alpha1.InstallPlan) bool {
	if s.assigned || !s.live() || !p.decidedFor(s) {
		return false
	}
	onItsWay := plan != nil && planRuns(plan) && p.hasLiveOwner(plan)
	return s.drafted || s.change == nil && !onItsWay
}

func (p *subscriptionPass) failsForward() bool {
	group := p.soleGroup()
	return group != nil && group.UpgradeStrategy() == operatorsv1.UpgradeStrategyUnsafeFailForward
}

// describeStatusChange lists what differs between two statuses, for people.
func describeStatusChange(before, after *v1alpha1.SubscriptionStatus) string {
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
