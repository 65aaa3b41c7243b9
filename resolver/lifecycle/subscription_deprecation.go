package lifecycle

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/internal/olmrules"
)

// setDeprecations turns the catalog's deprecation notices into conditions: for
// the package, the channel, and the bundle that s will install or else has
// installed. While the package cannot be read, the conditions stay as they are.
func (p *subscriptionPass) setDeprecations(s *subscription) {
	catalog := p.catalog(olmrules.SubscribedCatalog(s.Subscription))
	if catalog == nil {
		return
	}
	pkg := catalog.Package(s.spec.Package)
	chosen := s.next.CurrentCSV
	if s.hasDraftPlan {
		chosen = s.change.Bundle
	}
	if pkg == nil || cmp.Or(chosen, s.next.InstalledCSV) == "" {
		return
	}

	var channelNotice, bundleNotice string
	if channel := pkg.Channel(s.spec.Channel); channel != nil {
		channelNotice = deprecationNotice("olm.channel", channel.Name, channel.Deprecation)
	}
	for _, name := range []string{chosen, s.next.InstalledCSV} {
		if bundle := pkg.Bundle(name); bundle != nil {
			bundleNotice = cmp.Or(bundleNotice, deprecationNotice("olm.bundle", name, bundle.Deprecation))
		} else if last := s.next.GetCondition(v1alpha1.SubscriptionBundleDeprecated).Message; strings.HasPrefix(last, "olm.bundle/"+name+": ") {
			bundleNotice = cmp.Or(bundleNotice, last) // a bundle that left the catalog is still deprecated
		}
	}

	var notices []string
	set := func(kind v1alpha1.SubscriptionConditionType, notice string) {
		if notice == "" {
			s.next.RemoveConditions(kind)
			return
		}
		p.setCondition(s, kind, "", notice)
		notices = append(notices, notice)
	}
	set(v1alpha1.SubscriptionPackageDeprecated, deprecationNotice("olm.package", pkg.Name, pkg.Deprecation))
	set(v1alpha1.SubscriptionChannelDeprecated, channelNotice)
	set(v1alpha1.SubscriptionBundleDeprecated, bundleNotice)
	set(v1alpha1.SubscriptionDeprecated, strings.Join(notices, "; "))
}

func deprecationNotice(schema, name, text string) string {
	if text == "" {
		return ""
	}
	return fmt.Sprintf("%s/%s: %s", schema, name, text)
}
