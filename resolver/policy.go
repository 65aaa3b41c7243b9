package resolver

import (
	"maps"
	"slices"

	"github.com/blang/semver/v4"

	"github.com/opsolve/opsolve/constraints"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/olmrules/versions"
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

// clusterVersion parses a policy's version, or returns nil if it is not set.
func clusterVersion(what, text string) (*semver.Version, error) {
	if text == "" {
		return nil, nil
	}
	v, err := versions.ParseCluster(text)
	if err != nil {
		return nil, &RequestError{Object: what + " " + text, Reason: err.Error()}
	}
	return &v, nil
}
