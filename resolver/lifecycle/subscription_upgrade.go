package lifecycle

import (
	"slices"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/constraints"
	"github.com/opsolve/opsolve/resolver"
)

// During an upgrade, the old CSV and the new one exist side by side. The
// resolver sees a conflict between them, and the namespace installs nothing else
// until the old CSV is gone. This file tells when that conflict is worth a condition.

// stallTimeout is how long a new CSV may take to replace the old one before the
// upgrade counts as stalled.
const stallTimeout = 5 * time.Minute

// RecheckAfter returns how soon the answer of [Subscriptions] can change
// although no object does, or 0 if it cannot. That happens when an upgrade has
// taken so long that it counts as stalled. Ask again after that time.
func RecheckAfter(in SubscriptionInput, now time.Time) time.Duration {
	if in.Result == nil {
		return 0
	}
	p := newSubscriptionPass(in, now)
	var soonest time.Duration
	for _, conflict := range in.Result.Conflicts {
		if csv := p.upgradeBehind(conflict); csv != nil && !csv.CreationTimestamp.IsZero() {
			if left := p.timeToStall(csv); left > 0 && (soonest == 0 || left < soonest) {
				soonest = left
			}
		}
	}
	return soonest
}

// upgradeBehind returns the new CSV of the upgrade that causes a conflict. It
// returns nil if the conflict has another cause, or if the new CSV has failed.
func (p *subscriptionPass) upgradeBehind(conflict resolver.Conflict) *v1alpha1.ClusterServiceVersion {
	for _, fact := range conflict.Facts {
		unlinked := p.chains.CSV(fact.CSV)
		if fact.Kind != constraints.UnlinkedCSV || unlinked == nil {
			continue
		}
		newest := p.chains.Newest(unlinked)
		if newest != nil && newest.Status.Phase != v1alpha1.CSVPhaseFailed && len(p.chains.Predecessors(newest)) > 0 {
			return newest
		}
	}
	return nil
}

// excuses reports whether s need not report a conflict, because the conflict is
// the normal course of an upgrade: that of s itself, or one that has not stalled.
func (p *subscriptionPass) excuses(conflict resolver.Conflict, s *subscription) bool {
	csv := p.upgradeBehind(conflict)
	if csv == nil {
		return false
	}
	linked := p.chains.CSV(p.linkedCSV(s.next))
	return linked != nil && p.chains.Newest(linked) == csv || !p.stalled(csv)
}

// stalled reports whether the upgrade to csv is not expected to end by itself:
// the old operator holds it back, csv lacks something that no running plan will
// bring, or the time is up.
func (p *subscriptionPass) stalled(csv *v1alpha1.ClusterServiceVersion) bool {
	installing := slices.ContainsFunc(p.plans, func(plan *v1alpha1.InstallPlan) bool { return planRunning(plan) && planLists(plan, csv.Name) })
	return pendingFor(csv, v1alpha1.CSVReasonOperatorConditionNotUpgradeable) ||
		pendingFor(csv, v1alpha1.CSVReasonRequirementsNotMet) && !installing ||
		!csv.CreationTimestamp.IsZero() && p.timeToStall(csv) <= 0
}

func (p *subscriptionPass) timeToStall(csv *v1alpha1.ClusterServiceVersion) time.Duration {
	return csv.CreationTimestamp.Add(stallTimeout).Sub(p.now.Time)
}

func pendingFor(csv *v1alpha1.ClusterServiceVersion, reason v1alpha1.ConditionReason) bool {
	return csv.Status.Phase == v1alpha1.CSVPhasePending && csv.Status.Reason == reason
}
