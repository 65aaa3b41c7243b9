package csvcheck

import (
	"cmp"
	"slices"
	"sync"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// A Cluster is the objects that the checks read. Its lists may be in any
// order and span every namespace. Nil elements are skipped.
type Cluster struct {
	CSVs []*v1alpha1.ClusterServiceVersion
	// DecodeErrors says why some of the CSVs could be decoded only in part.
	DecodeErrors       map[types.NamespacedName]error
	OperatorGroups     []*operatorsv1.OperatorGroup
	OperatorConditions []*operatorsv2.OperatorCondition
	// Namespaces are matched against the groups' selectors. If there are none,
	// a group that has a selector keeps the targets in its status.
	Namespaces []*corev1.Namespace

	CRDs        []*apiextensionsv1.CustomResourceDefinition
	APIServices []*unstructured.Unstructured

	ServiceAccounts     []*corev1.ServiceAccount
	Roles               []*rbacv1.Role
	RoleBindings        []*rbacv1.RoleBinding
	ClusterRoles        []*rbacv1.ClusterRole
	ClusterRoleBindings []*rbacv1.ClusterRoleBinding

	// KubeVersion is the server's version, and Discovery the kinds that it
	// serves. A requirement that needs one that is unset is left unchecked.
	KubeVersion string
	Discovery   sets.Set[schema.GroupVersionKind]
}

// An Index finds a cluster's objects without scanning its lists, so the cost
// of a check does not grow with the number of namespaces. Each table is built
// when a check first needs it. An Index is safe for concurrent use. Do not
// modify the objects, or the slices and sets that its methods return.
type Index struct {
	cluster Cluster

	csvs        namespaceTable[*v1alpha1.ClusterServiceVersion] // without copies
	groups      namespaceTable[*operatorsv1.OperatorGroup]
	conditions  namespaceTable[*operatorsv2.OperatorCondition]
	crds        namespaceTable[*apiextensionsv1.CustomResourceDefinition]
	apiServices namespaceTable[*unstructured.Unstructured]

	accounts     namespaceTable[*corev1.ServiceAccount]
	roles        namespaceTable[*rbacv1.Role]
	clusterRoles namespaceTable[*rbacv1.ClusterRole]

	boundRoles func() map[bindingKey][]rbacv1.RoleRef
	targets    func() map[*operatorsv1.OperatorGroup]func() Targets
	listings   func() map[string]*apiListing
}

// NewIndex returns the index of a cluster.
func NewIndex(cluster Cluster) *Index {
	x := &Index{
		cluster:      cluster,
		csvs:         newTable(cluster.CSVs, (*v1alpha1.ClusterServiceVersion).IsCopied),
		groups:       newTable(cluster.OperatorGroups, nil),
		conditions:   newTable(cluster.OperatorConditions, nil),
		crds:         newTable(cluster.CRDs, nil),
		apiServices:  newTable(cluster.APIServices, nil),
		accounts:     newTable(cluster.ServiceAccounts, nil),
		roles:        newTable(cluster.Roles, nil),
		clusterRoles: newTable(cluster.ClusterRoles, nil),
	}
	x.boundRoles = sync.OnceValue(x.indexBindings)
	x.targets = sync.OnceValue(x.indexTargets)
	x.listings = sync.OnceValue(x.indexListings)
	return x
}

// CSVs returns the CSVs of a namespace that are not copies, sorted by name.
func (x *Index) CSVs(namespace string) []*v1alpha1.ClusterServiceVersion {
	return x.csvs.in(namespace)
}

// Groups returns the OperatorGroups of a namespace, sorted by name.
func (x *Index) Groups(namespace string) []*operatorsv1.OperatorGroup {
	return x.groups.in(namespace)
}

// An object is a pointer to a Kubernetes object.
type object interface {
	comparable
	metav1.Object
}

// A namespaceTable gives the objects of each namespace, sorted by name.
// Cluster-scoped objects are under "".
type namespaceTable[T object] func() map[string][]T

// newTable leaves out nil objects, and those that skip reports. Skip may be nil.
func newTable[T object](objects []T, skip func(T) bool) namespaceTable[T] {
	return sync.OnceValue(func() map[string][]T {
		var none T
		table := map[string][]T{}
		for _, o := range objects {
			if o != none && (skip == nil || !skip(o)) {
				table[o.GetNamespace()] = append(table[o.GetNamespace()], o)
			}
		}
		for _, list := range table {
			slices.SortStableFunc(list, func(a, b T) int { return cmp.Compare(a.GetName(), b.GetName()) })
		}
		return table
	})
}

func (t namespaceTable[T]) in(namespace string) []T { return slices.Clip(t()[namespace]) }

// find returns the named object, or nil.
func (t namespaceTable[T]) find(namespace, name string) (found T) {
	list := t.in(namespace)
	if i, ok := slices.BinarySearchFunc(list, name, func(o T, name string) int { return cmp.Compare(o.GetName(), name) }); ok {
		return list[i]
	}
	return found
}
