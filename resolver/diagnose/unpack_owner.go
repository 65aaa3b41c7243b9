package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/opsolve/opsolve/resolver"
)

// unpackingsOfPlans reads the conditions of bundleLookups.
func (ns *namespace) unpackingsOfPlans() (all []unpacking) {
	for _, p := range ns.plans {
		if len(p.subscriptions) == 0 || p.phase == v1alpha1.InstallPlanPhaseComplete || ns.explained[p.ref] {
			continue
		}
		waiting := ns.lookupsOf(p)
		if len(waiting) == 0 && strings.Contains(strings.ToLower(p.message), "unpack") {
			sub := p.subscriptions[0]
			waiting = []unpacking{ns.withLikelyJobs(unpacking{sub: sub, bundle: sub.Status.CurrentCSV, namespace: sub.Spec.CatalogSourceNamespace})}
		}
		for _, u := range waiting {
			u.plan, u.since, u.message = p, p.since, cmp.Or(u.message, p.message)
			u.failed = u.failed || p.phase == v1alpha1.InstallPlanPhaseFailed
			all = append(all, u)
		}
	}
	return all
}

func (ns *namespace) lookupsOf(p *plan) (waiting []unpacking) {
	if p.object == nil {
		return nil
	}
	for _, lookup := range p.object.Status.BundleLookups {
		failed, pending := lookup.GetCondition(v1alpha1.BundleLookupFailed), lookup.GetCondition(v1alpha1.BundleLookupPending)
		if failed.Status != corev1.ConditionTrue && pending.Status != corev1.ConditionTrue {
			continue
		}
		u := unpacking{bundle: lookup.Identifier, image: lookup.Path, failed: failed.Status == corev1.ConditionTrue}
		u.message = joined(failed.Reason, failed.Message, pending.Message)
		u.sub = cmp.Or(first(p.subscriptions, func(sub *v1alpha1.Subscription) bool { return sub.Status.CurrentCSV == lookup.Identifier }), p.subscriptions[0])
		u.namespace = u.sub.Spec.CatalogSourceNamespace
		if lookup.CatalogSourceRef != nil {
			u.namespace = lookup.CatalogSourceRef.Namespace
		}
		u.jobs, _ = ns.jobsFor(u.namespace, u.image)
		waiting = append(waiting, u)
	}
	return waiting
}

// unpackingsOfSubscriptions finds whose bundle the unpack conditions are about,
// since OLM puts them on every Subscription of the namespace.
func (ns *namespace) unpackingsOfSubscriptions() []unpacking {
	source, reported := ns.unpackCondition()
	if reported == nil {
		return nil
	}
	waiting := ns.unpackingsOfChanges()
	if len(waiting) == 0 && ns.resolution().complete && ns.resolution().resolves() && len(ns.resolution().Changes) == 0 {
		return nil // nothing is left to unpack, so the condition is stale
	}
	if len(waiting) == 0 {
		waiting = ns.unpackingsWithoutCatalog()
	}
	// Bundles whose Jobs are known to be at fault clear the others.
	if withJobs := filtered(waiting, func(u unpacking) bool { return len(u.jobs) > 0 }); len(withJobs) > 0 {
		waiting = withJobs
	} else {
		waiting[0].guessed = waiting[0].guessed || slices.ContainsFunc(waiting, func(u unpacking) bool { return u.sub != waiting[0].sub })
		waiting = waiting[:1]
	}
	for i := range waiting {
		u := &waiting[i]
		u.message, u.failed = reported.Message, reported.Type == v1alpha1.SubscriptionBundleUnpackFailed
		if len(u.jobs) == 0 {
			u.since = firstSet(timeOf(reported.LastTransitionTime), source.Status.LastUpdated.Time)
		}
	}
	return waiting
}

// unpackCondition returns a Subscription's BundleUnpackFailed, or else its
// BundleUnpacking. It returns nil if the condition is a leftover, because resolution
// has failed since, or because OLM has made the plan that follows unpacking.
func (ns *namespace) unpackCondition() (*v1alpha1.Subscription, *v1alpha1.SubscriptionCondition) {
	planned := slices.ContainsFunc(ns.subscriptions, func(sub *v1alpha1.Subscription) bool {
		return sub.Status.State == v1alpha1.SubscriptionStateUpgradePending && condition(sub, v1alpha1.SubscriptionBundleUnpackFailed) == nil &&
			follows(sub, v1alpha1.SubscriptionInstallPlanPending, v1alpha1.SubscriptionBundleUnpacking)
	})
	if planned || ns.allAwaitPlans() {
		return nil, nil
	}
	for _, conditionType := range []v1alpha1.SubscriptionConditionType{v1alpha1.SubscriptionBundleUnpackFailed, v1alpha1.SubscriptionBundleUnpacking} {
		for _, sub := range ns.subscriptions {
			failedSince := follows(sub, v1alpha1.SubscriptionResolutionFailed, conditionType) && (ns.halted() || ns.causeGone() == "")
			if found := condition(sub, conditionType); found != nil && !failedSince {
				return sub, found
			}
		}
	}
	return nil, nil
}

// follows reports whether a Subscription has both conditions, and got them in this
// order. Not every condition has a time, but OLM appends new ones.
func follows(sub *v1alpha1.Subscription, later, earlier v1alpha1.SubscriptionConditionType) bool {
	position := func(conditionType v1alpha1.SubscriptionConditionType) int {
		return slices.IndexFunc(sub.Status.Conditions, func(c v1alpha1.SubscriptionCondition) bool {
			return c.Type == conditionType && c.Status == corev1.ConditionTrue
		})
	}
	return position(earlier) >= 0 && position(later) > position(earlier)
}

// unpackingsOfChanges returns the bundle images that the resolver would install, less those that are unpacked.
func (ns *namespace) unpackingsOfChanges() (waiting []unpacking) {
	changes := ns.resolution().Changes
	for _, change := range changes {
		jobs, done := ns.jobsFor(change.Catalog.Namespace, change.Image)
		done = done || slices.ContainsFunc(ns.plans, func(p *plan) bool { return p.awaitsApproval() && slices.Contains(p.csvs, change.Bundle) })
		if sub := ns.subscriberOfChange(change, changes); sub != nil && change.Image != "" && !done {
			u := unpacking{sub: sub, bundle: change.Bundle, image: change.Image, namespace: change.Catalog.Namespace, jobs: jobs}
			waiting = append(waiting, u)
		}
	}
	return waiting
}

// subscriberOfChange returns the Subscription that takes a bundle, or that needs it as a dependency.
func (ns *namespace) subscriberOfChange(change resolver.Change, changes []resolver.Change) *v1alpha1.Subscription {
	for range changes { // dependencies may form a cycle
		if len(change.Subscriptions) > 0 || len(change.RequiredBy) == 0 {
			break
		}
		dependent := change.RequiredBy[0].Bundle
		if subs := ns.linkedBy[dependent]; len(subs) > 0 {
			return subs[0]
		}
		change = first(changes, func(c resolver.Change) bool { return c.Bundle == dependent })
	}
	if len(change.Subscriptions) == 0 {
		return nil
	}
	return named(ns.subscriptions, change.Subscriptions[0])
}

// unpackingsWithoutCatalog returns the Subscriptions that may be waiting, those with nothing installed first.
func (ns *namespace) unpackingsWithoutCatalog() []unpacking {
	all := mapped(ns.subscriptions, func(sub *v1alpha1.Subscription) unpacking {
		return ns.withLikelyJobs(unpacking{sub: sub, namespace: sub.Spec.CatalogSourceNamespace})
	})
	likely := filtered(all, func(u unpacking) bool { return len(u.jobs) > 0 })
	if len(likely) == 0 {
		likely = filtered(all, func(u unpacking) bool { return !ns.hasInstalled(u.sub) && u.sub.Status.CurrentCSV == "" })
	}
	if len(likely) == 0 {
		likely = all
	}
	if jobs := ns.unfinishedJobs(likely[0].namespace); len(likely[0].jobs) == 0 && len(distinct(mapped(jobs, bundleImage))) == 1 {
		likely[0].jobs, likely[0].guessed = jobs, len(likely) > 1 // only one bundle is being unpacked there
	}
	return likely
}

// withLikelyJobs adds the Jobs whose image is named after the Subscription's
// package, as "registry.example/etcd-operator-bundle" is after "etcd-operator".
func (ns *namespace) withLikelyJobs(u unpacking) unpacking {
	u.jobs = filtered(ns.unfinishedJobs(u.namespace), func(job *batchv1.Job) bool {
		repository, _, _ := strings.Cut(bundleImage(job), "@")
		words := "-" + strings.NewReplacer("/", "-", ":", "-", "_", "-").Replace(repository) + "-"
		return strings.Contains(words, "-"+strings.TrimSuffix(u.sub.Spec.Package, "-operator")+"-")
	})
	return u
}
