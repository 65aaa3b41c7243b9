package csvcheck

import (
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
)

// ReasonInvalid is the status reason of a CSV with [InvalidData]. OLM has no
// such reason: it leaves that CSV without a status.
const ReasonInvalid v1alpha1.ConditionReason = "InvalidCSV"

// AwaitsChecks reports whether these checks decide the next status of csv: it
// is new, Pending, or Failed by one of them. Any other CSV may be running.
func AwaitsChecks(csv *v1alpha1.ClusterServiceVersion) bool {
	if csv.DeletionTimestamp != nil {
		return false
	}
	if csv.Status.Phase != v1alpha1.CSVPhaseFailed {
		return csv.Status.Phase == v1alpha1.CSVPhaseNone || csv.Status.Phase == v1alpha1.CSVPhasePending
	}
	return slices.Contains([]v1alpha1.ConditionReason{
		ReasonInvalid,
		v1alpha1.CSVReasonNoOperatorGroup,
		v1alpha1.CSVReasonTooManyOperatorGroups,
		v1alpha1.CSVReasonNoTargetNamespaces,
		v1alpha1.CSVReasonInvalidInstallModes,
		v1alpha1.CSVReasonUnsupportedOperatorGroup,
		v1alpha1.CSVReasonInterOperatorGroupOwnerConflict,
		v1alpha1.CSVReasonCannotModifyStaticOperatorGroupProvidedAPIs,
		v1alpha1.CSVReasonInvalidStrategy,
		v1alpha1.CSVReasonRequirementsNotMet,
		v1alpha1.CSVReasonInvalidWebhookDescription,
		v1alpha1.CSVReasonOwnerConflict,
	}, csv.Status.Reason)
}
