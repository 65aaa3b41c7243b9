package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/opsolve/opsolve/resolver"
)

// policyFlags are the flags of resolve, path, mirror and plan that set a policy.
type policyFlags struct {
	resolver.Policy
	pins []string
}

func addPolicyFlags(cmd *cobra.Command) *policyFlags {
	p := new(policyFlags)
	addGroup(cmd, groupPolicies, p.add)
	return p
}

func (p *policyFlags) add(flags *pflag.FlagSet) {
	flags.BoolVar(&p.Adopt, "adopt", false, "link a Subscription to the one unlinked CSV of its package")
	flags.BoolVar(&p.Isolate, "isolate", false, "resolve the rest of a namespace when a part of it fails")
	flags.StringArrayVar(&p.pins, "pin", nil, "select no new bundle outside `PACKAGE=RANGE` (repeats)")
	flags.StringSliceVar(&p.Deny, "deny", nil, "select no new bundle of `PACKAGE` (repeats)")
	flags.StringSliceVar(&p.Prefer, "prefer", nil, "prefer `PACKAGE` to other providers in the catalogs (repeats)")
	flags.StringVar(&p.KubeVersion, "kube-version", "", "select only bundles that run on this `VERSION` of Kubernetes")
	flags.StringVar(&p.OpenShiftVersion, "openshift-version", "", "select only bundles that run on this `VERSION` of OpenShift")
	flags.BoolVar(&p.InstallModes, "install-modes", false, "select only bundles that support the OperatorGroup's install mode")
	flags.BoolVar(&p.ReuseCopied, "reuse-copied", false, "let a CSV copied from another namespace meet requirements")
}

// policy returns the policy, or an error that names the flag at fault.
func (p *policyFlags) policy() (resolver.Policy, error) {
	policy := p.Policy
	policy.Pin = map[string]string{}
	for _, pin := range p.pins {
		pkg, versions, ok := strings.Cut(pin, "=")
		if !ok || pkg == "" || strings.ContainsAny(pkg, "<>! ") {
			return policy, fmt.Errorf("--pin %s: it is not of the form PACKAGE=RANGE, such as 'etcd=<0.10.0'", pin)
		}
		if other, ok := policy.Pin[pkg]; ok && other != versions {
			return policy, fmt.Errorf("--pin %s is given twice: put both in one range, such as '>=1.0.0 <2.0.0'", pkg)
		}
		policy.Pin[pkg] = versions
	}
	for _, part := range []struct {
		flag   string
		policy resolver.Policy
	}{
		{"--pin", resolver.Policy{Pin: policy.Pin}},
		{"--kube-version", resolver.Policy{KubeVersion: p.KubeVersion}},
		{"--openshift-version", resolver.Policy{OpenShiftVersion: p.OpenShiftVersion}},
	} {
		if err := part.policy.Validate(); err != nil {
			return policy, fmt.Errorf("%s: %w", part.flag, err)
		}
	}
	return policy, nil
}
