package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/blang/semver/v4"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/olmrules"
	"github.com/opsolve/opsolve/internal/olmrules/versions"
)

func findClusterUpgradeBlocker(ns *namespace, csv *v1alpha1.ClusterServiceVersion) *draft {
	if ns.openShift == nil || !olmrules.BlocksOpenShiftUpgrade(csv, *ns.openShift) {
		return nil
	}
	next := versions.NextOpenShift(*ns.openShift)
	d := newDraft(refOf(csv), "%s blocks the cluster's upgrade to OpenShift %s.", refOf(csv), versions.MajorMinor(next))
	if limit, err := olmrules.MaxOpenShift(csv); err != nil {
		d.because("OLM cannot read its limit, and then blocks every upgrade: %v", err)
	} else {
		d.because("Its %s is %s", entity.PropertyMaxOpenShift, versions.MajorMinor(*limit))
	}
	d.affects = ns.operatorOf(csv)

	subs := ns.subscribers(csv)
	if len(subs) == 0 || ns.subscribedPackage(subs[0]) == nil {
		d.suggest(advice("upgrade the operator to a release that allows OpenShift %s; with its catalog and a Subscription, diagnosis names the release", versions.MajorMinor(next)))
		return d
	}
	d.suggest(ns.liftLimit(d, subs[0], csv, next))
	return d
}

// liftLimit returns the fix that leads to the first release which allows the next version of OpenShift.
func (ns *namespace) liftLimit(d *draft, sub *v1alpha1.Subscription, csv *v1alpha1.ClusterServiceVersion, next semver.Version) Fix {
	pkg := ns.subscribedPackage(sub)
	own := pkg.Channel(cmp.Or(sub.Spec.Channel, pkg.DefaultChannel))
	if release := firstAllowing(own, csv, next); release != nil {
		d.because("The first release that lifts the limit is %s", release.Name)
		return advice("let Subscription %s upgrade to %s in channel %s, and approve its plans if approval is Manual", sub.Name, release.Name, own.Name)
	}
	for _, channel := range otherChannels(pkg, sub) {
		if release := firstAllowing(channel, csv, next); release != nil {
			d.because("The first release that lifts the limit is %s, in channel %s", release.Name, channel.Name)
			fix, _ := ns.switchChannel(sub, channel)
			fix.Message = fmt.Sprintf("to reach %s, %s", release.Name, fix.Message)
			return fix
		}
	}
	d.because("No release that it can upgrade to lifts the limit")
	return advice("ask the operator's author for a release that allows OpenShift %s, or uninstall the operator before the cluster's upgrade", versions.MajorMinor(next))
}

// firstAllowing follows a channel, which may be nil, from an installed CSV. It
// returns the first release on the way that allows an OpenShift version, or nil.
func firstAllowing(channel *entity.Channel, csv *v1alpha1.ClusterServiceVersion, openShift semver.Version) *entity.Entry {
	if channel == nil {
		return nil
	}
	name, version := csv.Name, csv.Spec.Version.Version
	var visited []string
	for !slices.Contains(visited, name) {
		visited = append(visited, name)
		upgrades := channel.Upgrades(name, version)
		if len(upgrades) == 0 {
			return nil
		}
		next := upgrades[0]
		if limit, err := versions.MaxOpenShift(next.Bundle.Properties); err == nil && (limit == nil || versions.CompareOpenShift(*limit, openShift) >= 0) {
			return next
		}
		name, version = next.Name, next.Bundle.Version
	}
	return nil
}
