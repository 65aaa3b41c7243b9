package lifecycle

import (
	"slices"

	"github.com/opsolve/opsolve/resolver"
)

// wantedChanges returns the resolution's changes, without those that only
// Subscriptions being deleted ask for. An upgrade for such a Subscription stays
// if a live Subscription wants another change of its group, since the group may
// be possible only as a whole.
func (p *subscriptionPass) wantedChanges() []*resolver.Change {
	asked, wanted := map[int]bool{}, map[int]bool{} // the groups that any Subscription takes, and that a live one takes
	for i, change := range p.Result.Changes {
		for _, s := range p.subscriptionsTaking(&change) {
			s.change = &p.Result.Changes[i]
			wanted[change.Group] = true
		}
		asked[change.Group] = asked[change.Group] || len(change.Subscriptions) > 0
	}

	var changes []*resolver.Change
	dropped := map[string]bool{}
	for i, change := range slices.Backward(p.Result.Changes) { // dependants first
		required := slices.ContainsFunc(change.RequiredBy, func(d resolver.Dependent) bool { return !dropped[d.Bundle] })
		needed := required || change.Replaces != "" || len(p.subscriptionsTaking(&change)) > 0
		if needed && (wanted[change.Group] || !asked[change.Group]) {
			changes = append(changes, &p.Result.Changes[i])
		} else {
			dropped[change.Bundle] = true
		}
	}
	slices.Reverse(changes)
	return changes
}

// subscriptionsTaking returns the live Subscriptions that get the bundle of
// change.
func (p *subscriptionPass) subscriptionsTaking(change *resolver.Change) []*subscription {
	var subs []*subscription
	for _, name := range change.Subscriptions {
		if s := p.subsByName[name]; s != nil && s.live() {
			subs = append(subs, s)
		}
	}
	return subs
}

// subscriptionsServedBy returns the live Subscriptions that the changes are for:
// those that take one of the changes, or else those whose CSV requires one, or
// else all.
func (p *subscriptionPass) subscriptionsServedBy(changes []*resolver.Change) []*subscription {
	taking, dependents := map[string]bool{}, map[string]bool{}
	for _, change := range changes {
		for _, name := range change.Subscriptions {
			taking[name] = true
		}
		for _, dependent := range change.RequiredBy {
			dependents[dependent.Bundle] = true
		}
	}
	if subs := p.liveSubs(func(s *subscription) bool { return taking[s.Name] }); len(subs) > 0 {
		return subs
	}
	if subs := p.liveSubs(func(s *subscription) bool { return dependents[s.resolution.Installed] }); len(subs) > 0 {
		return subs
	}
	return p.liveSubs(anySubscription)
}

func anySubscription(*subscription) bool { return true }
