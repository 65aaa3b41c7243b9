package manifest

import (
	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// Objects are the objects that matter to resolution and to controllers.
// Each list is sorted by namespace and name, and its methods rely on that.
type Objects struct {
	Subscriptions  []*v1alpha1.Subscription
	CSVs           []*v1alpha1.ClusterServiceVersion
	CatalogSources []*v1alpha1.CatalogSource
	OperatorGroups []*operatorsv1.OperatorGroup
	InstallPlans   []*v1alpha1.InstallPlan

	ConfigMaps          []*corev1.ConfigMap
	Namespaces          []*corev1.Namespace
	CRDs                []*apiextensionsv1.CustomResourceDefinition
	APIServices         []*unstructured.Unstructured
	ServiceAccounts     []*corev1.ServiceAccount
	Roles               []*rbacv1.Role
	RoleBindings        []*rbacv1.RoleBinding
	ClusterRoles        []*rbacv1.ClusterRole
	ClusterRoleBindings []*rbacv1.ClusterRoleBinding

	// CSVFaults says why some of CSVs were read only in part.
	CSVFaults map[types.NamespacedName]error
	// Warnings tell of what was passed over or read only in part. They are sorted.
	Warnings []string
}
