package lifecycle

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
)

var errGroupTargetsUnchecked = errors.New("its selector is unchecked: no Namespace was observed")

// groupActions returns at most one write for each OperatorGroup of the namespace.
func (p *csvPass) groupActions(claims groupClaims) []Action {
	var actions []Action
	for _, group := range p.groups {
		next := group.DeepCopy()
		next.SetGroupVersionKind(operatorsv1.SchemeGroupVersion.WithKind(operatorsv1.OperatorGroupKind))
		provided := strings.Join(sets.List(claims.provided), ",")
		if claims.provided != nil && provided != group.Annotations[operatorsv1.OperatorGroupProvidedAPIsAnnotationKey] {
			metav1.SetMetaDataAnnotation(&next.ObjectMeta, operatorsv1.OperatorGroupProvidedAPIsAnnotationKey, provided)
			actions = append(actions, Action{Verb: Update, Object: next, Reason: csvClip("its members provide " + csvList(sets.List(claims.provided)))})
		} else if changes := p.setGroupStatus(next); len(changes) > 0 {
			actions = append(actions, Action{Verb: UpdateStatus, Object: next, Reason: strings.Join(changes, "; ")})
		}
	}
	return actions
}

// setGroupStatus brings the status of group up to date, and says what changed.
func (p *csvPass) setGroupStatus(group *operatorsv1.OperatorGroup) (changes []string) {
	status := &group.Status
	if targets, _ := p.groupTargets(group); !sets.New(targets...).Equal(sets.New(status.Namespaces...)) {
		status.Namespaces = targets
		changes = append(changes, "it targets "+groupDescribeTargets(targets))
	}
	if len(p.groups) == 1 {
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
	names := make([]string, len(p.groups))
	for i, group := range p.groups {
		names[i] = group.Name
	}
	return csvList(names)
}

// groupTargets returns the namespaces that group's operators watch, sorted,
// with "" for all. If there are none, the error says why.
func (p *csvPass) groupTargets(group *operatorsv1.OperatorGroup) ([]string, error) {
	if len(group.Spec.TargetNamespaces) > 0 {
		return sets.List(sets.New(group.Spec.TargetNamespaces...)), nil
	}
	if s := group.Spec.Selector; s == nil || len(s.MatchLabels)+len(s.MatchExpressions) == 0 {
		return []string{metav1.NamespaceAll}, nil
	}
	selector, err := metav1.LabelSelectorAsSelector(group.Spec.Selector)
	if err != nil {
		// The cause is left out: of several bad labels it names any one.
		return nil, errors.New("its selector is not a valid label selector")
	}

	targets := sets.New[string]()
	if len(p.Namespaces) == 0 {
		if group.Status.LastUpdated == nil && len(group.Status.Namespaces) == 0 {
			return nil, errGroupTargetsUnchecked
		}
		targets.Insert(group.Status.Namespaces...)
	}
	for _, namespace := range p.Namespaces {
		if selector.Matches(labels.Set(namespace.Labels)) {
			targets.Insert(namespace.Name)
		}
	}
	if len(targets) == 0 {
		return nil, fmt.Errorf("want a namespace labelled %s, found none", selector)
	}
	return sets.List(targets), nil
}

// groupsIntersect reports whether operators of both groups act in one namespace.
func (p *csvPass) groupsIntersect(a, b *operatorsv1.OperatorGroup) bool {
	reach := func(group *operatorsv1.OperatorGroup) sets.Set[string] {
		targets, _ := p.groupTargets(group)
		return sets.New(targets...).Insert(group.Namespace)
	}
	ofA, ofB := reach(a), reach(b)
	return ofA.Has(metav1.NamespaceAll) || ofB.Has(metav1.NamespaceAll) || len(ofA.Intersection(ofB)) > 0
}

func groupDescribeTargets(targets []string) string {
	if slices.Equal(targets, []string{metav1.NamespaceAll}) {
		return "all namespaces"
	}
	return csvList(targets)
}
