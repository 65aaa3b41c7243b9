package diagnose

import (
	"fmt"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/resolver/internal/csvcheck"
)

func findInvalidCSV(ns *namespace, csv *v1alpha1.ClusterServiceVersion) *draft {
	var causes []string
	if !hasSucceeded(csv) {
		for _, defect := range ns.checks.Defects(csv) {
			// A CSV that has a phase was decoded by OLM, whatever we made of it.
			if defect.Kind != csvcheck.Undecodable || csv.Status.Phase == v1alpha1.CSVPhaseNone {
				causes = append(causes, describeDefect(defect))
			}
		}
		if len(causes) == 0 && hasReason(csv, v1alpha1.CSVReasonInvalidStrategy, v1alpha1.CSVReasonInvalidInstallModes, v1alpha1.CSVReasonInvalidWebhookDescription) {
			causes = []string{"OLM says: " + csv.Status.Message}
		}
	}
	breaksResolver := ns.breaksResolver(csv)
	if len(causes) == 0 && !breaksResolver {
		return nil
	}

	d := ns.newCSVDraft(csv, "is invalid")
	for _, cause := range causes {
		d.because("%s", cause)
		d.cite(d.object, cause)
	}
	if breaksResolver {
		d.because("OLM cannot resolve the namespace while it exists: %s", ns.failure.installedError)
		d.explainsConflictsOf = []Ref{d.object}
		d.halts(ns)
		ns.failure.cite(d)
	}
	if len(ns.subscribers(csv)) == 0 {
		d.suggest(newFix(Safe, "correct that field, and apply the CSV again", byHand(csv, "spec")))
		if !isManifest(csv) && !hasSucceeded(csv) {
			d.suggest(ns.reinstall(csv, "if the operator is not wanted,"))
		}
		return d
	}
	d.suggest(advice("ask the operator's author for a bundle that corrects this"), ns.reinstall(csv, "once the catalog has a fixed bundle,"))
	return d
}

// breaksResolver reports whether OLM's resolver fails on reading this installed CSV.
func (ns *namespace) breaksResolver(csv *v1alpha1.ClusterServiceVersion) bool {
	if ns.failure == nil || ns.failure.installedError == "" {
		return false
	}
	cause := ns.failure.installedError
	if _, name, ok := strings.Cut(cause, "error parsing crd name: "); ok {
		return csv.OwnsCRD(name) || first(csv.Spec.CustomResourceDefinitions.Required, func(crd v1alpha1.CRDDescription) bool { return crd.Name == name }).Name != ""
	}
	return strings.Contains(cause, "properties") && mentionsName(cause, csv.Name)
}

func describeDefect(d *csvcheck.Defect) string {
	var problem string
	switch d.Kind {
	case csvcheck.Undecodable:
		return "it cannot be read: " + d.Err.Error()
	case csvcheck.CRDNameWithoutGroup:
		problem = "a CRD's name has the form PLURAL.GROUP"
	case csvcheck.CommaInAPI:
		problem = "the name of an API may have no comma"
	case csvcheck.RepeatedInstallMode:
		problem = "that install mode is listed already"
	case csvcheck.UnknownStrategy:
		problem = `OLM knows only "deployment"`
	case csvcheck.BadMinKubeVersion:
		problem = "OLM needs the form MAJOR.MINOR.PATCH"
	case csvcheck.RepeatedWebhookName:
		problem = "another webhook has that name"
	case csvcheck.WebhookOnAllGroups, csvcheck.WebhookOnOLM, csvcheck.WebhookOnConfigurations:
		problem = "OLM allows no webhook that could lock OLM out"
	}
	return fmt.Sprintf("its %s is %q, but %s", d.Field, d.Value, problem)
}
