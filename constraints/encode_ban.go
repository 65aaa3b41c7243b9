package constraints

import (
	"cmp"
	"slices"
	"strings"

	"github.com/blang/semver/v4"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/olmrules/versions"
)

// A ban is a reason why an item must never be chosen.
type ban struct {
	kind FactKind
	// applies reports whether the item is banned. A policy should ban only an
	// item for which IsChange is true, so that what is installed can stay.
	applies func(policy *Policy, it *Item) bool
	// explain adds the ban's details to its fact, which already names the banned
	// items. They are all of one package.
	explain func(policy *Policy, fact *Fact, banned []*Item)
}

// bans lists every ban. If several apply to an item, a conflict names the first.
var bans = []ban{
	{
		kind:    Withdrawn,
		applies: func(_ *Policy, it *Item) bool { return it.Bundle.Withdrawn && !it.isolated() },
		explain: func(*Policy, *Fact, []*Item) {},
	},
	{
		kind:    InvalidBundle,
		applies: func(policy *Policy, it *Item) bool { return policy.whyInvalid(it) != "" },
		explain: func(policy *Policy, fact *Fact, banned []*Item) { fact.Reason = policy.whyInvalid(banned[0]) },
	},
	{
		kind: Denied,
		applies: func(policy *Policy, it *Item) bool {
			return slices.Contains(policy.Deny, it.Bundle.Package) && it.IsChange()
		},
		explain: func(_ *Policy, fact *Fact, _ []*Item) { fact.Value = fact.Package },
	},
	{
		kind: Pinned,
		applies: func(policy *Policy, it *Item) bool {
			pin, pinned := policy.Pin[it.Bundle.Package]
			return pinned && it.IsChange() && !pin.Contains(it.Bundle.Version)
		},
		explain: func(policy *Policy, fact *Fact, _ []*Item) { fact.Value = policy.Pin[fact.Package].String() },
	},
	{
		kind: KubeVersion,
		applies: func(policy *Policy, it *Item) bool {
			if policy.KubeVersion == nil || !it.IsChange() {
				return false
			}
			limit := platformOf(it).MinKube
			return limit != nil && limit.GT(*policy.KubeVersion)
		},
		explain: func(policy *Policy, fact *Fact, banned []*Item) {
			limit := func(it *Item) semver.Version { return *platformOf(it).MinKube }
			lowest := slices.MinFunc(banned, func(a, b *Item) int { return limit(a).Compare(limit(b)) })
			fact.Value, fact.Limit = policy.KubeVersion.String(), limit(lowest).String()
		},
	},
	{
		kind: OpenShiftVersion,
		applies: func(policy *Policy, it *Item) bool {
			if policy.OpenShiftVersion == nil || !it.IsChange() {
				return false
			}
			limit := platformOf(it).MaxOpenShift
			return limit != nil && versions.CompareOpenShift(*limit, *policy.OpenShiftVersion) < 0
		},
		explain: func(policy *Policy, fact *Fact, banned []*Item) {
			limit := func(it *Item) semver.Version { return *platformOf(it).MaxOpenShift }
			highest := slices.MaxFunc(banned, func(a, b *Item) int { return versions.CompareOpenShift(limit(a), limit(b)) })
			fact.Value, fact.Limit = policy.OpenShiftVersion.String(), versions.MajorMinor(limit(highest))
		},
	},
	{
		kind:    InstallMode,
		applies: func(policy *Policy, it *Item) bool { return len(policy.unsupportedModes(it)) > 0 },
		explain: func(policy *Policy, fact *Fact, banned []*Item) {
			fact.Value = strings.Join(policy.unsupportedModes(banned[0]), " and ")
		},
	},
}

// platformOf returns the limits of an item that could be read. One that could
// not bans nothing here, and the resolver warns about it.
func platformOf(it *Item) entity.Platform {
	platform, _ := it.Bundle.Platform()
	return platform
}

// whyInvalid returns the defect that rules out a catalog entry, or "".
// An installed CSV is never ruled out by its defects.
func (policy *Policy) whyInvalid(it *Item) string {
	if it.Entry == nil {
		return ""
	}
	if defects := it.defects(); len(defects) > 0 {
		return cmp.Or(defects[0].Message, string(defects[0].Kind))
	}
	if policy.KubeVersion != nil && it.IsChange() {
		// OLM counts a minKubeVersion that it cannot parse as unmet on every cluster.
		if defect := platformOf(it).MinKubeDefect; defect != "" {
			return defect + ", so OLM would leave the CSV Pending"
		}
	}
	return ""
}

// unsupportedModes returns the policy's install modes that a new bundle does not
// support. A bundle that states no modes is taken to support them all.
func (policy *Policy) unsupportedModes(it *Item) []string {
	if len(policy.InstallModes) == 0 || !it.IsChange() {
		return nil
	}
	supported := platformOf(it).InstallModes
	if supported == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(policy.InstallModes), func(mode string) bool { return supported[mode] })
}
