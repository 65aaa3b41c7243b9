package diagnose

import (
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/resolver/internal/csvcheck"
)

// An unmet requirement says what a CSV wants, what is there, and how to mend it.
type unmet struct {
	object Ref
	text   string
	remedy string
	edits  []edit
	// permanent means that waiting cannot help.
	permanent bool
}

func (u unmet) hasCommand() bool { return len(u.edits) > 0 }

func findUnmetRequirements(ns *namespace, csv *v1alpha1.ClusterServiceVersion) *draft {
	if !ns.isUnexplained(csv) || !hasReason(csv, v1alpha1.CSVReasonRequirementsNotMet) {
		return nil
	}
	requirements, anyReported := ns.unmetRequirements(csv)
	if len(requirements) == 0 && anyReported {
		return nil // the objects show that the status is out of date, so OLM is what is late
	}
	d := ns.newCSVDraft(csv, "waits for its requirements")
	if !slices.ContainsFunc(requirements, func(u unmet) bool { return u.permanent }) {
		ns.allowCSV(d, csv, "waits for its requirements", func(c csvCondition) bool { return c.Reason == v1alpha1.CSVReasonRequirementsNotMet })
	}
	if len(requirements) == 0 {
		d.because("Its status does not say which")
		d.suggest(advice("read the log of OLM's olm-operator for this CSV"))
		return d
	}

	for _, u := range requirements {
		d.because("%s", u.text)
		d.cite(u.object, u.text)
	}
	d.suggest(meetRequirements(csv, requirements))
	if len(ns.linkedBy[csv.Name]) > 0 && !slices.ContainsFunc(requirements, unmet.hasCommand) {
		d.suggest(ns.reinstall(csv, "if what is missing should have come with the bundle,"))
	}
	return d
}

// meetRequirements returns one fix for all of a CSV's unmet requirements. A new CRD
// does not make OLM check the CSVs that need it, so the fix ends by annotating the CSV.
func meetRequirements(csv *v1alpha1.ClusterServiceVersion, requirements []unmet) Fix {
	var remedies []string
	var edits []edit
	for _, u := range requirements {
		remedies, edits = append(remedies, u.remedy), append(edits, u.edits...)
	}
	if !isManifest(csv) && slices.ContainsFunc(requirements, func(u unmet) bool { return !u.hasCommand() && !u.permanent }) {
		remedies = append(remedies, "then annotate the CSV, so that OLM notices now and not up to six minutes later")
		edits = append(edits, touch(csv))
	}
	return newFix(Safe, strings.Join(distinct(remedies), "; "), edits...)
}

// unmetRequirements joins what OLM last wrote to the CSV's requirementStatus with
// what the collected objects show now. Where both speak, the objects win.
func (ns *namespace) unmetRequirements(csv *v1alpha1.ClusterServiceVersion) (all []unmet, anyReported bool) {
	reported := filtered(csv.Status.RequirementStatus, func(r v1alpha1.RequirementStatus) bool {
		return r.Status != v1alpha1.RequirementStatusReasonPresent && r.Status != "DeploymentFound"
	})
	anyReported = len(reported) > 0
	for _, r := range ns.checks.Requirements(csv) {
		var status *v1alpha1.RequirementStatus
		if i := slices.IndexFunc(reported, func(s v1alpha1.RequirementStatus) bool { return s.Kind == r.GVK.Kind && s.Name == r.Name }); i >= 0 {
			status = new(reported[i])
			reported = slices.Delete(reported, i, i+1)
		}
		if ns.isDecided(r) {
			if r.Unmet() {
				all = append(all, ns.describeChecked(csv, r))
			}
		} else if status != nil {
			all = append(all, ns.describeReported(csv, *status, r))
		}
	}
	for _, status := range reported {
		// The checks leave out an account that exists and has all that it needs.
		if status.Kind != kindServiceAccount || named(in(ns.name, ns.objects.ServiceAccounts), status.Name) == nil || len(status.Dependents) > 0 && !ns.hasRBAC() {
			all = append(all, ns.describeReported(csv, status, csvcheck.Requirement{}))
		}
	}
	return all, anyReported
}

// isDecided reports whether a check's outcome rests on objects that were collected.
func (ns *namespace) isDecided(r csvcheck.Requirement) bool {
	switch r.Outcome {
	case csvcheck.ServerVersionUnknown, csvcheck.DiscoveryUnknown:
		return false
	case csvcheck.CRDMissing:
		return ns.objects.Collected(kindCRD, "")
	case csvcheck.APIServiceMissing:
		return ns.objects.Collected(kindAPIService, "")
	case csvcheck.AccountMissing:
		return ns.collected(kindServiceAccount)
	case csvcheck.RulesNotGranted:
		return ns.hasRBAC()
	case csvcheck.Met, csvcheck.MinKubeVersionInvalid, csvcheck.ServerVersionInvalid, csvcheck.ServerTooOld,
		csvcheck.CRDNotUpdated, csvcheck.CRDVersionNotServed, csvcheck.CRDNotEstablished, csvcheck.APIServiceUnavailable,
		csvcheck.APIServiceLacksKind, csvcheck.DeploymentMissing, csvcheck.NativeAPIMissing, csvcheck.AccountOwnedByOthers:
	}
	return true
}

func (ns *namespace) hasRBAC() bool {
	return ns.collected("Role") && ns.collected("RoleBinding") && ns.objects.Collected("ClusterRole", "") && ns.objects.Collected("ClusterRoleBinding", "")
}
