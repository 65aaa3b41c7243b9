package resolver

import (
	"errors"
	"slices"
	"strings"

	"github.com/opsolve/opsolve/internal/printable"
	"github.com/opsolve/opsolve/resolver/internal/state"
)

// An UnsatisfiableError reports that no set of operators meets a namespace's
// demands. It is plain data, and can be marshalled.
type UnsatisfiableError struct {
	Namespace string     `json:"namespace"`
	Conflicts []Conflict `json:"conflicts"`
}

func (e *UnsatisfiableError) Error() string {
	summaries := make([]string, len(e.Conflicts))
	for i, c := range e.Conflicts {
		summaries[i] = c.Summary
	}
	return "namespace " + printable.Line(e.Namespace) + " cannot be resolved: " + strings.Join(summaries, ". Also, ")
}

// A RequestError reports a request that cannot be resolved as it is written.
type RequestError struct {
	Object string `json:"object"` // such as "Subscription etcd" or "policy"
	Reason string `json:"reason"`
}

func (e *RequestError) Error() string { return printable.Line(e.Object + ": " + e.Reason) }

// refuse makes r the answer to a bad request.
func (r *Result) refuse(request Request, err error) {
	r.Outcome, r.Error = Errored, err.Error()
	for _, sub := range request.Subscriptions {
		if sub != nil {
			r.Subscriptions = append(r.Subscriptions, SubscriptionState{Name: sub.Name, State: Failed, Message: r.Error})
		}
	}
	slices.SortFunc(r.Subscriptions, func(a, b SubscriptionState) int { return strings.Compare(a.Name, b.Name) })
}

// err returns the error that goes with a finished result.
func (r *Result) err(ns state.Namespace) error {
	var errs []error
	if r.Error != "" {
		for _, catalog := range ns.Unreadable {
			errs = append(errs, catalog.Err)
		}
	}
	if r.Outcome == Unsatisfiable || len(r.Conflicts) > 0 {
		errs = append(errs, &UnsatisfiableError{Namespace: r.Namespace, Conflicts: r.Conflicts})
	}
	if len(errs) == 1 {
		return errs[0]
	}
	return errors.Join(errs...)
}

// unreadableMessage says why each unreadable catalog cannot be read.
func unreadableMessage(ns state.Namespace) string {
	texts := make([]string, len(ns.Unreadable))
	for i, catalog := range ns.Unreadable {
		texts[i] = printable.Line(catalog.Err.Error())
	}
	return strings.Join(texts, "; ")
}
