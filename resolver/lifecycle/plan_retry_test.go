package lifecycle_test

import (
	"errors"
	"testing"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/resolver/lifecycle"
)

func inPhase(phase v1alpha1.ClusterServiceVersionPhase, reason v1alpha1.ConditionReason) func(*v1alpha1.ClusterServiceVersion) {
	return func(csv *v1alpha1.ClusterServiceVersion) { csv.Status.Phase, csv.Status.Reason = phase, reason }
}

// createCSVs applies only the CSV steps of the plan of a generation.
func (w *world) createCSVs(generation int) {
	w.settle()
	for range w.planOf(generation).Spec.ClusterServiceVersionNames {
		require.True(w, w.applyStep())
	}
	w.settle()
}

func (w *world) deletePlan(generation int) { delete(w.plans, w.planOf(generation).Name) }

func TestDeletingAFailedPlanThatCreatedItsCSV(t *testing.T) {
	failedInstall := func(w *world, pkg string, options ...func(*v1alpha1.Subscription)) {
		w.subscribe(pkg, options...)
		w.settle()
		w.editPlan(1, approve)
		w.createCSVs(1)
		w.editPlan(1, failInstall)
		w.settle()
		w.expectCondition(pkg, v1alpha1.SubscriptionInstallPlanFailed, "InstallComponentFailed", "quota exceeded", "delete it to try again")
		w.deletePlan(1)
	}
	scenarios{
		"an install runs again, once": func(w *world) {
			failedInstall(w, "a")
			w.expect("a AtLatestKnown a.v1 #2 InstallPlanPending", "#2 a.v1 Installing of a")
			w.run()
			w.deletePlan(2)
			w.expect("a AtLatestKnown a.v1 #gone")
		},
		"an upgrade runs again, although the namespace does not resolve": func(w *world) {
			w.subscribe("a")
			w.run()
			w.publish("a.v2")
			w.createCSVs(2)
			steps := w.planOf(2).Status.Plan
			w.editPlan(2, failInstall)
			w.expect("a AtLatestKnown a.v2 #2 InstallPlanFailed", "#1 a.v1 Complete of a", "#2 a.v2 Failed of a")
			w.deletePlan(2)
			w.expect("a AtLatestKnown a.v2 #3 InstallPlanPending", "#1 a.v1 Complete of a", "#3 a.v2 Installing of a")
			assert.Equal(w, steps[0].Resource, w.planOf(3).Status.Plan[0].Resource)
		},
		"a retry that fails waits to be deleted too": func(w *world) {
			failedInstall(w, "a")
			w.settle()
			w.editPlan(2, failInstall)
			w.expect("a AtLatestKnown a.v1 #2 InstallPlanFailed", "#2 a.v1 Failed of a")
			w.deletePlan(2)
			w.expect("a AtLatestKnown a.v1 #3 InstallPlanPending", "#3 a.v1 Installing of a")
		},
		"a manual Subscription approves the retry": func(w *world) {
			failedInstall(w, "a", manual)
			w.expect("a AtLatestKnown a.v1 #2 InstallPlanPending", "#2 a.v1 RequiresApproval of a")
			w.editPlan(2, approve)
			w.run()
			w.expect("a AtLatestKnown a.v1 #2", "#2 a.v1 Complete of a")
		},
		"a waiting retry follows a corrected bundle": func(w *world) {
			failedInstall(w, "a", manual)
			w.settle()
			w.serve("main", release{name: "a.v1", objects: []string{csvManifest("a.v1", `"displayName":"A"`)}})
			w.expect("a AtLatestKnown a.v1 #3 InstallPlanPending", "#3 a.v1 RequiresApproval of a")
		},
		"a retry that cannot be unpacked stays, until its image is corrected": func(w *world) {
			failedInstall(w, "a")
			w.serve("main", release{name: "a.v1", image: "bad"})
			w.unpacked = map[string]lifecycle.Unpacked{"bad": {Err: errors.New("cannot pull")}, "good": unpackedAs(csvManifest("a.v1"))}
			w.expect("a AtLatestKnown a.v1 #2 BundleUnpackFailed InstallPlanPending", "#2 a.v1 Installing of a")
			w.serve("main", release{name: "a.v1", image: "good"})
			w.run()
			w.expect("a AtLatestKnown a.v1 #3", "#3 a.v1 Complete of a")
		},
		"a dependency gets its steps and its Subscription": func(w *world) {
			w.subscribe("b")
			w.run()
			delete(w.subs, "b") // leaves a CSV that app does not require
			w.run()
			failedInstall(w, "app")
			w.run()
			w.expect("app AtLatestKnown app.v1 #2", "db-stable-main-olm AtLatestKnown db.v1 #2", "#2 app.v1,db.v1 Complete of app")
		},
		"the retry waits for the catalog": func(w *world) {
			failedInstall(w, "a")
			w.takeDown("main")
			w.expect("a AtLatestKnown a.v1 #gone CatalogSourcesUnhealthy InstallPlanFailed ResolutionFailed")
			w.expectCondition("a", v1alpha1.SubscriptionInstallPlanFailed, "InstallComponentFailed", "a new plan will finish installing a.v1")
			w.publish()
			w.expect("a AtLatestKnown a.v1 #2 InstallPlanPending", "#2 a.v1 Installing of a")
		},
		"lost status writes make no second retry": func(w *world) {
			failedInstall(w, "a")
			sub := w.subs["a"]
			for range 3 {
				w.pass()
				w.subs["a"] = sub
				for w.applyStep() {
					continue
				}
			}
			w.expect("a AtLatestKnown a.v1 #2", "#2 a.v1 Complete of a")
		},
		"a failure that was never reported shows in the CSV": func(w *world) {
			w.subscribe("a")
			w.createCSVs(1)
			w.deletePlan(1)
			edit(w, w.csvs, "a.v1", inPhase("Pending", "RequirementsNotMet"))
			w.run()
			w.expect("a AtLatestKnown a.v1 #2", "#2 a.v1 Complete of a")
		},
		"an upgrade takes the place of the retry": func(w *world) {
			failedInstall(w, "a")
			w.publish("a.v2")
			w.expect("a UpgradePending a.v1 wants a.v2 #2 InstallPlanPending", "#2 a.v2 Installing of a")
		},
		"a bundle that left the catalog is not retried": func(w *world) {
			failedInstall(w, "a")
			w.serve("main", plain("a.v9")...)
			w.expect("a AtLatestKnown a.v1 #gone")
		},
	}.run(t)
}
