package realolm

import (
	"testing"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/assert"

	"github.com/opsolve/opsolve/resolver"
)

func TestLinkCSV(t *testing.T) {
	s := newScene(t)
	catalog := s.install(app1)
	running := s.deploymentUID()
	s.resubscribe(catalog)
	catalog.Switch(app1, app2)

	s.pasteAndExpect(s.fixThatEdits(resolver.LinkCSV, "app"), app2)
	assert.Equal(t, running, s.deploymentUID(), "the operator was stopped")
}

func TestDeleteCSV(t *testing.T) {
	s := newScene(t)
	catalog := s.install(app1)
	s.resubscribe(catalog)
	running := s.deploymentUID()

	fix := s.fixThatEdits(resolver.DeleteCSV, app1.Name())
	assert.Contains(t, fix.Message, "stops the running operator")
	assert.Contains(t, fix.Message, "installs "+app1.Name())
	s.paste(fix)
	s.awaitRunning(app1)
	assert.NotEqual(t, running, s.deploymentUID())
}

func TestSetChannel(t *testing.T) {
	s := newScene(t)
	s.Subscribe(s.Serve("main", inChannel(app1, `it's "$new"`)), spec{Package: "app", Channel: "its"})
	s.awaitConflict("app")

	s.pasteAndExpect(s.fixThatEdits(resolver.SetChannel, "app"), app1)
}

func TestSetSource(t *testing.T) {
	s := newScene(t)
	s.Serve("other", app1)
	s.Subscribe(s.Serve("main", tool1), spec{Package: "app", Channel: "stable"})
	s.awaitConflict("app")

	s.pasteAndExpect(s.fixThatEdits(resolver.SetSource, "app"), app1)
}

func TestSetStartingCSV(t *testing.T) {
	s := newScene(t)
	s.Subscribe(s.Serve("main", app1), spec{Package: "app", Channel: "stable", StartingCSV: "app.v0.9.0"})
	s.awaitConflict("app")

	s.pasteAndExpect(s.fixThatEdits(resolver.SetStartingCSV, "app"), app1)
}

// The deletion of a Subscription does not wake OLM, so the fix has to.
func TestDeleteSubscription(t *testing.T) {
	s := newScene(t)
	catalog := s.Serve("main", app1)
	s.Subscribe(catalog, spec{Package: "nowhere"})
	s.Subscribe(catalog, spec{Package: "app"})
	s.awaitConflict("app")

	s.paste(s.fixThatEdits(resolver.DeleteSubscription, "nowhere"))
	s.awaitRunning(app1)
}

// OLM does not resolve while every Subscription is UpgradePending and refers to a plan.
func TestResetStatusWhileAPlanAwaitsApproval(t *testing.T) {
	s := newScene(t)
	catalog := s.Serve("main", app1)
	s.Subscribe(catalog, spec{Package: "app", Channel: "stable", InstallPlanApproval: v1alpha1.ApprovalManual})
	s.AwaitPlan("app", app1.Name(), v1alpha1.InstallPlanPhaseRequiresApproval)
	catalog.Switch(inChannel(app2, "v2"))

	fix := s.fixThatEdits(resolver.ResetStatus, "app")
	assert.Contains(t, fix.Message, app2.Version)
	s.paste(fix)
	s.AwaitPlan("app", app2.Name(), v1alpha1.InstallPlanPhaseRequiresApproval)
}

// Here the fix itself makes the Subscription UpgradePending, by deleting its CSV.
func TestResetStatusAfterDeletingTheLinkedCSV(t *testing.T) {
	s := newScene(t)
	generated := s.installWithDependency()
	s.Kubectl("delete subscription/" + generated + " csv/" + tool1.Name())
	app3 := bundle{Package: "app", Version: "3.0.0"}
	s.Catalogs()[0].Switch(app3) // app1 now lacks its tool, and no upgrade leads on
	s.awaitConflict("app")

	s.paste(s.fixThatEdits(resolver.DeleteCSV, app1.Name()))
	s.awaitRunning(app3)
}

// Without its status, a dependency's Subscription would go back to the plan that generated it.
func TestRemoveAnnotation(t *testing.T) {
	s := newScene(t)
	generated := s.installWithDependency()
	s.deleteCSV(generated, tool1)
	tool2 := bundle{Package: "tool", Version: "2.0.0"}
	s.Catalogs()[0].Switch(needingTool(app1), inChannel(tool2, "v2"))
	s.awaitConflict(generated)

	fix := s.fixThatEdits(resolver.RemoveAnnotation, generated)
	assert.Contains(t, fix.Message, tool2.Version)
	s.paste(fix)
	s.AwaitInstalled(generated, tool2.Name())
}

func TestFirstFixesOfSeveralConflicts(t *testing.T) {
	s := newScene(t)
	catalog := s.install(app1, tool1)
	s.resubscribe(catalog)
	s.Subscribe(catalog, spec{Package: "tool", Channel: "stabel"})
	s.Subscribe(catalog, spec{Package: "nowhere"})
	s.awaitConflict("nowhere")

	conflicts := s.conflicts()
	assert.Len(t, conflicts, 3)
	for _, conflict := range conflicts {
		s.paste(conflict.Fixes[0])
	}
	s.awaitRunning(tool1)
	s.awaitRunning(app1)
}
