package lifecycle

import (
	"cmp"
	"slices"
	"time"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/opsolve/opsolve/resolver"
)

// SubscriptionInput is what a controller observed in one namespace, and how it
// resolved.
type SubscriptionInput struct {
	// Request is what was resolved, and Result is its answer. Pass on a Result
	// that came with an error too: that is how failures reach the conditions.
	Request resolver.Request
	Result  *resolver.Result

	// InstallPlans are all those of the namespace.
	InstallPlans []*v1alpha1.InstallPlan

	// Unpacked holds, by image, the outcomes of the plans' [PendingLookups].
	// A lookup with no outcome stays as it is, and so do the conditions that
	// report it. A caller with no unpacker leaves the map nil.
	Unpacked map[string]Unpacked

	// SplitPlans makes one plan for each group of changes that must happen
	// together, owned by that group's Subscriptions and approved as they say.
	// Otherwise, as in OLM, one Manual Subscription makes every change wait.
	SplitPlans bool
}

// Subscriptions returns the writes that a namespace's Subscriptions and
// InstallPlans need. It writes each object at most once. Applying the steps of
// a plan in phase Installing, and ending it as Complete or Failed, is left to
// the caller. With a nil Result there is nothing to decide.
func Subscriptions(in SubscriptionInput, now time.Time) []Action {
	if in.Result == nil {
		return nil
	}
	p := newSubscriptionPass(in, now)
	p.link()
	p.schedule()

	// Should the writes stop part way, it is best that a Subscription names its
	// plan before the plan can run, and that a new plan exists before the one
	// that it replaces is gone.
	advanced := p.advancePlans()
	return slices.Concat(p.updateSubscriptions(), p.createPlans(), advanced, p.deletePlans())
}

// A subscriptionPass is one call of [Subscriptions].
type subscriptionPass struct {
	SubscriptionInput
	now metav1.Time

	subs       []*subscriber // by name
	subsByName map[string]*subscriber
	plans      []*v1alpha1.InstallPlan // oldest first, less those being deleted
	csvs       map[string]*v1alpha1.ClusterServiceVersion

	// relinked means that a Subscription was found to have a CSV which the
	// resolver took for a stranger, so Result says nothing until it is written.
	relinked bool

	drafts     []planDraft                      // plans to create
	reused     map[*v1alpha1.InstallPlan]*batch // plans that wait to run, with their changes
	blocking   map[*v1alpha1.InstallPlan]bool   // failed plans whose changes are still wanted
	superseded map[*v1alpha1.InstallPlan]string // plans to delete, with the reason
}

// A subscriber is a Subscription, and what the pass has found out about it.
type subscriber struct {
	*v1alpha1.Subscription // as observed

	spec     v1alpha1.SubscriptionSpec // zero if it has none
	resolved resolver.SubscriptionState
	change   *resolver.Change             // what it is to install, if anything
	next     *v1alpha1.SubscriptionStatus // the status that it should have

	assigned  bool                  // a plan that exists installs its next CSV
	drafted   bool                  // a plan that is about to be created does
	blockedBy *v1alpha1.InstallPlan // the failed plan of a dependency that it lacks
	unpacking unpackReport
}

func (s *subscriber) live() bool { return s.DeletionTimestamp == nil }

func newSubscriptionPass(in SubscriptionInput, now time.Time) *subscriptionPass {
	p := &subscriptionPass{
		SubscriptionInput: in,
		now:               metav1.NewTime(now.UTC().Truncate(time.Second)), // as the API server stores it
		subsByName:        make(map[string]*subscriber, len(in.Request.Subscriptions)),
		csvs:              make(map[string]*v1alpha1.ClusterServiceVersion, len(in.Request.CSVs)),
		reused:            map[*v1alpha1.InstallPlan]*batch{},
		blocking:          map[*v1alpha1.InstallPlan]bool{},
		superseded:        map[*v1alpha1.InstallPlan]string{},
	}
	for _, sub := range in.Request.Subscriptions {
		if sub == nil || !p.inNamespace(sub) {
			continue
		}
		s := &subscriber{Subscription: sub, next: sub.Status.DeepCopy()}
		if sub.Spec != nil {
			s.spec = *sub.Spec
		}
		p.subs = append(p.subs, s)
		p.subsByName[sub.Name] = s
	}
	slices.SortFunc(p.subs, func(a, b *subscriber) int { return cmp.Compare(a.Name, b.Name) })
	for _, state := range in.Result.Subscriptions {
		if s := p.subsByName[state.Name]; s != nil {
			s.resolved = state
		}
	}

	for _, csv := range in.Request.CSVs {
		if csv != nil && p.inNamespace(csv) && !csv.IsCopied() {
			p.csvs[csv.Name] = csv
		}
	}
	for _, plan := range in.InstallPlans {
		if plan != nil && p.inNamespace(plan) && plan.DeletionTimestamp == nil {
			p.plans = append(p.plans, plan)
		}
	}
	slices.SortFunc(p.plans, func(a, b *v1alpha1.InstallPlan) int {
		return cmp.Or(
			cmp.Compare(a.Spec.Generation, b.Spec.Generation),
			a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
			cmp.Compare(a.Name, b.Name),
		)
	})
	return p
}

func (p *subscriptionPass) inNamespace(object metav1.Object) bool {
	return object.GetNamespace() == "" || object.GetNamespace() == p.Request.Namespace
}

// plan returns the plan of that name, or nil if it is gone or about to go.
func (p *subscriptionPass) plan(name string) *v1alpha1.InstallPlan {
	for _, plan := range p.plans {
		if plan.Name == name && p.superseded[plan] == "" {
			return plan
		}
	}
	return nil
}

// liveSubs returns the Subscriptions that are not being deleted and pass keep.
func (p *subscriptionPass) liveSubs(keep func(*subscriber) bool) []*subscriber {
	var subs []*subscriber
	for _, s := range p.subs {
		if s.live() && keep(s) {
			subs = append(subs, s)
		}
	}
	return subs
}

// soleGroup returns the namespace's OperatorGroup, or nil unless it has just one.
func (p *subscriptionPass) soleGroup() *operatorsv1.OperatorGroup {
	if groups := p.Request.OperatorGroups; len(groups) == 1 {
		return groups[0]
	}
	return nil
}

// decided reports whether Result says what the namespace should have. While it
// does not, as in a catalog's outage, no plan is made or withdrawn.
func (p *subscriptionPass) decided() bool {
	outcome := p.Result.Outcome
	return (outcome == resolver.Resolved || outcome == resolver.Partial) && p.soleGroup() != nil && !p.relinked
}

// decidedFor reports whether Result says what s should have.
func (p *subscriptionPass) decidedFor(s *subscriber) bool {
	return p.decided() && s.resolved.State != resolver.Failed && s.resolved.State != resolver.Blocked
}
