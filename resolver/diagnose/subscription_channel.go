package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/resolver"
)

func findNoUpgradePath(ns *namespace, sub *v1alpha1.Subscription) *draft {
	state, csv := ns.resolution().state(sub.Name), ns.linkedCSV(sub)
	if state.State != resolver.NoPath || csv == nil || ns.conflictsExplained[refOf(sub)] {
		return nil
	}
	d := newDraft(refOf(sub), "%s will never upgrade from %s.", refOf(sub), csv.Name)
	d.affects = []Ref{d.object}
	remedy := "ask the catalog's author for a release that replaces or skips " + csv.Name
	if head := ns.channelHead(sub); head != nil && csv.Spec.Version.GT(head.Version) {
		d.summary = fmt.Sprintf("%s is ahead of its catalog.", refOf(sub))
		d.because("The installed %s is newer than %s, the head of its channel", csv.Name, head.Name)
		remedy = "update the catalog, or the mirror, to one that has " + csv.Name + "; OLM never downgrades"
	} else {
		d.because("It %s", state.Message)
	}
	d.cite(d.object, state.Message)
	d.suggest(ns.channelsThatLeadOn(sub)...)
	if len(d.fixes) == 0 {
		remedy = "no other channel leads on either, so " + remedy
	}
	d.suggest(advice("%s", remedy))
	return d
}

func findHeldBack(ns *namespace, sub *v1alpha1.Subscription) *draft {
	state := ns.resolution().state(sub.Name)
	// A catalog that was not read may offer what the upgrade lacks.
	if state.State != resolver.HeldBack || !ns.resolution().complete || ns.conflictsExplained[refOf(sub)] {
		return nil
	}
	d := newDraft(refOf(sub), "%s has an upgrade that it cannot take.", refOf(sub))
	d.affects = []Ref{d.object}
	d.because("It %s", state.Message)
	for _, fact := range state.PassedOver {
		d.cite(d.object, fact.Message)
	}
	d.suggest(ns.channelsThatLeadOn(sub)...)
	d.suggest(ns.freeHeldUpgrade(sub, state)...)
	d.suggest(advice("upgrade or remove what holds it back, or add a catalog that offers what the upgrade requires"))
	return d
}

// freeHeldUpgrade returns a change of another Subscription's channel after which sub upgrades, if there is one.
func (ns *namespace) freeHeldUpgrade(sub *v1alpha1.Subscription, state resolver.SubscriptionState) []Fix {
	for _, fact := range state.PassedOver {
		other := named(ns.subscriptions, fact.Subscription)
		if other == nil || other == sub || ns.subscribedPackage(other) == nil {
			continue
		}
		for _, channel := range otherChannels(ns.subscribedPackage(other), other) {
			if fix, after := ns.switchChannel(other, channel); fix.Proved && after.state(sub.Name).State == resolver.Upgrade {
				fix.Message = fmt.Sprintf("to let %s upgrade to %s, %s", sub.Name, after.state(sub.Name).Bundle, fix.Message)
				return []Fix{fix}
			}
		}
	}
	return nil
}

// channelHead returns the bundle at the head of a Subscription's channel, or nil.
func (ns *namespace) channelHead(sub *v1alpha1.Subscription) *entity.Bundle {
	if pkg := ns.subscribedPackage(sub); pkg != nil {
		if channel := pkg.Channel(cmp.Or(sub.Spec.Channel, pkg.DefaultChannel)); channel != nil && channel.Head != nil {
			return channel.Head.Bundle
		}
	}
	return nil
}

// channelsThatLeadOn returns a switch to a channel in which a Subscription upgrades
// or, failing that, in which its CSV is the head. It returns none if there is no such channel.
func (ns *namespace) channelsThatLeadOn(sub *v1alpha1.Subscription) (fixes []Fix) {
	pkg, csv := ns.subscribedPackage(sub), ns.linkedCSV(sub)
	if pkg == nil || csv == nil {
		return nil
	}
	for _, channel := range otherChannels(pkg, sub) {
		if channel.Entry(csv.Name) == nil && len(channel.Upgrades(csv.Name, csv.Spec.Version.Version)) == 0 {
			continue
		}
		fix, after := ns.switchChannel(sub, channel)
		if state := after.state(sub.Name).State; state == resolver.Upgrade {
			return []Fix{fix}
		} else if state == resolver.AtHead && fixes == nil {
			fixes = []Fix{fix}
		}
	}
	return fixes
}

// otherChannels returns the channels that a Subscription could switch to: the default one, then from the lowest head.
func otherChannels(pkg *entity.Package, sub *v1alpha1.Subscription) []*entity.Channel {
	channels := filtered(pkg.Channels, func(c *entity.Channel) bool {
		return c.Name != sub.Spec.Channel && c.Head != nil && c.Head.Bundle != nil
	})
	slices.SortStableFunc(channels, func(a, b *entity.Channel) int {
		return cmp.Or(trueFirst(a.Deprecation == "", b.Deprecation == ""), trueFirst(a.IsDefault(), b.IsDefault()), a.Head.Bundle.Version.Compare(b.Head.Bundle.Version))
	})
	return channels
}

// switchChannel returns the fix that moves a Subscription to a channel, and the resolution that follows.
func (ns *namespace) switchChannel(sub *v1alpha1.Subscription, channel *entity.Channel) (Fix, *resolution) {
	after := ns.resolveEdited(sub, func(edited *v1alpha1.Subscription) { edited.Spec.Channel = channel.Name })
	message := fmt.Sprintf("switch Subscription %s to channel %s", sub.Name, channel.Name)
	if state := after.state(sub.Name); state.State == resolver.Upgrade {
		message += "; it then upgrades to " + state.Bundle
	} else if state.State == resolver.AtHead {
		message += ", whose head is the installed " + state.Bundle
	}
	fix := newFix(Safe, message, patchSpec(sub, fields{"channel": channel.Name}))
	fix.Proved = after.complete && after.resolves()
	return fix, after
}
