package realolm

import (
	"testing"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	"github.com/opsolve/opsolve/test/internal/olmtest"
)

type (
	bundle = olmtest.Bundle
	spec   = olmtest.Spec
)

// These own no API, since the deletion of a CSV that owns one wakes OLM, and would hide a fix that does not.
var (
	app1  = bundle{Package: "app", Version: "1.0.0"}
	app2  = bundle{Package: "app", Version: "2.0.0"}
	tool1 = bundle{Package: "tool", Version: "1.0.0"}
)

// A scene is the namespace of one test, with the steps that several tests share.
type scene struct {
	*olmtest.Namespace
	t *testing.T
	// wholeCluster makes diagnosis read every namespace. The test must then run alone.
	wholeCluster bool
}

// newScene makes the test parallel, and gives it a namespace with an OperatorGroup.
func newScene(t *testing.T) scene {
	t.Helper()
	t.Parallel()
	return scene{Namespace: olm.Namespace(t), t: t}
}

// install serves the bundles as the catalog "main", and installs the first, which must head its channel.
func (s scene) install(first bundle, others ...bundle) *olmtest.Catalog {
	s.t.Helper()
	catalog := s.Serve("main", append([]bundle{first}, others...)...)
	s.Subscribe(catalog, spec{Package: first.Package, Channel: "stable"})
	s.awaitRunning(first)
	return catalog
}

// awaitRunning waits until the Subscription named after the bundle's package runs that bundle.
func (s scene) awaitRunning(b bundle) {
	s.t.Helper()
	s.AwaitInstalled(b.Package, b.Name())
	s.Await(func(t *assert.CollectT) {
		deployment := olmtest.Get[appsv1.Deployment](t, s.Namespace, b.Package)
		assert.Equal(t, b.OperatorImage(), deployment.Spec.Template.Spec.Containers[0].Image)
	})
}

// deploymentUID changes when app's Deployment is deleted and made again.
func (s scene) deploymentUID() types.UID {
	s.t.Helper()
	return olmtest.Get[appsv1.Deployment](s.t, s.Namespace, "app").UID
}

func (s scene) awaitConflict(subscription string) {
	s.t.Helper()
	s.AwaitCondition(subscription, v1alpha1.SubscriptionResolutionFailed, "ConstraintsNotSatisfiable")
}

func (s scene) approve(plan *v1alpha1.InstallPlan) {
	s.t.Helper()
	s.Kubectl("patch installplan " + plan.Name + ` --type=merge -p '{"spec":{"approved":true}}'`)
}

// resubscribe deletes the Subscription of the installed app and creates it again, which leaves the CSV unlinked.
func (s scene) resubscribe(catalog *olmtest.Catalog) {
	s.t.Helper()
	s.Kubectl("delete subscription app")
	s.Subscribe(catalog, spec{Package: "app", Channel: "stable"})
	s.awaitConflict("app")
}

// setUpgradeable does what an operator does to hold back its own upgrade ("False"), or to allow it ("True").
func (s scene) setUpgradeable(b bundle, status string) {
	s.t.Helper()
	s.Await(func(t *assert.CollectT) { olmtest.Get[operatorsv2.OperatorCondition](t, s.Namespace, b.Name()) })
	s.Kubectl(`patch operatorcondition ` + b.Name() + ` --type=merge -p '{"spec":{"conditions":[{"type":"Upgradeable","status":"` + status +
		`","reason":"Migration","message":"data is being migrated","lastTransitionTime":"2026-01-01T00:00:00Z"}]}}'`)
	s.Await(func(t *assert.CollectT) {
		conditions := olmtest.Get[operatorsv2.OperatorCondition](t, s.Namespace, b.Name()).Status.Conditions
		if c := meta.FindStatusCondition(conditions, operatorsv2.Upgradeable); assert.NotNil(t, c) {
			assert.EqualValues(t, status, c.Status)
		}
	})
}

// failImage makes the pods of a bundle unable to pull their image.
func (s scene) failImage(b bundle) {
	s.failPodsOf(b, olmtest.Waiting("ImagePullBackOff", `Back-off pulling image "`+b.OperatorImage()+`"`))
}

func (s scene) failPodsOf(b bundle, failure *olmtest.Failure) {
	s.FailPods(func(d *appsv1.Deployment) *olmtest.Failure {
		if d.Spec.Template.Spec.Containers[0].Image != b.OperatorImage() {
			return nil
		}
		return failure
	})
}

// needingGadgets returns the bundle with a CSV that requires a CRD which the catalog knows nothing of.
func (s scene) needingGadgets(b bundle) bundle {
	b.EditCSV = func(csv *v1alpha1.ClusterServiceVersion) {
		csv.Spec.CustomResourceDefinitions.Required = []v1alpha1.CRDDescription{{Name: s.CRD("Gadget").Name, Version: "v1", Kind: "Gadget"}}
	}
	return b
}

func inChannel(b bundle, channel string) bundle {
	b.Channels = []string{channel}
	return b
}

// catalogFlags give opsolve the content of the namespace's catalogs.
func (s scene) catalogFlags() (flags []string) {
	for _, catalog := range s.Catalogs() {
		flags = append(flags, catalog.Flag())
	}
	return flags
}

func (s scene) awaitState(subscription string, state v1alpha1.SubscriptionState) {
	s.t.Helper()
	s.Await(func(t *assert.CollectT) {
		assert.Equal(t, state, olmtest.Get[v1alpha1.Subscription](t, s.Namespace, subscription).Status.State)
	})
}

func owningWidgets(b bundle) bundle {
	b.Owns = "Widget"
	return b
}

func needingTool(b bundle) bundle {
	b.Requires = map[string]string{"tool": ">=1.0.0"}
	return b
}

// installWithDependency installs app1 and the tool that it needs. It returns
// the name of the Subscription that OLM generates for the tool.
func (s scene) installWithDependency() string {
	s.t.Helper()
	s.install(needingTool(app1), tool1)
	generated := "tool-stable-main-" + s.Name
	s.AwaitInstalled(generated, tool1.Name())
	return generated
}

// deleteCSV deletes the CSV of a Subscription, and has OLM notice.
func (s scene) deleteCSV(subscription string, b bundle) {
	s.t.Helper()
	s.Kubectl("delete csv " + b.Name())
	s.Kubectl("annotate subscription " + subscription + " example.com/touched=true")
	s.awaitState(subscription, v1alpha1.SubscriptionStateUpgradePending)
}

// runInTurn runs commands as slowly as a person does, so that OLM acts on each before the next.
func (s scene) runInTurn(commands []string) {
	s.t.Helper()
	for _, command := range commands {
		s.Shell(command)
	}
}
