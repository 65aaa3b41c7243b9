package csvcheck

import (
	"errors"
	"sync"
	"time"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"

	"github.com/opsolve/opsolve/internal/olmrules"
)

// Targets are the namespaces that the operators of an OperatorGroup watch.
type Targets struct {
	// Namespaces is sorted, and is [""] for all namespaces. It is empty if
	// Unchecked or Defect is set.
	Namespaces []string
	// Unchecked means that the group has a selector and no status, and that the
	// Index has no Namespace to match the selector against.
	Unchecked bool
	// Defect is of the kind InvalidSelector, EmptyTarget or NothingSelected.
	Defect *GroupDefect
}

// A GroupDefect is a field of an OperatorGroup that stops its operators.
type GroupDefect struct {
	Kind  GroupDefectKind
	Field string // such as "spec.selector"
	Value string
	Err   error // for a defect of [Targets], the error of [olmrules.Targets]
}

// A GroupDefectKind says what is wrong with a field of an OperatorGroup.
type GroupDefectKind int

// The kinds of [GroupDefect].
const (
	BadUnpackDuration   GroupDefectKind = iota + 1 // an unpack annotation is not a duration such as "10m"; Field is the annotation's key
	InvalidSelector                                // the selector is not a label selector; Value is empty
	EmptyTarget                                    // targetNamespaces contains ""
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
	namespaces, err := olmrules.Targets(group, x.cluster.Namespaces)
	targets := Targets{Namespaces: namespaces, Unchecked: errors.Is(err, olmrules.ErrTargetsUnknown)}
	if noMatch, ok := errors.AsType[*olmrules.NoMatchError](err); ok {
		targets.Defect = &GroupDefect{Kind: NothingSelected, Field: "spec.selector", Value: noMatch.Selector, Err: err}
	} else if errors.Is(err, olmrules.ErrEmptyTarget) {
		targets.Defect = &GroupDefect{Kind: EmptyTarget, Field: "spec.targetNamespaces", Err: err}
	} else if err != nil && !targets.Unchecked {
		targets.Defect = &GroupDefect{Kind: InvalidSelector, Field: "spec.selector", Err: err}
	}
	return targets
}
