package lifecycle

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/entity"
)

// setDeprecations passes on the catalog's notices about the package, the
// channel, and the bundle that s is to get or else the one that it has. While
// the package cannot be read, the last notices stand.
func (p *subscriptionPass) setDeprecations(s *subscriber) {
	pkg := p.subscribedPackage(s)
	chosen := s.next.CurrentCSV
	if s.drafted {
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
			bundleNotice = cmp.Or(bundleNotice, last) // leaving the catalog does not make it supported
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

// subscribedPackage returns the package of s in its own catalog, or nil.
func (p *subscriptionPass) subscribedPackage(s *subscriber) *entity.Package {
	if snapshot := p.snapshot(); snapshot != nil {
		if status, _ := snapshot.Lookup(s.catalogKey()); status.Catalog != nil {
			return status.Catalog.Package(s.spec.Package)
		}
	}
	return nil
}
