package lifecycle

import (
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// An Action is one write to the API server. No action needs another of the
// same answer to succeed, so one that fails should not hold back the rest.
type Action struct {
	Verb Verb `json:"verb"`
	// Object is the whole object as it should be, with its apiVersion and kind.
	// The caller may modify it. It satisfies controller-runtime's client.Object.
	Object interface {
		metav1.Object
		runtime.Object
	} `json:"object"`
	// Reason says in one line what changes and why, for logs and events.
	Reason string `json:"reason,omitempty"`
}

// A Verb says how an [Action] writes its object.
type Verb string

// The verbs.
const (
	Create       Verb = "create"       // the API server drops the status, which a later action writes
	Update       Verb = "update"       // changes only annotations: patch those, to keep fields that the Go types lack
	UpdateStatus Verb = "updateStatus" // changes only the status
	Delete       Verb = "delete"       // use the object's UID and resourceVersion as preconditions
)

// NeedsLiveRead reports whether the actions create or delete an InstallPlan.
// Make such writes only if they were decided on objects just read from the API
// server: a stale list can make a deleted Subscription the owner of a plan, or
// hide a plan that exists.
func NeedsLiveRead(actions []Action) bool {
	return slices.ContainsFunc(actions, func(a Action) bool {
		_, isPlan := a.Object.(*v1alpha1.InstallPlan)
		return isPlan && (a.Verb == Create || a.Verb == Delete)
	})
}
