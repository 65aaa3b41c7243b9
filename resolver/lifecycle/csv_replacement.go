package lifecycle

import (
	"cmp"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// predecessors returns the CSVs that csv replaces, directly or not, the
// nearest first. It stops at one that is absent, and at a cycle.
func (p *csvPass) predecessors(csv *v1alpha1.ClusterServiceVersion) []*v1alpha1.ClusterServiceVersion {
	chain := []*v1alpha1.ClusterServiceVersion{csv}
	for {
		previous := csvFind(p.members, p.Namespace, chain[len(chain)-1].Spec.Replaces)
		if previous == nil || slices.Contains(chain, previous) {
			return chain[1:]
		}
		chain = append(chain, previous)
	}
}

// checkUpgradeable lets the operator that csv replaces hold it back.
func (p *csvPass) checkUpgradeable(csv *v1alpha1.ClusterServiceVersion) *csvVerdict {
	if len(p.predecessors(csv)) == 0 {
		return nil
	}
	operator := csvFind(p.OperatorConditions, p.Namespace, csv.Spec.Replaces)
	if operator == nil {
		return nil
	}
	override := meta.FindStatusCondition(operator.Spec.Overrides, operatorsv2.Upgradeable)
	condition := cmp.Or(override,
		meta.FindStatusCondition(operator.Spec.Conditions, operatorsv2.Upgradeable), // where the operator writes
		meta.FindStatusCondition(operator.Status.Conditions, operatorsv2.Upgradeable))
	if condition == nil || condition.Status != metav1.ConditionFalse {
		return nil
	}
	return csvPending(v1alpha1.CSVReasonOperatorConditionNotUpgradeable,
		"operator is not upgradeable: OperatorCondition %s has Upgradeable=False: %s", operator.Name, cmp.Or(condition.Message, condition.Reason))
}

// checkReplaced waits for the operator that csv replaces to step aside.
func (p *csvPass) checkReplaced(csv *v1alpha1.ClusterServiceVersion) *csvVerdict {
	previous := p.predecessors(csv)
	if len(previous) == 0 || previous[0].Status.Phase == v1alpha1.CSVPhaseReplacing {
		return nil
	}
	return csvPending(v1alpha1.CSVReasonRequirementsUnknown, "waiting for %s, which it replaces: want phase Replacing, found %s",
		previous[0].Name, cmp.Or(previous[0].Status.Phase, "none"))
}

// checkOwners refuses a CRD or APIService that a CSV outside the replacement
// chain of csv owns too.
func (p *csvPass) checkOwners(csv *v1alpha1.ClusterServiceVersion) *csvVerdict {
	predecessors := p.predecessors(csv)
	strangers := slices.DeleteFunc(slices.Clone(p.members), func(other *v1alpha1.ClusterServiceVersion) bool {
		return other == csv || slices.Contains(predecessors, other) || slices.Contains(p.predecessors(other), csv)
	})
	for _, crd := range csv.Spec.CustomResourceDefinitions.Owned {
		for _, other := range strangers {
			if other.OwnsCRD(crd.Name) {
				return csvFailed(v1alpha1.CSVReasonOwnerConflict, "conflicting CRD owner in namespace: %s is also owned by %s", crd.Name, other.Name)
			}
		}
	}
	for _, service := range csv.GetOwnedAPIServiceDescriptions() {
		name := service.GetName()
		for _, other := range slices.Concat(strangers, p.foreignOwners(name)) {
			if other.OwnsAPIService(name) {
				return csvFailed(v1alpha1.CSVReasonOwnerConflict, "unable to adopt APIService: %s is also owned by %s/%s", name, other.Namespace, other.Name)
			}
		}
	}
	return nil
}

// foreignOwners returns the CSV of another namespace that an APIService is
// labelled as belonging to, if that exists.
func (p *csvPass) foreignOwners(apiService string) []*v1alpha1.ClusterServiceVersion {
	service := csvFind(p.APIServices, "", apiService)
	if service == nil {
		return nil
	}
	labels := service.GetLabels()
	owner := csvFind(p.CSVs, labels["olm.owner.namespace"], labels["olm.owner"])
	if owner == nil || owner.Namespace == p.Namespace {
		return nil
	}
	return []*v1alpha1.ClusterServiceVersion{owner}
}
