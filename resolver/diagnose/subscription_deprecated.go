package diagnose

import (
	"cmp"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
)

func findDeprecated(ns *namespace, sub *v1alpha1.Subscription) *draft {
	notices := ns.deprecationNotices(sub)
	if len(notices) == 0 {
		return nil
	}
	d := newDraft(refOf(sub), "%s uses something that is deprecated.", refOf(sub))
	d.affects = []Ref{d.object}
	for _, notice := range notices {
		d.because("Its author says of %s", notice)
		d.cite(d.object, notice)
	}
	d.suggest(advice("do what the author's message says, such as switching channel or moving to another package; until then the operator keeps running"))
	return d
}

// deprecationNotices returns the author's messages from the catalog or, if that has none, from OLM's conditions.
func (ns *namespace) deprecationNotices(sub *v1alpha1.Subscription) (notices []string) {
	add := func(schema, name, notice string) {
		if notice != "" {
			notices = append(notices, schema+"/"+name+": "+notice)
		}
	}
	if pkg := ns.subscribedPackage(sub); pkg != nil {
		add("olm.package", pkg.Name, pkg.Deprecation)
		if channel := pkg.Channel(sub.Spec.Channel); channel != nil {
			add("olm.channel", channel.Name, channel.Deprecation)
		}
		if bundle := pkg.Bundle(cmp.Or(sub.Status.InstalledCSV, ns.resolution().state(sub.Name).Bundle)); bundle != nil {
			add("olm.bundle", bundle.Name, bundle.Deprecation)
		}
	}
	if len(notices) > 0 || ns.changed[refOf(sub)] {
		return notices
	}
	for _, conditionType := range []v1alpha1.SubscriptionConditionType{
		v1alpha1.SubscriptionPackageDeprecated, v1alpha1.SubscriptionChannelDeprecated, v1alpha1.SubscriptionBundleDeprecated, v1alpha1.SubscriptionDeprecated,
	} {
		// Deprecated only repeats the other three.
		if c := condition(sub, conditionType); c != nil && (conditionType != v1alpha1.SubscriptionDeprecated || len(notices) == 0) {
			notices = append(notices, cmp.Or(c.Message, string(c.Type)))
		}
	}
	return notices
}
