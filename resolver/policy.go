package resolver

import (
	"maps"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/constraints"
	"github.com/opsolve/opsolve/entity"
)

// Validate returns the *RequestError, if any, that resolving with p would give.
func (p Policy) Validate() error {
	_, err := p.parse()
	return err
}

func (p Policy) parse() (parsed constraints.Policy, err error) {
	parsed = constraints.Policy{Deny: p.Deny, Prefer: p.Prefer}
	if len(p.Pin) > 0 {
		parsed.Pin = make(map[string]entity.Range, len(p.Pin))
		for _, pkg := range slices.Sorted(maps.Keys(p.Pin)) {
			if parsed.Pin[pkg], err = entity.ParseRange(p.Pin[pkg]); err != nil {
				return parsed, &RequestError{Object: "pin of package " + pkg, Reason: err.Error()}
			}
		}
	}
	if parsed.KubeVersion, err = clusterVersion("Kubernetes version", p.KubeVersion); err != nil {
		return parsed, err
	}
	parsed.OpenShiftVersion, err = clusterVersion("OpenShift version", p.OpenShiftVersion)
	return parsed, err
}

// clusterVersion parses a version as clusters report it, such as "v1.29.4-gke.100" or "4.14".
func clusterVersion(what, text string) (*semver.Version, error) {
	if text == "" {
		return nil, nil
	}
	release := text
	if i := strings.IndexAny(text, "-+"); i >= 0 {
		release = text[:i]
	}
	v, err := semver.ParseTolerant(release)
	if err != nil || !strings.Contains(release, ".") {
		return nil, &RequestError{Object: what + " " + text, Reason: "it is not of the form MAJOR.MINOR or MAJOR.MINOR.PATCH"}
	}
	return &v, nil
}

// installModes returns the modes that a member of group must support, or nil if
// the group's targets are not known.
func installModes(group *operatorsv1.OperatorGroup, namespace string) []string {
	targets := group.Spec.TargetNamespaces
	if selector := group.Spec.Selector; len(targets) == 0 && selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) > 0 {
		if targets = group.Status.Namespaces; len(targets) == 0 {
			return nil
		}
	}
	targets = slices.Compact(slices.Sorted(slices.Values(targets)))
	own := slices.Contains(targets, namespace)
	switch {
	case len(targets) == 0 || targets[0] == "":
		return []string{string(v1alpha1.InstallModeTypeAllNamespaces)}
	case len(targets) == 1 && own:
		return []string{string(v1alpha1.InstallModeTypeOwnNamespace)}
	case len(targets) == 1:
		return []string{string(v1alpha1.InstallModeTypeSingleNamespace)}
	case own:
		return []string{string(v1alpha1.InstallModeTypeMultiNamespace), string(v1alpha1.InstallModeTypeOwnNamespace)}
	default:
		return []string{string(v1alpha1.InstallModeTypeMultiNamespace)}
	}
}
