package csvcheck

import (
	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/internal/olmrules"
)

// Membership says whether a CSV can join the OperatorGroup of its namespace.
type Membership struct {
	Kind MembershipKind

	Group   *operatorsv1.OperatorGroup // set once the namespace is known to have exactly one
	Targets Targets                    // of Group
	Defect  *Defect                    // for InvalidData and InvalidModes
	Modes   *ModeMismatch              // for UnsupportedMode
}

// A MembershipKind is Member, or the first thing that keeps a CSV out of the group.
type MembershipKind int

// The kinds of [Membership], in the order of the checks.
const (
	InvalidData      MembershipKind = iota + 1 // the CSV was not decoded, or misnames an API
	NoGroup                                    // the namespace has no OperatorGroup
	TooManyGroups                              // the namespace has several: see [Index.Groups]
	TargetsUnchecked                           // the group's targets are unknown, so membership is too
	NoTargets                                  // the group targets no namespace: see Targets.Defect
	InvalidModes                               // the CSV repeats an install mode
	UnsupportedMode                            // the CSV cannot watch the group's targets
	Member
)

// Membership checks whether csv can join the OperatorGroup of its namespace.
func (x *Index) Membership(csv *v1alpha1.ClusterServiceVersion) Membership {
	if defect := x.dataDefect(csv); defect != nil {
		return Membership{Kind: InvalidData, Defect: defect}
	}
	groups := x.Groups(csv.Namespace)
	if len(groups) == 0 {
		return Membership{Kind: NoGroup}
	}
	if len(groups) > 1 {
		return Membership{Kind: TooManyGroups}
	}

	m := Membership{Kind: Member, Group: groups[0], Targets: x.Targets(groups[0])}
	if m.Targets.Unchecked {
		m.Kind = TargetsUnchecked
	} else if m.Targets.Defect != nil {
		m.Kind = NoTargets
	} else if m.Defect = installModeDefect(csv); m.Defect != nil {
		m.Kind = InvalidModes
	} else if m.Modes = CheckModes(csv, m.Targets.Namespaces); m.Modes != nil {
		m.Kind = UnsupportedMode
	}
	return m
}

// A ModeMismatch says that a CSV cannot watch some namespaces.
type ModeMismatch struct {
	// Missing are the modes that the targets need and the CSV lacks. Watching
	// its own namespace among others needs two: MultiNamespace and OwnNamespace.
	Missing   []v1alpha1.InstallModeType
	Supported []v1alpha1.InstallModeType // in the CSV's order
	Err       error                      // OLM's words for the mismatch
}

// CheckModes checks that csv can watch targets, which is [""] for all namespaces.
func CheckModes(csv *v1alpha1.ClusterServiceVersion, targets []string) *ModeMismatch {
	var mismatch ModeMismatch
	supported := v1alpha1.InstallModeSet{}
	for _, mode := range csv.Spec.InstallModes {
		if mode.Supported {
			supported[mode.Type] = true
			mismatch.Supported = append(mismatch.Supported, mode.Type)
		}
	}
	if mismatch.Err = supported.Supports(csv.Namespace, targets); mismatch.Err == nil {
		return nil
	}
	for _, mode := range olmrules.InstallModes(csv.Namespace, targets) {
		if !supported[mode] {
			mismatch.Missing = append(mismatch.Missing, mode)
		}
	}
	return &mismatch
}
