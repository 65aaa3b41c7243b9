package manifest

import (
	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/opsolve/opsolve/internal/document"
	"github.com/opsolve/opsolve/internal/kubeobject"
)

type object interface {
	metav1.Object
	GetObjectKind() schema.ObjectKind
}

// A kind says how to read one kind of object, and where it goes.
type kind struct {
	group      string
	namespaced bool
	decode     func(document.Document) (object, error) // an error comes with what did fit
	add        func(*Objects, object)
}

const (
	olmGroup = v1alpha1.GroupName

	namespaced    = true
	clusterScoped = false
)

var kinds = map[string]kind{
	"Subscription":          kindOf(olmGroup, namespaced, func(o *Objects) *[]*v1alpha1.Subscription { return &o.Subscriptions }),
	"ClusterServiceVersion": kindOf(olmGroup, namespaced, func(o *Objects) *[]*v1alpha1.ClusterServiceVersion { return &o.CSVs }),
	"CatalogSource":         kindOf(olmGroup, namespaced, func(o *Objects) *[]*v1alpha1.CatalogSource { return &o.CatalogSources }),
	"OperatorGroup":         kindOf(olmGroup, namespaced, func(o *Objects) *[]*operatorsv1.OperatorGroup { return &o.OperatorGroups }),
	"InstallPlan":           kindOf(olmGroup, namespaced, func(o *Objects) *[]*v1alpha1.InstallPlan { return &o.InstallPlans }),

	"ConfigMap":      kindOf(corev1.GroupName, namespaced, func(o *Objects) *[]*corev1.ConfigMap { return &o.ConfigMaps }),
	"Namespace":      kindOf(corev1.GroupName, clusterScoped, func(o *Objects) *[]*corev1.Namespace { return &o.Namespaces }),
	"ServiceAccount": kindOf(corev1.GroupName, namespaced, func(o *Objects) *[]*corev1.ServiceAccount { return &o.ServiceAccounts }),

	"Role":               kindOf(rbacv1.GroupName, namespaced, func(o *Objects) *[]*rbacv1.Role { return &o.Roles }),
	"RoleBinding":        kindOf(rbacv1.GroupName, namespaced, func(o *Objects) *[]*rbacv1.RoleBinding { return &o.RoleBindings }),
	"ClusterRole":        kindOf(rbacv1.GroupName, clusterScoped, func(o *Objects) *[]*rbacv1.ClusterRole { return &o.ClusterRoles }),
	"ClusterRoleBinding": kindOf(rbacv1.GroupName, clusterScoped, func(o *Objects) *[]*rbacv1.ClusterRoleBinding { return &o.ClusterRoleBindings }),

	"CustomResourceDefinition": kindOf(apiextensionsv1.GroupName, clusterScoped, func(o *Objects) *[]*apiextensionsv1.CustomResourceDefinition { return &o.CRDs }),
	"APIService":               kindOf("apiregistration.k8s.io", clusterScoped, func(o *Objects) *[]*unstructured.Unstructured { return &o.APIServices }),
}

// unreadKinds are the rest of OLM's group. Any other kind there is a typing error.
var unreadKinds = []string{"OLMConfig", "Operator", "OperatorCondition"}

func kindOf[T any, P interface {
	*T
	object
}](group string, namespaced bool, list func(*Objects) *[]P) kind {
	return kind{
		group:      group,
		namespaced: namespaced,
		decode: func(d document.Document) (object, error) {
			value, err := kubeobject.Decode[T](d)
			return P(value), err
		},
		add: func(o *Objects, value object) { *list(o) = append(*list(o), value.(P)) },
	}
}
