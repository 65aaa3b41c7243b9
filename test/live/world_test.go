package live

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsolve/opsolve/test/internal/controlplane"
	"github.com/opsolve/opsolve/test/internal/kubelet"
	"github.com/opsolve/opsolve/test/internal/registrytest"
)

const demoCatalog = "../../testdata/demo/catalog"

// A world is one test's objects. They are deleted when the test ends.
type world struct {
	testing.TB
	node *kubelet.Kubelet
	demo string // the address of a server of demoCatalog
}

// newWorld returns a cluster with the healthy catalog olm/main, and nothing else.
func newWorld(tb testing.TB) *world {
	tb.Helper()
	if plane == nil {
		tb.Skip(controlplane.ErrNoBinaries)
	}
	w := &world{TB: tb, node: kubelet.Start(tb, plane), demo: registrytest.Serve(tb, os.DirFS(demoCatalog)).Address}
	w.imageCatalog("olm", "main", "READY")
	w.node.ServeCatalog(tb, "olm", "main", w.demo)
	return w
}

func meta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

// create creates an object and its namespace.
func (w *world) create(object client.Object) {
	w.Helper()
	if namespace := object.GetNamespace(); namespace != "" {
		require.NoError(w, client.IgnoreAlreadyExists(plane.Create(w.Context(), &corev1.Namespace{ObjectMeta: meta("", namespace)})))
	}
	require.NoError(w, plane.Create(w.Context(), object))
	ctx := context.WithoutCancel(w.Context())
	w.Cleanup(func() {
		assert.NoError(w, plane.Delete(ctx, object, client.GracePeriodSeconds(0), client.PropagationPolicy(metav1.DeletePropagationBackground)))
	})
}

// createWithStatus also writes the object's status, which a create ignores.
func (w *world) createWithStatus(object client.Object) {
	w.Helper()
	wanted := object.DeepCopyObject().(client.Object)
	w.create(object)
	wanted.SetResourceVersion(object.GetResourceVersion())
	require.NoError(w, plane.Status().Update(w.Context(), wanted))
}

func (w *world) imageCatalog(namespace, name, state string) {
	w.createWithStatus(&v1alpha1.CatalogSource{
		ObjectMeta: meta(namespace, name),
		Spec:       v1alpha1.CatalogSourceSpec{SourceType: v1alpha1.SourceTypeGrpc, Image: "registry.example/" + name},
		Status:     v1alpha1.CatalogSourceStatus{GRPCConnectionState: &v1alpha1.GRPCConnectionState{LastObservedState: state}},
	})
}

func subscription(namespace, pkg string) *v1alpha1.Subscription {
	return &v1alpha1.Subscription{
		ObjectMeta: meta(namespace, pkg),
		Spec:       &v1alpha1.SubscriptionSpec{Package: pkg, CatalogSource: "main", CatalogSourceNamespace: "olm"},
		Status:     v1alpha1.SubscriptionStatus{LastUpdated: metav1.Now()},
	}
}

func shopCSV(namespace string, phase v1alpha1.ClusterServiceVersionPhase) *v1alpha1.ClusterServiceVersion {
	csv := &v1alpha1.ClusterServiceVersion{ObjectMeta: meta(namespace, "shop.v1.0.0")}
	csv.Spec.DisplayName, csv.Spec.InstallStrategy.StrategyName, csv.Status.Phase = "shop", "deployment", phase
	csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs = []v1alpha1.StrategyDeploymentSpec{}
	csv.Spec.Version.Major = 1
	csv.Spec.InstallModes = []v1alpha1.InstallMode{{Type: v1alpha1.InstallModeTypeAllNamespaces, Supported: true}}
	return csv
}

// install creates a namespace whose operator has the given CSV, two releases behind its channel.
func (w *world) install(csv *v1alpha1.ClusterServiceVersion) {
	sub := subscription(csv.Namespace, "shop")
	sub.Status.State, sub.Status.CurrentCSV, sub.Status.InstalledCSV = v1alpha1.SubscriptionStateAtLatest, csv.Name, csv.Name
	w.create(&operatorsv1.OperatorGroup{ObjectMeta: meta(csv.Namespace, "default")})
	w.createWithStatus(sub)
	w.createWithStatus(csv)
}

func (w *world) healthy(namespace string) { w.install(shopCSV(namespace, v1alpha1.CSVPhaseSucceeded)) }

// copyCSV creates a copy, as OLM does, of a CSV of another namespace that provides courier's API.
func (w *world) copyCSV(namespace string) {
	csv := shopCSV(namespace, v1alpha1.CSVPhaseSucceeded)
	csv.Name, csv.Labels, csv.Status.Reason = "courier.v0.4.0", map[string]string{"olm.copiedFrom": "operators"}, v1alpha1.CSVReasonCopied
	csv.Spec.CustomResourceDefinitions.Owned = []v1alpha1.CRDDescription{{Name: "queues.courier.example.com", Version: "v1", Kind: "Queue"}}
	w.createWithStatus(csv)
}

// dump returns the path of what kubectl prints for the given kinds.
func (w *world) dump(kinds string) string {
	path := filepath.Join(w.TempDir(), "dump.yaml")
	require.NoError(w, plane.Shell(w.Context(), "kubectl get -A -o yaml --show-managed-fields "+kinds+" > "+path))
	return path
}

// grant gives a subject rights in one namespace.
func (w *world) grant(namespace string, subject rbacv1.Subject, rules ...rbacv1.PolicyRule) {
	w.create(&rbacv1.Role{ObjectMeta: meta(namespace, subject.Name), Rules: rules})
	w.create(&rbacv1.RoleBinding{
		ObjectMeta: meta(namespace, subject.Name),
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: subject.Name},
		Subjects:   []rbacv1.Subject{subject},
	})
}

func (w *world) account(namespace, name string) {
	w.create(&corev1.ServiceAccount{ObjectMeta: meta(namespace, name)})
}
