package diagnose

import (
	"regexp"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
)

var (
	immutableField  = regexp.MustCompile(`Deployment\.apps "([^"]+)" is invalid: (spec\.selector): .*field is immutable`)
	installRefusals = []v1alpha1.ConditionReason{v1alpha1.CSVReasonComponentFailed, v1alpha1.CSVReasonComponentFailedNoRetry}
)

func findInstallFailed(ns *namespace, csv *v1alpha1.ClusterServiceVersion) *draft {
	refusal := ns.lastRefusal(csv)
	if !ns.isUnexplained(csv) || refusal == nil {
		return nil
	}
	d := ns.newCSVDraft(csv, "cannot be installed")
	d.cite(d.object, joined(string(refusal.Phase), string(refusal.Reason), refusal.Message))

	if m := immutableField.FindStringSubmatch(refusal.Message); m != nil {
		d.because("The new release changes %s of Deployment %s, and Kubernetes does not let that field change", m[2], m[1])
		d.suggest(newFix(Disruptive, "delete the Deployment, which OLM then creates with the new selector; the operator stops for a moment",
			removeRef(ns.refTo(kindDeployment, m[1]))))
		return d
	}
	d.because("Kubernetes refused one of its components: %s", strings.TrimPrefix(refusal.Message, "install strategy failed: "))
	if refusal.Reason == v1alpha1.CSVReasonComponentFailedNoRetry {
		d.suggest(ns.reinstall(csv, "OLM will not retry, so first grant what the message names to "+ns.installer()+"; then"))
		return d
	}
	if !strings.Contains(refusal.Message, " is invalid: ") { // a conflict or a timeout may pass
		ns.allowCSV(d, csv, "is retrying its installation", func(c csvCondition) bool { return slices.Contains(installRefusals, c.Reason) })
	}
	d.suggest(advice("mend what the message names, which may be a quota, an admission policy or the Subscription's spec.config; OLM keeps retrying"))
	if len(ns.linkedBy[csv.Name]) > 0 {
		d.suggest(ns.reinstall(csv, "if the bundle is at fault, and once the catalog has a fixed one,"))
	}
	return d
}

// lastRefusal returns the state in which Kubernetes refused a component of the CSV,
// unless OLM has installed the components since. OLM retries by way of Pending and InstallReady.
func (ns *namespace) lastRefusal(csv *v1alpha1.ClusterServiceVersion) *csvCondition {
	for _, state := range slices.Backward(ns.troubleHistory(csv)) {
		if slices.Contains(installRefusals, state.Reason) {
			return &state
		}
		if state.Phase != v1alpha1.CSVPhasePending && state.Phase != v1alpha1.CSVPhaseInstallReady {
			return nil
		}
	}
	return nil
}
