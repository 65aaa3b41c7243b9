package lifecycle

import (
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/resolver"
)

const reasonOutdated = "it has not begun, and is no longer the plan that is wanted"

// schedule finds a plan for every change: a running plan, a waiting plan, a
// failed plan, or else a new one. A waiting plan that holds no wanted batch is
// superseded, and will be deleted.
func (p *subscriptionPass) schedule() {
	if !p.resultUsable() || !slices.ContainsFunc(p.subs, (*subscription).live) {
		return
	}
	changes := p.wantedChanges()
	for _, plan := range p.runningPlans(changes) {
		changes = p.changesBeside(plan, changes)
	}

	for _, b := range p.batches(changes) {
		if plan := p.matchingPlan(b, planWaiting); plan != nil {
			p.reused[plan] = b
			p.assign(plan, b.changes...)
		} else if plan := p.matchingPlan(b, planFailed); plan != nil {
			p.blocking[plan] = true
			p.assign(plan, b.changes...)
			for _, s := range p.subscriptionsServedBy(b.changes) {
				s.blockedBy = plan
			}
		} else {
			p.draftPlan(b)
		}
	}

	for _, plan := range p.plans {
		if planWaiting(plan) && p.reused[plan] == nil && !p.servesOnlyFailing(plan, changes) {
			p.superseded[plan] = reasonOutdated
		}
	}
}

// runningPlans returns the approved plans that may finish. Of the approved plans
// that have not started, it supersedes duplicates, and those that are stuck on
// an image that is no longer wanted.
func (p *subscriptionPass) runningPlans(changes []*resolver.Change) []*v1alpha1.InstallPlan {
	approved := slices.DeleteFunc(slices.Clone(p.plans), func(plan *v1alpha1.InstallPlan) bool {
		return !planRunning(plan) || !p.hasLiveOwner(plan) || p.superseded[plan] != ""
	})
	var running []*v1alpha1.InstallPlan
	for _, plan := range approved {
		if planUnstarted(plan) {
			duplicate := slices.IndexFunc(approved, func(other *v1alpha1.InstallPlan) bool {
				return other != plan && sameCSVs(other, plan.Spec.ClusterServiceVersionNames) &&
					(slices.Contains(running, other) || !planUnstarted(other))
			})
			if duplicate >= 0 { // two workers with different views of the namespace each made a plan
				p.superseded[plan] = "it repeats " + approved[duplicate].Name
				continue
			}
			if p.reused[plan] == nil && stuckOnUnwantedImage(plan, changes) {
				p.superseded[plan] = "it cannot be unpacked, and its image is no longer wanted"
				continue
			}
		}
		running = append(running, plan)
	}
	return running
}

// changesBeside returns the changes that can get a new plan while plan is
// running. It leaves out plan's own changes.
//
// The running plan may also be out of date: it installs a.v2, but the resolver
// now chooses a.v3. The changes in the group of a.v3 assume a namespace without
// a.v2, so they are left out too, until the plan ends and the namespace is
// resolved again.
func (p *subscriptionPass) changesBeside(plan *v1alpha1.InstallPlan, changes []*resolver.Change) []*resolver.Change {
	names := plan.Spec.ClusterServiceVersionNames
	unchosen := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return p.chains.Exists(name) || slices.ContainsFunc(p.Result.Changes, func(c resolver.Change) bool { return c.Bundle == name })
	})

	waiting := map[int]bool{}
	for _, change := range changes {
		if slices.Contains(names, change.Bundle) {
			p.assign(plan, change)
			waiting[change.Group] = waiting[change.Group] || len(unchosen) > 0
		} else if i := slices.IndexFunc(unchosen, func(name string) bool { return p.displacedBy(change, name) }); i >= 0 {
			for _, s := range p.subscriptionsTaking(change) {
				s.waitFor(plan, unchosen[i])
				s.hasPlan = true
			}
			waiting[change.Group] = true
		}
	}
	return slices.DeleteFunc(changes, func(change *resolver.Change) bool {
		return waiting[change.Group] || slices.Contains(names, change.Bundle)
	})
}

// displacedBy reports whether installing the named CSV takes the place of
// change: both are for the same Subscription, or the CSV is a newer release of
// the same package than the installed one.
func (p *subscriptionPass) displacedBy(change *resolver.Change, csv string) bool {
	if slices.ContainsFunc(p.subscriptionsTaking(change), func(s *subscription) bool { return s.next.CurrentCSV == csv }) {
		return true
	}
	other, installed := change.Entry.Channel.Package.Bundle(csv), p.chains.CSV(change.Replaces)
	return other != nil && (installed == nil || other.Version.GT(installed.Spec.Version.Version))
}

// matchingPlan returns a plan that satisfies inPhase, has a live owner and
// matches b, or nil. Of several it returns the oldest, so that all workers
// agree.
func (p *subscriptionPass) matchingPlan(b *batch, inPhase func(*v1alpha1.InstallPlan) bool) *v1alpha1.InstallPlan {
	for _, plan := range p.plans {
		if inPhase(plan) && p.hasLiveOwner(plan) && b.matches(plan) {
			return plan
		}
	}
	return nil
}

// servesOnlyFailing reports whether every Subscription that refers to plan fails
// to resolve, which Policy.Isolate allows. Such a plan is kept, since they may
// want it again when their catalog is back.
func (p *subscriptionPass) servesOnlyFailing(plan *v1alpha1.InstallPlan, changes []*resolver.Change) bool {
	users := p.liveSubs(func(s *subscription) bool { return referredPlan(&s.Status) == plan.Name })
	return len(users) > 0 && !slices.ContainsFunc(users, p.resolves) &&
		!slices.ContainsFunc(changes, func(c *resolver.Change) bool { return planLists(plan, c.Bundle) })
}

// assign makes the Subscriptions that take the changes wait for plan.
func (p *subscriptionPass) assign(plan *v1alpha1.InstallPlan, changes ...*resolver.Change) {
	for _, change := range changes {
		for _, s := range p.subscriptionsTaking(change) {
			s.waitFor(plan, change.Bundle)
			s.hasPlan = true
		}
	}
}

// highestGeneration returns the highest plan generation in the namespace. It
// counts plans that are being deleted, and those that only a Subscription still
// records, so that no number is used twice.
func (p *subscriptionPass) highestGeneration() int {
	highest := 0
	for _, s := range p.subs {
		highest = max(highest, s.Status.InstallPlanGeneration)
	}
	for _, plan := range p.InstallPlans {
		if plan != nil && p.inNamespace(plan) {
			highest = max(highest, plan.Spec.Generation)
		}
	}
	return highest
}
