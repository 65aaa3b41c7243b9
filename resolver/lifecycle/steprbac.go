package lifecycle

import (
	"crypto/sha256"
	"math/big"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
)

// appendRBAC appends, for each service account, the account and a role and a
// binding for each of its permissions. Names and labels are OLM's, so that
// either can take over from the other. What steps already has is not repeated.
func (s stepSource) appendRBAC(steps []*v1alpha1.Step, strategy v1alpha1.StrategyDetailsDeployment) []*v1alpha1.Step {
	add := func(version schema.GroupVersion, kind string, object metav1.Object) {
		if !slices.ContainsFunc(steps, func(step *v1alpha1.Step) bool {
			return step.Resource.Kind == kind && step.Resource.Name == object.GetName()
		}) {
			steps = append(steps, s.step(version.WithKind(kind), object.GetName(), object))
		}
	}
	rbac := rbacv1.SchemeGroupVersion

	var accounts []string
	for _, permission := range slices.Concat(strategy.Permissions, strategy.ClusterPermissions) {
		if !slices.Contains(accounts, permission.ServiceAccountName) {
			accounts = append(accounts, permission.ServiceAccountName)
		}
	}
	for _, account := range accounts {
		if account != "default" {
			add(corev1.SchemeGroupVersion, "ServiceAccount", &corev1.ServiceAccount{ObjectMeta: s.owned(metav1.ObjectMeta{Name: account})})
		}
		subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: account, Namespace: s.namespace}}
		for _, permission := range strategy.Permissions {
			if permission.ServiceAccountName != account {
				continue
			}
			name := namespacedRoleName(s.csv, permission)
			grant := roleGrant{rbacv1.RoleRef{APIGroup: rbac.Group, Kind: "Role", Name: name}, subjects}
			add(rbac, "Role", &rbacv1.Role{ObjectMeta: s.owned(s.labelled(name, permission.Rules)), Rules: permission.Rules})
			add(rbac, "RoleBinding", &rbacv1.RoleBinding{ObjectMeta: s.owned(s.labelled(name, grant)), RoleRef: grant.RoleRef, Subjects: subjects})
		}
		for _, permission := range strategy.ClusterPermissions {
			if permission.ServiceAccountName != account {
				continue
			}
			name := roleName(s.csv, roleIdentity{Name: s.csv, Namespace: s.namespace, Permission: permission})
			grant := roleGrant{rbacv1.RoleRef{APIGroup: rbac.Group, Kind: "ClusterRole", Name: name}, subjects}
			add(rbac, "ClusterRole", &rbacv1.ClusterRole{ObjectMeta: s.labelled(name, permission.Rules), Rules: permission.Rules})
			add(rbac, "ClusterRoleBinding", &rbacv1.ClusterRoleBinding{ObjectMeta: s.labelled(name, grant), RoleRef: grant.RoleRef, Subjects: subjects})
		}
	}
	return steps
}

// owned puts an object in the namespace, under the CSV. Whoever applies the
// step fills in the CSV's UID.
func (s stepSource) owned(meta metav1.ObjectMeta) metav1.ObjectMeta {
	meta.Namespace = s.namespace
	meta.OwnerReferences = []metav1.OwnerReference{nonBlockingOwner(v1alpha1.ClusterServiceVersionKind, s.csv)}
	return meta
}

func (s stepSource) labelled(name string, content any) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Labels: map[string]string{
		"olm.owner":            s.csv,
		"olm.owner.kind":       v1alpha1.ClusterServiceVersionKind,
		"olm.owner.namespace":  s.namespace,
		"olm.permissions.hash": rbacHash(compactJSON(content)),
	}}
}

// A roleIdentity is what a role's name is a hash of.
type roleIdentity struct {
	Name       string                                 `json:"name"`
	Namespace  string                                 `json:"namespace,omitempty"`
	Permission v1alpha1.StrategyDeploymentPermissions `json:"permission"`
}

// A roleGrant is what a binding's label is a hash of.
type roleGrant struct {
	RoleRef  rbacv1.RoleRef
	Subjects []rbacv1.Subject
}

func namespacedRoleName(csv string, permission v1alpha1.StrategyDeploymentPermissions) string {
	return roleName(csv+"-"+permission.ServiceAccountName, roleIdentity{Name: csv, Permission: permission})
}

func roleName(prefix string, identity roleIdentity) string {
	hash := rbacHash(append(compactJSON(identity), '\n'))
	if room := validation.DNS1123LabelMaxLength - len(hash); len(prefix) > room {
		prefix = prefix[:room-1]
	}
	return prefix + "-" + hash
}

// rbacHash is the SHA-224 of text, in base 62.
func rbacHash(text []byte) string {
	sum := sha256.Sum224(text)
	return new(big.Int).SetBytes(sum[:]).Text(62)
}
