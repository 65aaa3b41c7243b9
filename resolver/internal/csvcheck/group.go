package csvcheck

import (
	"sync"
	"time"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Targets are the namespaces that the operators of an OperatorGroup watch.
type Targets struct {
	// Namespaces is sorted, and is [""] for all namespaces. It is empty if
	// Unchecked or Defect is set.
	Namespaces []string
	// Unchecked means that the group has a selector and no status, and that the
	// Index has no Namespace to match the selector against.
	Unchecked bool
	// Defect is of the kind InvalidSelector or NothingSelected.
	Defect *GroupDefect
}

// A GroupDefect is a field of an OperatorGroup that stops its operators.
type GroupDefect struct {
	Kind  GroupDefectKind
	Field string // such as "spec.selector"
	Value string
}

// A GroupDefectKind says what is wrong with a field of an OperatorGroup.
type GroupDefectKind int

// The kinds of [GroupDefect].
const (
	BadUnpackDuration   GroupDefectKind = iota + 1 // an unpack annotation is not a duration such as "10m"; Field is the annotation's key
	InvalidSelector                                // the selector is not a label selector; Value is empty
	NothingSelected                                // no namespace matches the selector
	GroupAccountMissing                            // the Index lacks the group's service account
)

// The annotations of an OperatorGroup that tune the unpacking of bundles.
const (
	UnpackTimeoutAnnotation = "operatorframework.io/bundle-unpack-timeout"
	UnpackRetryAnnotation   = "operatorframework.io/bundle-unpack-min-retry-interval"
)

// GroupDefects returns every defect of group.
func (x *Index) GroupDefects(group *operatorsv1.OperatorGroup) []*GroupDefect {
	var defects []*GroupDefect
	for _, key := range []string{UnpackTimeoutAnnotation, UnpackRetryAnnotation} {
		if value, ok := group.Annotations[key]; ok {
			if _, err := time.ParseDuration(value); err != nil {
				defects = append(defects, &GroupDefect{Kind: BadUnpackDuration, Field: key, Value: value})
			}
		}
	}
	if defect := x.Targets(group).Defect; defect != nil {
		defects = append(defects, defect)
	}
	if name := group.Spec.ServiceAccountName; name != "" && x.accounts.find(group.Namespace, name) == nil {
		defects = append(defects, &GroupDefect{Kind: GroupAccountMissing, Field: "spec.serviceAccountName", Value: name})
	}
	return defects
}

// Targets returns the targets of group. The group need not be in the Index, so
// a caller can try out an edited copy.
func (x *Index) Targets(group *operatorsv1.OperatorGroup) Targets {
	if cached := x.targets()[group]; cached != nil {
		return cached()
	}
	return x.findTargets(group)
}

// indexTargets caches each group's targets, since matching a selector scans all namespaces.
func (x *Index) indexTargets() map[*operatorsv1.OperatorGroup]func() Targets {
	cache := map[*operatorsv1.OperatorGroup]func() Targets{}
	for _, group := range x.cluster.OperatorGroups {
		if group != nil && group.Spec.Selector != nil {
			cache[group] = sync.OnceValue(func() Targets { return x.findTargets(group) })
		}
	}
	return cache
}

func (x *Index) findTargets(group *operatorsv1.OperatorGroup) Targets {
	if len(group.Spec.TargetNamespaces) > 0 {
		return Targets{Namespaces: sets.List(sets.New(group.Spec.TargetNamespaces...))}
	}
	if s := group.Spec.Selector; s == nil || len(s.MatchLabels)+len(s.MatchExpressions) == 0 {
		return Targets{Namespaces: []string{metav1.NamespaceAll}}
	}
	selector, err := metav1.LabelSelectorAsSelector(group.Spec.Selector)
	if err != nil {
		// The error is left out, since with several bad labels it names one at random.
		return Targets{Defect: &GroupDefect{Kind: InvalidSelector, Field: "spec.selector"}}
	}

	targets := sets.New[string]()
	if len(x.cluster.Namespaces) == 0 {
		if group.Status.LastUpdated == nil && len(group.Status.Namespaces) == 0 {
			return Targets{Unchecked: true}
		}
		targets.Insert(group.Status.Namespaces...)
	}
	for _, namespace := range x.cluster.Namespaces {
		if namespace != nil && selector.Matches(labels.Set(namespace.Labels)) {
			targets.Insert(namespace.Name)
		}
	}
	if len(targets) == 0 {
		return Targets{Defect: &GroupDefect{Kind: NothingSelected, Field: "spec.selector", Value: selector.String()}}
	}
	return Targets{Namespaces: sets.List(targets)}
}
