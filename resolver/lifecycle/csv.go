package lifecycle

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// A CSVInput is what [CSVs] reads. Its lists may be in any order and span
// every namespace, so they can come straight from an informer's cache.
// An object that is not listed does not exist, except where a field says otherwise.
type CSVInput struct {
	// Namespace is the one to decide for.
	Namespace string

	// CSVs and OperatorGroups should include those of other namespaces,
	// which tell who else claims an API, and who came first.
	CSVs           []*v1alpha1.ClusterServiceVersion
	OperatorGroups []*operatorsv1.OperatorGroup
	// CSVFaults says why some CSVs could be decoded only in part. The API server
	// accepts more than the Go type does, such as the version "latest".
	CSVFaults map[types.NamespacedName]error
	// Namespaces are matched against the groups' selectors. With none,
	// a group that has a selector keeps the targets in its status.
	Namespaces []*corev1.Namespace
	// OperatorConditions let an operator hold back its own upgrade.
	OperatorConditions []*operatorsv2.OperatorCondition

	CRDs        []*apiextensionsv1.CustomResourceDefinition // their schemas are not read
	APIServices []*unstructured.Unstructured                // of apiregistration.k8s.io/v1

	ServiceAccounts     []*corev1.ServiceAccount
	Roles               []*rbacv1.Role
	RoleBindings        []*rbacv1.RoleBinding
	ClusterRoles        []*rbacv1.ClusterRole
	ClusterRoleBindings []*rbacv1.ClusterRoleBinding

	// KubeVersion is the server's version, and Discovery the kinds that it
	// serves. While one is unset, a requirement that needs it has the status
	// Unchecked, which keeps its CSV Pending with the reason RequirementsUnknown.
	KubeVersion string
	Discovery   sets.Set[schema.GroupVersionKind]
}

// CSVs returns the writes that the CSVs and OperatorGroups of a namespace need.
//
// A CSV that is new, Pending, or Failed by one of these checks becomes Failed
// with a reason, Pending with its requirementStatus, or InstallReady. The later
// phases, Replacing among them, belong to whoever runs the Deployments. Copies
// are left alone. An OperatorGroup gets its target namespaces and the
// annotation olm.providedAPIs.
//
// No two actions are on one object and none depends on another, so make each
// even if an earlier one fails. Some lead to more: call again once they are seen.
func CSVs(in CSVInput, now time.Time) []Action {
	pass := csvPass{
		CSVInput: in,
		now:      metav1.NewTime(now).Rfc3339Copy(),
		members:  csvOriginals(in.CSVs, in.Namespace),
		groups:   csvScoped(in.OperatorGroups, in.Namespace),
	}
	claims := pass.claimAPIs()
	actions := pass.groupActions(claims)
	for _, csv := range pass.members {
		if csvUndecided(csv) {
			actions = append(actions, pass.csvActions(csv, claims)...)
		}
	}
	return actions
}

// A csvPass is one call of [CSVs].
type csvPass struct {
	CSVInput
	now     metav1.Time
	members []*v1alpha1.ClusterServiceVersion // the namespace's own CSVs, by name
	groups  []*operatorsv1.OperatorGroup      // the namespace's groups, by name
}

// A csvVerdict is the status that a CSV should have.
type csvVerdict struct {
	phase        v1alpha1.ClusterServiceVersionPhase
	reason       v1alpha1.ConditionReason
	message      string
	requirements []v1alpha1.RequirementStatus
}

// csvActions returns the next write to a CSV, if it needs one. A second would
// carry a resourceVersion that the first has outdated. The status goes first,
// so that no other write can keep a CSV from getting one.
func (p *csvPass) csvActions(csv *v1alpha1.ClusterServiceVersion, claims groupClaims) []Action {
	verdict := p.checkMembership(csv)
	var annotations map[string]string
	if verdict == nil {
		annotations = p.missingAnnotations(csv)
		verdict = p.checkMember(csv, claims, len(annotations) == 0)
	}
	message := csvClip(verdict.message)
	current := csv.Status.Phase == verdict.phase && csv.Status.Reason == verdict.reason && csv.Status.Message == message &&
		equality.Semantic.DeepEqual(csv.Status.RequirementStatus, verdict.requirements)
	if current && len(annotations) == 0 {
		return nil
	}

	next := csv.DeepCopy()
	next.SetGroupVersionKind(v1alpha1.SchemeGroupVersion.WithKind(v1alpha1.ClusterServiceVersionKind))
	if current {
		for key, value := range annotations {
			metav1.SetMetaDataAnnotation(&next.ObjectMeta, key, value)
		}
		if strategy := &next.Spec.InstallStrategy.StrategySpec; strategy.DeploymentSpecs == nil {
			strategy.DeploymentSpecs = []v1alpha1.StrategyDeploymentSpec{} // the CRD refuses null
		}
		return []Action{{Verb: Update, Object: next, Reason: "it is a member of OperatorGroup " + p.groups[0].Name}}
	}
	next.SetPhase(verdict.phase, verdict.reason, message, p.now.DeepCopy())
	next.Status.RequirementStatus = verdict.requirements
	return []Action{{Verb: UpdateStatus, Object: next, Reason: string(verdict.phase) + ": " + message}}
}

// missingAnnotations returns those of a member's annotations that csv lacks.
func (p *csvPass) missingAnnotations(csv *v1alpha1.ClusterServiceVersion) map[string]string {
	targets, _ := p.groupTargets(p.groups[0])
	annotations := map[string]string{
		operatorsv1.OperatorGroupAnnotationKey:          p.groups[0].Name,
		operatorsv1.OperatorGroupNamespaceAnnotationKey: p.Namespace,
		operatorsv1.OperatorGroupTargetsAnnotationKey:   strings.Join(targets, ","),
	}
	maps.DeleteFunc(annotations, func(key, want string) bool {
		got, ok := csv.Annotations[key]
		return ok && got == want
	})
	return annotations
}

// csvUndecided reports whether the status of csv is ours to write.
func csvUndecided(csv *v1alpha1.ClusterServiceVersion) bool {
	if csv.DeletionTimestamp != nil {
		return false
	}
	if csv.Status.Phase != v1alpha1.CSVPhaseFailed {
		return csv.Status.Phase == v1alpha1.CSVPhaseNone || csv.Status.Phase == v1alpha1.CSVPhasePending
	}
	switch csv.Status.Reason {
	case csvReasonInvalid,
		v1alpha1.CSVReasonNoOperatorGroup,
		v1alpha1.CSVReasonTooManyOperatorGroups,
		v1alpha1.CSVReasonNoTargetNamespaces,
		v1alpha1.CSVReasonInvalidInstallModes,
		v1alpha1.CSVReasonUnsupportedOperatorGroup,
		v1alpha1.CSVReasonInterOperatorGroupOwnerConflict,
		v1alpha1.CSVReasonCannotModifyStaticOperatorGroupProvidedAPIs,
		v1alpha1.CSVReasonInvalidStrategy,
		v1alpha1.CSVReasonRequirementsNotMet,
		v1alpha1.CSVReasonInvalidWebhookDescription,
		v1alpha1.CSVReasonOwnerConflict:
		return true
	default:
		return false
	}
}

// csvOriginals returns the CSVs of a namespace that are not copies, by name.
func csvOriginals(csvs []*v1alpha1.ClusterServiceVersion, namespace string) []*v1alpha1.ClusterServiceVersion {
	return slices.DeleteFunc(csvScoped(csvs, namespace), (*v1alpha1.ClusterServiceVersion).IsCopied)
}

// csvScoped returns the objects of one namespace, by name, in a new slice.
func csvScoped[T metav1.Object](objects []T, namespace string) []T {
	var scoped []T
	for _, object := range objects {
		if object.GetNamespace() == namespace {
			scoped = append(scoped, object)
		}
	}
	slices.SortFunc(scoped, func(a, b T) int { return cmp.Compare(a.GetName(), b.GetName()) })
	return scoped
}

// csvFind returns the object with a namespace and name, or nil.
func csvFind[T metav1.Object](objects []T, namespace, name string) (found T) {
	for _, object := range objects {
		if object.GetName() == name && object.GetNamespace() == namespace {
			return object
		}
	}
	return found
}
