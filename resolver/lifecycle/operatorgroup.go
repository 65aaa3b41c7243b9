package lifecycle

import (
	"slices"
	"strings"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// groupActions returns at most one write for each OperatorGroup of the namespace.
func (p *csvPass) groupActions() []Action {
	apis, managed := p.checks.ProvidedAPIs(p.namespace)
	provided := strings.Join(apis, ",")

	var actions []Action
	for _, group := range p.checks.Groups(p.namespace) {
		next := group.DeepCopy()
		next.SetGroupVersionKind(operatorsv1.SchemeGroupVersion.WithKind(operatorsv1.OperatorGroupKind))
		if managed && provided != group.Annotations[operatorsv1.OperatorGroupProvidedAPIsAnnotationKey] {
			metav1.SetMetaDataAnnotation(&next.ObjectMeta, operatorsv1.OperatorGroupProvidedAPIsAnnotationKey, provided)
			actions = append(actions, Action{Verb: Update, Object: next, Reason: clipMessage("its members provide " + shortList(apis))})
		} else if changes := p.setGroupStatus(next); len(changes) > 0 {
			actions = append(actions, Action{Verb: UpdateStatus, Object: next, Reason: strings.Join(changes, "; ")})
		}
	}
	return actions
}

// setGroupStatus brings the status of group up to date, and says what changed.
func (p *csvPass) setGroupStatus(group *operatorsv1.OperatorGroup) (changes []string) {
	status := &group.Status
	if targets := p.checks.Targets(group).Namespaces; !sets.New(targets...).Equal(sets.New(status.Namespaces...)) {
		status.Namespaces = slices.Clone(targets)
		changes = append(changes, "it targets "+targetsText(targets))
	}
	if len(p.checks.Groups(p.namespace)) == 1 {
		if meta.RemoveStatusCondition(&status.Conditions, operatorsv1.MutlipleOperatorGroupCondition) {
			changes = append(changes, "it is the namespace's only OperatorGroup")
		}
	} else if meta.SetStatusCondition(&status.Conditions, metav1.Condition{
		Type:               operatorsv1.MutlipleOperatorGroupCondition,
		Status:             metav1.ConditionTrue,
		Reason:             operatorsv1.MultipleOperatorGroupsReason,
		Message:            "Multiple OperatorGroup found in the same namespace: want one, found " + p.groupNames(),
		LastTransitionTime: p.now,
	}) {
		changes = append(changes, "the namespace has several OperatorGroups")
	}
	status.LastUpdated = p.now.DeepCopy()
	return changes
}

func (p *csvPass) groupNames() string {
	var names []string
	for _, group := range p.checks.Groups(p.namespace) {
		names = append(names, group.Name)
	}
	return shortList(names)
}

func targetsText(targets []string) string {
	if slices.Equal(targets, []string{metav1.NamespaceAll}) {
		return "all namespaces"
	}
	return shortList(targets)
}
