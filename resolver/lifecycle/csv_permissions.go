package lifecycle

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/auth/rbac/validation"
)

// csvAccounts returns the service accounts that csv asks permissions for, sorted.
func csvAccounts(csv *v1alpha1.ClusterServiceVersion) []string {
	strategy := csv.Spec.InstallStrategy.StrategySpec
	accounts := sets.New[string]()
	for _, permission := range slices.Concat(strategy.Permissions, strategy.ClusterPermissions) {
		accounts.Insert(permission.ServiceAccountName)
	}
	return sets.List(accounts)
}

// findAccount checks a service account, and has a dependent for each rule that csv asks for it.
func (p *csvPass) findAccount(csv *v1alpha1.ClusterServiceVersion, name string) csvFinding {
	account := csvFind(p.ServiceAccounts, p.Namespace, name)
	if account == nil {
		return csvFound(csvNotPresent, "Service account does not exist: want %q in %s", name, p.Namespace)
	}
	if owners := csvOtherOwners(account, csv); len(owners) > 0 {
		return csvFound(csvNotSatisfied, "Service account is owned by another ClusterServiceVersion: want %s among its owners, found %s", csv.Name, csvList(owners))
	}

	var dependents []v1alpha1.DependentStatus
	var denied []string
	check := func(scope string, permissions []v1alpha1.StrategyDeploymentPermissions, granted []rbacv1.PolicyRule) {
		for _, permission := range permissions {
			if permission.ServiceAccountName != name {
				continue
			}
			for _, rule := range permission.Rules {
				text, _ := json.Marshal(rule) // lists of strings always encode
				dependent := v1alpha1.DependentStatus{
					Group: rbacv1.GroupName, Version: "v1", Kind: "PolicyRule",
					Status: v1alpha1.DependentStatusReasonSatisfied, Message: scope + " rule:" + string(text),
				}
				if covered, _ := validation.Covers(granted, []rbacv1.PolicyRule{rule}); !covered {
					dependent.Status = v1alpha1.DependentStatusReasonNotSatisfied
					denied = append(denied, dependent.Message)
				}
				dependents = append(dependents, dependent)
			}
		}
	}
	strategy := csv.Spec.InstallStrategy.StrategySpec
	inNamespace, inCluster := p.grantedRules(account)
	check("namespaced", p.unplannedPermissions(csv, inNamespace), slices.Concat(inNamespace, inCluster))
	check("cluster", strategy.ClusterPermissions, inCluster)

	found := csvFinding{status: csvPresent}
	if len(denied) > 0 {
		found = csvFound(csvNotSatisfied, "Policy rule not satisfied for service account: no binding grants %s", csvList(denied))
	}
	found.dependents = dependents
	return found
}

// unplannedPermissions returns the namespaced permissions of csv, less those that
// are granted and have the Role that a plan makes for them. OLM lists none of those.
func (p *csvPass) unplannedPermissions(csv *v1alpha1.ClusterServiceVersion, granted []rbacv1.PolicyRule) []v1alpha1.StrategyDeploymentPermissions {
	permissions := slices.Clone(csv.Spec.InstallStrategy.StrategySpec.Permissions)
	return slices.DeleteFunc(permissions, func(permission v1alpha1.StrategyDeploymentPermissions) bool {
		covered, _ := validation.Covers(granted, permission.Rules)
		return covered && csvFind(p.Roles, p.Namespace, namespacedRoleName(csv.Name, permission)) != nil
	})
}

// csvOtherOwners returns the CSVs that own account, unless csv is one of them.
func csvOtherOwners(account *corev1.ServiceAccount, csv *v1alpha1.ClusterServiceVersion) []string {
	var owners []string
	for _, owner := range account.OwnerReferences {
		if owner.Kind != v1alpha1.ClusterServiceVersionKind {
			continue
		}
		if owner.Name == csv.Name && owner.UID == csv.UID {
			return nil
		}
		owners = append(owners, owner.Name+" (UID "+string(owner.UID)+")")
	}
	return owners
}

// grantedRules returns what RBAC grants account in its namespace alone, and everywhere.
func (p *csvPass) grantedRules(account *corev1.ServiceAccount) (inNamespace, inCluster []rbacv1.PolicyRule) {
	for _, binding := range p.RoleBindings {
		if binding.Namespace == account.Namespace && csvBinds(binding.Subjects, binding.Namespace, account) {
			inNamespace = append(inNamespace, p.roleRules(binding.RoleRef, binding.Namespace)...)
		}
	}
	for _, binding := range p.ClusterRoleBindings {
		if csvBinds(binding.Subjects, "", account) {
			inCluster = append(inCluster, p.roleRules(binding.RoleRef, "")...)
		}
	}
	return inNamespace, inCluster
}

func (p *csvPass) roleRules(ref rbacv1.RoleRef, namespace string) []rbacv1.PolicyRule {
	switch ref.Kind {
	case "Role":
		if role := csvFind(p.Roles, namespace, ref.Name); role != nil {
			return role.Rules
		}
	case "ClusterRole":
		if role := csvFind(p.ClusterRoles, "", ref.Name); role != nil {
			return role.Rules
		}
	}
	return nil
}

// csvBinds reports whether the subjects of a binding in a namespace include account.
func csvBinds(subjects []rbacv1.Subject, namespace string, account *corev1.ServiceAccount) bool {
	return slices.ContainsFunc(subjects, func(subject rbacv1.Subject) bool {
		switch subject.Kind {
		case rbacv1.ServiceAccountKind:
			return subject.Name == account.Name && cmp.Or(subject.Namespace, namespace) == account.Namespace
		case rbacv1.UserKind:
			return subject.Name == "system:serviceaccount:"+account.Namespace+":"+account.Name
		case rbacv1.GroupKind:
			return slices.Contains([]string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + account.Namespace}, subject.Name)
		default:
			return false
		}
	})
}
