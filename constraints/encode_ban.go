package constraints

import (
	"slices"
	"strings"

	"github.com/blang/semver/v4"

	"github.com/opsolve/opsolve/entity"
)

// bansOn returns every reason for which an item must not be chosen.
func (p *Problem) bansOn(it *Item) []FactKind {
	var bans []FactKind
	if it.Bundle.Withdrawn && !it.isolated() {
		bans = append(bans, Withdrawn)
	}
	if it.Entry != nil && len(it.defects()) > 0 {
		bans = append(bans, InvalidBundle)
	}
	if it.IsChange() {
		bans = append(bans, p.ns.Policy.bans(it.Bundle)...)
	}
	return bans
}

func (policy *Policy) bans(b *entity.Bundle) []FactKind {
	var bans []FactKind
	if slices.Contains(policy.Deny, b.Package) {
		bans = append(bans, Denied)
	}
	if pin, ok := policy.Pin[b.Package]; ok && !pin.Contains(b.Version) {
		bans = append(bans, Pinned)
	}
	if policy.KubeVersion == nil && policy.OpenShiftVersion == nil && len(policy.InstallModes) == 0 {
		return bans
	}

	platform, _ := b.Platform() // a limit that does not parse bans nothing; the resolver warns of it
	if policy.KubeVersion != nil && platform.MinKube != nil && platform.MinKube.GT(*policy.KubeVersion) {
		bans = append(bans, KubeVersion)
	}
	if policy.OpenShiftVersion != nil && platform.MaxOpenShift != nil && minor(*platform.MaxOpenShift).LT(minor(*policy.OpenShiftVersion)) {
		bans = append(bans, OpenShiftVersion)
	}
	if len(policy.unsupportedModes(platform)) > 0 {
		bans = append(bans, InstallMode)
	}
	return bans
}

func (policy *Policy) unsupportedModes(platform entity.Platform) []string {
	if platform.InstallModes == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(policy.InstallModes), func(mode string) bool { return platform.InstallModes[mode] })
}

func minor(v semver.Version) semver.Version { return semver.Version{Major: v.Major, Minor: v.Minor} }

// describeBan adds to a fact what is particular to its kind of ban.
func (policy *Policy) describeBan(fact *Fact, banned []*Item) {
	platforms := func(limit func(entity.Platform) *semver.Version) []semver.Version {
		var limits []semver.Version
		for _, it := range banned {
			platform, _ := it.Bundle.Platform()
			limits = append(limits, *limit(platform))
		}
		return limits
	}
	switch fact.Kind {
	case InvalidBundle:
		fact.Reason = banned[0].defects()[0].Message
	case Denied:
		fact.Value = fact.Package
	case Pinned:
		fact.Value = policy.Pin[fact.Package].String()
	case KubeVersion:
		fact.Value = policy.KubeVersion.String()
		limits := platforms(func(p entity.Platform) *semver.Version { return p.MinKube })
		fact.Limit = slices.MinFunc(limits, semver.Version.Compare).String()
	case OpenShiftVersion:
		fact.Value = policy.OpenShiftVersion.String()
		limits := platforms(func(p entity.Platform) *semver.Version { return p.MaxOpenShift })
		fact.Limit = strings.TrimSuffix(minor(slices.MaxFunc(limits, semver.Version.Compare)).String(), ".0")
	case InstallMode:
		platform, _ := banned[0].Bundle.Platform()
		fact.Value = strings.Join(policy.unsupportedModes(platform), " and ")
	default:
	}
}
