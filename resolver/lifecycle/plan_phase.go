package lifecycle

import (
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
)

// A plan is waiting, then running, and then finished: Complete or Failed.

func planFailed(plan *v1alpha1.InstallPlan) bool {
	return plan.Status.Phase == v1alpha1.InstallPlanPhaseFailed
}

func planFinished(plan *v1alpha1.InstallPlan) bool {
	return planFailed(plan) || plan.Status.Phase == v1alpha1.InstallPlanPhaseComplete
}

// planRunning reports whether plan is being installed, or has just been approved.
func planRunning(plan *v1alpha1.InstallPlan) bool {
	return plan.Status.Phase == v1alpha1.InstallPlanPhaseInstalling || !planFinished(plan) && plan.Spec.Approved && !planEmpty(plan)
}

// planWaiting reports whether plan waits for its steps or for approval.
func planWaiting(plan *v1alpha1.InstallPlan) bool { return !planFinished(plan) && !planRunning(plan) }

func planEmpty(plan *v1alpha1.InstallPlan) bool {
	return len(plan.Status.Plan) == 0 && len(plan.Status.BundleLookups) == 0
}

// planLists reports whether plan installs the named CSV.
func planLists(plan *v1alpha1.InstallPlan, csv string) bool {
	return slices.Contains(plan.Spec.ClusterServiceVersionNames, csv)
}

// planUnstarted reports whether none of plan's steps has been applied yet.
func planUnstarted(plan *v1alpha1.InstallPlan) bool {
	return plan.Status.StartTime == nil && !slices.ContainsFunc(plan.Status.Plan, func(step *v1alpha1.Step) bool {
		return step != nil && step.Status != v1alpha1.StepStatusUnknown
	})
}
