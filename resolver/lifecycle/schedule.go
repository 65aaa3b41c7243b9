package lifecycle

import (
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/resolver"
)

// schedule finds a plan for every change: one that is being installed, one
// that waits, one that failed, or else a new one. Plans that wait for anything
// else are superseded.
func (p *subscriptionPass) schedule() {
	if !p.decided() || !slices.ContainsFunc(p.subs, (*subscriber).live) {
		return
	}
	changes := p.wantedChanges()
	for _, plan := range p.runningPlans(changes) {
		changes = p.leaveToFinish(plan, changes)
	}

	generation := p.highestGeneration()
	for _, b := range p.batches(changes) {
		if plan := p.planFor(b, planWaits); plan != nil {
			p.reused[plan] = b
			p.assign(plan, b.changes...)
		} else if plan := p.planFor(b, planFailed); plan != nil {
			p.blocking[plan] = true
			p.assign(plan, b.changes...)
			for _, s := range p.concerned(b.changes) {
				s.blockedBy = plan
			}
		} else {
			generation++
			p.draft(b, generation)
		}
	}

	for _, plan := range p.plans {
		if planWaits(plan) && p.reused[plan] == nil && !p.awaitsDecision(plan, changes) {
			p.superseded[plan] = "it has not begun, and is no longer the plan that is wanted"
		}
	}
}

// wantedChanges returns the resolution's changes, less those that only
// Subscriptions being deleted ask for. Such an upgrade stays if its group does,
// since the others may be possible only with it.
func (p *subscriptionPass) wantedChanges() []*resolver.Change {
	asked, wanted := map[int]bool{}, map[int]bool{} // groups, by any Subscription and by a live one
	for i, change := range p.Result.Changes {
		for _, s := range p.takers(&change) {
			s.change = &p.Result.Changes[i]
			wanted[change.Group] = true
		}
		asked[change.Group] = asked[change.Group] || len(change.Subscriptions) > 0
	}

	var changes []*resolver.Change
	dropped := map[string]bool{}
	for i, change := range slices.Backward(p.Result.Changes) { // dependants first
		required := slices.ContainsFunc(change.RequiredBy, func(d resolver.Dependent) bool { return !dropped[d.Bundle] })
		needed := required || change.Replaces != "" || len(p.takers(&change)) > 0
		if needed && (wanted[change.Group] || !asked[change.Group]) {
			changes = append(changes, &p.Result.Changes[i])
		} else {
			dropped[change.Bundle] = true
		}
	}
	slices.Reverse(changes)
	return changes
}

// runningPlans returns the plans that are left to finish. It supersedes the
// approved plans that have changed nothing yet and are better gone.
func (p *subscriptionPass) runningPlans(changes []*resolver.Change) []*v1alpha1.InstallPlan {
	approved := slices.DeleteFunc(slices.Clone(p.plans), func(plan *v1alpha1.InstallPlan) bool {
		return !planRuns(plan) || !p.hasLiveOwner(plan)
	})
	var running []*v1alpha1.InstallPlan
	for _, plan := range approved {
		if planUntouched(plan) {
			twin := slices.IndexFunc(approved, func(other *v1alpha1.InstallPlan) bool {
				return other != plan && sameCSVs(other, plan.Spec.ClusterServiceVersionNames) &&
					(slices.Contains(running, other) || !planUntouched(other))
			})
			if twin >= 0 { // workers with different views of the namespace raced
				p.superseded[plan] = "it repeats " + approved[twin].Name
				continue
			}
			if unpackFailedForGood(plan, changes) {
				p.superseded[plan] = "it cannot be unpacked, and its image is no longer wanted"
				continue
			}
		}
		running = append(running, plan)
	}
	return running
}

// leaveToFinish returns the changes that can be planned while plan is being
// installed. If the plan is yet to install something that the resolution did
// not choose, the changes near it were chosen for a namespace that will not
// come to be, and their groups wait.
func (p *subscriptionPass) leaveToFinish(plan *v1alpha1.InstallPlan, changes []*resolver.Change) []*resolver.Change {
	names := plan.Spec.ClusterServiceVersionNames
	unchosen := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return p.csvs[name] != nil || slices.ContainsFunc(p.Result.Changes, func(c resolver.Change) bool { return c.Bundle == name })
	})

	waiting := map[int]bool{}
	for _, change := range changes {
		if slices.Contains(names, change.Bundle) {
			p.assign(plan, change)
			waiting[change.Group] = waiting[change.Group] || len(unchosen) > 0
		} else if i := slices.IndexFunc(unchosen, func(name string) bool { return p.rivals(change, name) }); i >= 0 {
			for _, s := range p.takers(change) {
				s.pointAt(plan, unchosen[i])
				s.assigned = true
			}
			waiting[change.Group] = true
		}
	}
	return slices.DeleteFunc(changes, func(change *resolver.Change) bool {
		return waiting[change.Group] || slices.Contains(names, change.Bundle)
	})
}

// rivals reports whether the named CSV, once installed, takes the place that
// change was chosen for.
func (p *subscriptionPass) rivals(change *resolver.Change, csv string) bool {
	if slices.ContainsFunc(p.takers(change), func(s *subscriber) bool { return s.next.CurrentCSV == csv }) {
		return true
	}
	rival, installed := change.Entry.Channel.Package.Bundle(csv), p.csvs[change.Replaces]
	return rival != nil && (installed == nil || rival.Version.GT(installed.Spec.Version.Version))
}

// planFor returns the plan in that stage, with a live owner, that holds b.
// Of several it takes the oldest, as every worker will.
func (p *subscriptionPass) planFor(b *batch, inStage func(*v1alpha1.InstallPlan) bool) *v1alpha1.InstallPlan {
	for _, plan := range p.plans {
		if inStage(plan) && p.hasLiveOwner(plan) && b.heldBy(plan) {
			return plan
		}
	}
	return nil
}

// awaitsDecision reports whether plan serves only Subscriptions that fail for
// now, under Policy.Isolate. They may want it again when their catalog is back.
func (p *subscriptionPass) awaitsDecision(plan *v1alpha1.InstallPlan, changes []*resolver.Change) bool {
	users := p.liveSubs(func(s *subscriber) bool { return referredPlan(&s.Status) == plan.Name })
	return len(users) > 0 && !slices.ContainsFunc(users, p.decidedFor) &&
		!slices.ContainsFunc(changes, func(c *resolver.Change) bool {
			return slices.Contains(plan.Spec.ClusterServiceVersionNames, c.Bundle)
		})
}

// assign points the Subscriptions that take the changes at plan.
func (p *subscriptionPass) assign(plan *v1alpha1.InstallPlan, changes ...*resolver.Change) {
	for _, change := range changes {
		for _, s := range p.takers(change) {
			s.pointAt(plan, change.Bundle)
			s.assigned = true
		}
	}
}

// takers returns the live Subscriptions that take change.
func (p *subscriptionPass) takers(change *resolver.Change) []*subscriber {
	var subs []*subscriber
	for _, name := range change.Subscriptions {
		if s := p.subsByName[name]; s != nil && s.live() {
			subs = append(subs, s)
		}
	}
	return subs
}

// concerned returns the live Subscriptions that the changes are for: those
// that take one, or else those whose CSV requires one, or else all.
func (p *subscriptionPass) concerned(changes []*resolver.Change) []*subscriber {
	takers, dependents := map[string]bool{}, map[string]bool{}
	for _, change := range changes {
		for _, name := range change.Subscriptions {
			takers[name] = true
		}
		for _, dependent := range change.RequiredBy {
			dependents[dependent.Bundle] = true
		}
	}
	if subs := p.liveSubs(func(s *subscriber) bool { return takers[s.Name] }); len(subs) > 0 {
		return subs
	}
	if subs := p.liveSubs(func(s *subscriber) bool { return dependents[s.resolved.Installed] }); len(subs) > 0 {
		return subs
	}
	return p.liveSubs(anySubscriber)
}

func anySubscriber(*subscriber) bool { return true }

// highestGeneration counts plans that are being deleted, and those that only a
// Subscription remembers, so that no number is given out twice.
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
