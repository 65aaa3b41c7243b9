package lifecycle

import (
	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/internal/csvbundle"
	"github.com/opsolve/opsolve/internal/olmrules"
)

// link brings each Subscription's currentCSV and installedCSV up to date with
// the CSVs that exist.
func (p *subscriptionPass) link() {
	alreadyLinked := map[string]bool{}
	for _, s := range p.subs {
		p.linkGenerated(s)
		alreadyLinked[p.linkedCSV(s.next)] = true
	}
	for _, s := range p.subs {
		if plan, csv := p.unrecordedCSV(s, alreadyLinked); plan != nil {
			s.waitFor(plan, csv)
			alreadyLinked[csv] = true
		}

		linked := p.linkedCSV(s.next)
		if linked != p.linkedCSV(&s.Status) && linked != s.resolution.Installed {
			p.relinked = true
		}
		if linked == "" && s.resolution.Installed != "" { // the resolver adopted a CSV
			linked = s.resolution.Installed
		}
		if linked != "" {
			s.next.InstalledCSV = linked
			if s.next.CurrentCSV == "" {
				s.next.CurrentCSV = linked
			}
		}
	}
}

// linkedCSV returns the name of the CSV that a status links, or "".
func (p *subscriptionPass) linkedCSV(status *v1alpha1.SubscriptionStatus) string {
	return olmrules.LinkedCSV(status, p.chains.Exists)
}

// linkGenerated fills in the first status of a dependency's Subscription: its
// startingCSV as currentCSV, and the plan that created it if that still exists.
func (p *subscriptionPass) linkGenerated(s *subscription) {
	planName := s.Annotations[olmrules.GeneratedByAnnotation]
	isNew := s.next.InstallPlanRef == nil && s.next.CurrentCSV == "" && s.next.InstalledCSV == "" && s.next.InstallPlanGeneration == 0
	if planName == "" || s.spec.StartingCSV == "" || !isNew {
		return
	}
	plan := p.plan(planName)
	if plan != nil {
		s.setPlanRef(plan)
	}
	if plan != nil || p.chains.Exists(s.spec.StartingCSV) {
		s.next.CurrentCSV = s.spec.StartingCSV
	}
}

// unrecordedCSV finds a CSV that a plan installed for s, but that the status of
// s does not name because a write was lost. Left unlinked, the CSV would
// conflict with the Subscription that asked for it. The result is the plan and
// the name of the CSV, or nil and "".
func (p *subscriptionPass) unrecordedCSV(s *subscription, alreadyLinked map[string]bool) (*v1alpha1.InstallPlan, string) {
	installed := s.next.InstalledCSV
	if linked := p.linkedCSV(s.next); linked != "" {
		installed = linked
	}
	for _, plan := range p.plans {
		if !plan.Spec.Approved || plan.Spec.Generation < s.next.InstallPlanGeneration || !s.owns(plan) {
			continue
		}
		for _, name := range plan.Spec.ClusterServiceVersionNames {
			csv := p.chains.CSV(name)
			if csv == nil || alreadyLinked[name] {
				continue
			}
			upgrades := installed != "" && csv.Spec.Replaces == installed
			installs := !p.chains.Exists(installed) && s.spec.Package != "" && name != installed &&
				p.chains.Successor(name) == nil && csvbundle.Installed(csv, "").Package == s.spec.Package
			if upgrades || installs {
				return plan, name
			}
		}
	}
	return nil, ""
}
