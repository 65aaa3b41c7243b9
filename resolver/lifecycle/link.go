package lifecycle

import (
	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/internal/csvbundle"
)

// generatedByAnnotation names, on a dependency's Subscription, the plan that made it.
const generatedByAnnotation = "olm.generated-by"

// link brings each Subscription's currentCSV and installedCSV up to date with
// the CSVs that exist.
func (p *subscriptionPass) link() {
	taken := map[string]bool{}
	for _, s := range p.subs {
		p.linkGenerated(s)
		taken[p.linkedCSV(s.next)] = true
	}
	for _, s := range p.subs {
		if plan, csv := p.lostCSV(s, taken); plan != nil {
			s.pointAt(plan, csv)
			taken[csv] = true
		}

		linked := p.linkedCSV(s.next)
		if linked != p.linkedCSV(&s.Status) && linked != s.resolved.Installed {
			p.relinked = true
		}
		if linked == "" && s.resolved.Installed != "" { // adopted
			linked = s.resolved.Installed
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
	for _, name := range []string{status.CurrentCSV, status.InstalledCSV} {
		if p.csvs[name] != nil {
			return name
		}
	}
	return ""
}

// linkGenerated gives a new generated Subscription the CSV, and the plan if it
// still exists, that it was made for.
func (p *subscriptionPass) linkGenerated(s *subscriber) {
	planName := s.Annotations[generatedByAnnotation]
	isNew := s.next.InstallPlanRef == nil && s.next.CurrentCSV == "" && s.next.InstalledCSV == "" && s.next.InstallPlanGeneration == 0
	if planName == "" || s.spec.StartingCSV == "" || !isNew {
		return
	}
	plan := p.plan(planName)
	if plan != nil {
		s.refer(plan)
	}
	if plan != nil || p.csvs[s.spec.StartingCSV] != nil {
		s.next.CurrentCSV = s.spec.StartingCSV
	}
}

// lostCSV finds a CSV that a plan of s installed for it, though the write that
// should have said so in its status was lost. Left unlinked, the CSV would
// conflict with the Subscription that asked for it.
func (p *subscriptionPass) lostCSV(s *subscriber, taken map[string]bool) (*v1alpha1.InstallPlan, string) {
	installed := s.next.InstalledCSV
	if linked := p.linkedCSV(s.next); linked != "" {
		installed = linked
	}
	for _, plan := range p.plans {
		if !plan.Spec.Approved || plan.Spec.Generation < s.next.InstallPlanGeneration || !s.owns(plan) {
			continue
		}
		for _, name := range plan.Spec.ClusterServiceVersionNames {
			csv := p.csvs[name]
			if csv == nil || taken[name] {
				continue
			}
			upgrades := installed != "" && csv.Spec.Replaces == installed
			installs := p.csvs[installed] == nil && s.spec.Package != "" && name != installed &&
				!p.beingReplaced(name) && csvbundle.Installed(csv, "").Package == s.spec.Package
			if upgrades || installs {
				return plan, name
			}
		}
	}
	return nil, ""
}

// beingReplaced reports whether another CSV replaces the named one.
func (p *subscriptionPass) beingReplaced(name string) bool {
	for _, csv := range p.csvs {
		if csv.Spec.Replaces == name && csv.Name != name {
			return true
		}
	}
	return false
}
