package diagnose

import (
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/opsolve/opsolve/resolver/internal/csvcheck"
)

func findUpgradeBlocked(ns *namespace, csv *v1alpha1.ClusterServiceVersion) *draft {
	if !ns.isUnexplained(csv) || csv.Status.Phase != v1alpha1.CSVPhasePending {
		return nil
	}
	hold := ns.checks.UpgradeHold(csv)
	_, reason, reported := strings.Cut(csv.Status.Message, "operator is not upgradeable: ")
	conditionKnown := named(in(ns.name, ns.objects.OperatorConditions), csv.Spec.Replaces) != nil
	if hold == nil && (!reported || conditionKnown) {
		return nil
	}

	d := ns.newCSVDraft(csv, "waits, because "+csv.Spec.Replaces+" does not allow the upgrade")
	if hold == nil {
		d.because("OLM says: %s", reason)
		d.suggest(advice("wait until the operator allows the upgrade, or do what its message asks; OLM then goes on by itself"))
		return d
	}
	object, said := hold.OperatorCondition, joined(hold.Upgradeable.Reason, hold.Upgradeable.Message)
	d.cite(refOf(object), joined("Upgradeable is "+string(hold.Upgradeable.Status), said))
	switch hold.Kind {
	case csvcheck.HeldByOverride:
		d.because("An administrator's override on its OperatorCondition says: %s", said)
		others := filtered(object.Spec.Overrides, func(c metav1.Condition) bool { return c.Type != operatorsv2.Upgradeable })
		d.suggest(newFix(Safe, "when the upgrade is wanted, remove the override", patchSpec(object, fields{"overrides": others})))
	case csvcheck.HeldAsOutdated:
		d.because("OLM has not yet copied the latest conditions of its OperatorCondition to the status")
		ns.allowCSV(d, csv, "waits for OLM to read an OperatorCondition", func(c csvCondition) bool { return c.Reason == csv.Status.Reason })
		d.suggest(advice("check that OLM's olm-operator is running, and read its log"))
	case csvcheck.HeldByOperator:
		d.because("The operator says: %s", said)
		override := metav1.Condition{
			Type: operatorsv2.Upgradeable, Status: metav1.ConditionTrue, Reason: "Overridden", Message: "an administrator allowed the upgrade",
			LastTransitionTime: metav1.NewTime(firstSet(hold.Upgradeable.LastTransitionTime.Time, object.CreationTimestamp.Time)),
		}
		d.suggest(
			advice("wait until the operator allows the upgrade, or do what its message asks; OLM then goes on by itself"),
			newFix(Destructive, "override the hold, only if the operator's author says that is safe: an upgrade in the middle of a migration can lose data",
				patchSpec(object, fields{"overrides": append([]metav1.Condition{override}, object.Spec.Overrides...)})),
		)
	}
	return d
}
