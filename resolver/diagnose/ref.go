package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/opsolve/opsolve/internal/kubectl"
	"github.com/opsolve/opsolve/resolver/manifest"
)

// A Ref identifies an object.
type Ref = manifest.Ref

func compareRefs(a, b Ref) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
}

// The kinds of object that findings refer to.
const (
	kindSubscription      = v1alpha1.SubscriptionKind
	kindCSV               = v1alpha1.ClusterServiceVersionKind
	kindInstallPlan       = v1alpha1.InstallPlanKind
	kindCatalogSource     = v1alpha1.CatalogSourceKind
	kindOperatorGroup     = operatorsv1.OperatorGroupKind
	kindOperatorCondition = "OperatorCondition"
	kindNamespace         = "Namespace"
	kindPod               = "Pod"
	kindConfigMap         = "ConfigMap"
	kindServiceAccount    = "ServiceAccount"
	kindJob               = "Job"
	kindDeployment        = "Deployment"
	kindCRD               = "CustomResourceDefinition"
	kindAPIService        = "APIService"
)

// refOf takes the kind from the Go type, since objects from an informer have no TypeMeta.
func refOf(object metav1.Object) Ref {
	ref := Ref{Kind: fmt.Sprintf("%T", object), Namespace: object.GetNamespace(), Name: object.GetName()}
	switch object.(type) {
	case *v1alpha1.Subscription:
		ref.Kind = kindSubscription
	case *v1alpha1.ClusterServiceVersion:
		ref.Kind = kindCSV
	case *v1alpha1.InstallPlan:
		ref.Kind = kindInstallPlan
	case *v1alpha1.CatalogSource:
		ref.Kind = kindCatalogSource
	case *operatorsv1.OperatorGroup:
		ref.Kind = kindOperatorGroup
	case *operatorsv2.OperatorCondition:
		ref.Kind = kindOperatorCondition
	case *corev1.Pod:
		ref.Kind = kindPod
	case *corev1.ServiceAccount:
		ref.Kind = kindServiceAccount
	case *batchv1.Job:
		ref.Kind = kindJob
	case *appsv1.Deployment:
		ref.Kind = kindDeployment
	case *apiextensionsv1.CustomResourceDefinition:
		ref.Kind = kindCRD
	}
	return ref
}

// kubectl returns the object as the target of a command.
func kubectlObject(r Ref) kubectl.Object {
	apiVersion := v1alpha1.SchemeGroupVersion.String()
	switch r.Kind {
	case kindNamespace, kindPod, kindConfigMap, kindServiceAccount:
		apiVersion = corev1.SchemeGroupVersion.String()
	case kindJob:
		apiVersion = batchv1.SchemeGroupVersion.String()
	case kindDeployment:
		apiVersion = appsv1.SchemeGroupVersion.String()
	case kindCRD:
		apiVersion = apiextensionsv1.SchemeGroupVersion.String()
	case kindAPIService:
		apiVersion = "apiregistration.k8s.io/v1"
	}
	return kubectl.Object{Resource: kubectl.ResourceOf(apiVersion, r.Kind), Namespace: r.Namespace, Name: r.Name}
}

func refsOf[T metav1.Object](objects []T) []Ref {
	return mapped(objects, func(object T) Ref { return refOf(object) })
}

func namesOf[T metav1.Object](objects []T) []string { return mapped(objects, T.GetName) }

// named returns the object of that name from a list that is sorted by name, or nil.
func named[T metav1.Object](sorted []T, name string) (found T) {
	if i, ok := slices.BinarySearchFunc(sorted, name, func(o T, name string) int { return cmp.Compare(o.GetName(), name) }); ok {
		return sorted[i]
	}
	return found
}

// notDeleted returns the objects whose deletion has not been asked for.
func notDeleted[T metav1.Object](objects []T) []T {
	return filtered(objects, func(object T) bool { return object.GetDeletionTimestamp() == nil })
}

// isManifest reports whether an object comes from a repository, and not from a
// cluster. OLM has never seen such an object, so OLM cannot be late with it.
func isManifest(object metav1.Object) bool { return object.GetCreationTimestamp().Time.IsZero() }

// compareAges orders objects from the oldest, then by name. Manifests come last.
func compareAges[T metav1.Object](a, b T) int {
	return cmp.Or(
		trueFirst(!isManifest(a), !isManifest(b)),
		a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time),
		cmp.Compare(a.GetName(), b.GetName()),
	)
}
