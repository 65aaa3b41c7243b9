package olmrules

import (
	"errors"
	"slices"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// The reasons for which [Targets] finds none. Each reads well after "OperatorGroup NAME: ".
var (
	ErrTargetsUnknown  = errors.New("its selector is unchecked: no Namespace was observed")
	ErrInvalidSelector = errors.New("its selector is not a valid label selector")
	ErrEmptyTarget     = errors.New("its targetNamespaces contain an empty name; to target all namespaces, remove the field")
)

// A NoMatchError reports that an OperatorGroup's selector matches no namespace.
type NoMatchError struct{ Selector string }

func (e *NoMatchError) Error() string {
	return "want a namespace labelled " + e.Selector + ", found none"
}

// Targets returns the namespaces that a group's operators watch, sorted. The one
// target "" means all namespaces. If there is no target, the error says why.
//
// A selector is matched against namespaces. If none are given, the targets are
// those that OLM last wrote to the group's status.
func Targets(group *operatorsv1.OperatorGroup, namespaces []*corev1.Namespace) ([]string, error) {
	selector, err := metav1.LabelSelectorAsSelector(group.Spec.Selector)
	switch {
	case err != nil: // even beside targetNamespaces, as in OLM
		return nil, ErrInvalidSelector // err names a random one of several bad labels
	case slices.Contains(group.Spec.TargetNamespaces, metav1.NamespaceAll):
		return nil, ErrEmptyTarget
	case len(group.Spec.TargetNamespaces) > 0:
		return sortedSet(group.Spec.TargetNamespaces), nil
	case group.Spec.Selector == nil || selector.Empty():
		return []string{metav1.NamespaceAll}, nil
	}

	var targets []string
	if len(namespaces) == 0 {
		if targets = group.Status.Namespaces; len(targets) == 0 && group.Status.LastUpdated == nil {
			return nil, ErrTargetsUnknown
		}
	}
	for _, namespace := range namespaces {
		if namespace != nil && selector.Matches(labels.Set(namespace.Labels)) {
			targets = append(targets, namespace.Name)
		}
	}
	if len(targets) == 0 {
		return nil, &NoMatchError{Selector: selector.String()}
	}
	return sortedSet(targets), nil
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// InstallModes returns the modes that a CSV in namespace must support, all of
// them, to watch targets as [Targets] gives them. It returns nil for no targets.
func InstallModes(namespace string, targets []string) []v1alpha1.InstallModeType {
	switch own := slices.Contains(targets, namespace); {
	case len(targets) == 0:
		return nil
	case targets[0] == metav1.NamespaceAll:
		return []v1alpha1.InstallModeType{v1alpha1.InstallModeTypeAllNamespaces}
	case len(targets) == 1 && own:
		return []v1alpha1.InstallModeType{v1alpha1.InstallModeTypeOwnNamespace}
	case len(targets) == 1:
		return []v1alpha1.InstallModeType{v1alpha1.InstallModeTypeSingleNamespace}
	case own:
		return []v1alpha1.InstallModeType{v1alpha1.InstallModeTypeMultiNamespace, v1alpha1.InstallModeTypeOwnNamespace}
	default:
		return []v1alpha1.InstallModeType{v1alpha1.InstallModeTypeMultiNamespace}
	}
}

// FailsForward reports whether a group, which may be nil, lets OLM upgrade past a failed CSV.
func FailsForward(group *operatorsv1.OperatorGroup) bool {
	return group != nil && group.UpgradeStrategy() == operatorsv1.UpgradeStrategyUnsafeFailForward
}
