// Package resolver decides which operators to install or upgrade in a
// namespace, as Operator Lifecycle Manager (OLM v0) would, or explains why none
// can be and what would fix it.
//
// A [Resolver] reads catalogs from a [cache.Cache], and takes what is installed
// as part of each [Request]. It keeps nothing from one request to the next, so
// an answer cannot go stale, and the same input always gives the same [Result].
package resolver

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/constraints"
	"github.com/opsolve/opsolve/solver"
)

// Options configure a [Resolver]. The zero Options are OLM's behaviour.
type Options struct {
	// GlobalNamespaces hold the catalogs that every namespace sees.
	// Nil means olm and openshift-marketplace. Empty means none.
	GlobalNamespaces []string
}

// A Resolver resolves namespaces. It is safe for concurrent use.
type Resolver struct {
	cache  *cache.Cache
	global []string
}

// New returns a Resolver that reads its catalogs from c.
func New(c *cache.Cache, options Options) *Resolver {
	global := slices.Clone(options.GlobalNamespaces)
	if global == nil {
		global = []string{"olm", "openshift-marketplace"}
	}
	return &Resolver{cache: c, global: global}
}

// GlobalNamespaces returns the namespaces whose catalogs every namespace sees.
func (r *Resolver) GlobalNamespaces() []string { return slices.Clone(r.global) }

// Resolve resolves one namespace. The error is nil just if the outcome is
// [Resolved]. Otherwise it can be examined with [errors.As]:
//
//	Outcome        Error                            The result holds
//	Errored        *RequestError                    states
//	Errored        *cache.SourceError, one or more  also warnings and the snapshot
//	Unsatisfiable  *UnsatisfiableError              also conflicts
//	Partial        either or both of the last two   also changes
//
// The result is nil only if ctx ended, and the error then wraps ctx.Err(), or
// if the cache is closed.
func (r *Resolver) Resolve(ctx context.Context, request Request) (*Result, error) {
	result := &Result{Namespace: request.Namespace, GlobalNamespaces: r.GlobalNamespaces()}
	ns, err := readRequest(request, r.global)
	if err == nil && r.cache == nil && request.Snapshot == nil {
		err = &RequestError{Object: "request", Reason: "it has no snapshot, and the resolver has no cache"}
	}
	if err != nil {
		result.refuse(request, err)
		return result, err
	}

	result.Snapshot = request.Snapshot
	if result.Snapshot == nil {
		if result.Snapshot, err = r.cache.Snapshot(ctx, ns.visibleNamespaces()...); err != nil {
			return nil, stopped(ns, "loading catalogs", err)
		}
	}
	ns.see(result.Snapshot, request.CatalogSources)

	if err := result.resolve(ctx, ns); err != nil {
		return nil, err
	}
	return result, result.err(ns)
}

// resolve fills in the result. It fails only if ctx ends.
func (r *Result) resolve(ctx context.Context, ns namespace) error {
	r.Warnings = ns.warnings()
	if len(ns.unreadable) > 0 && !ns.isolate {
		r.Outcome, r.Error, r.Subscriptions = Errored, describeErrors(ns.unreadable), ns.waitingStates()
		return nil
	}
	ns = ns.isolateWaiting()

	attempt, err := ns.solve(ctx)
	if err != nil {
		return stopped(ns, "searching for a solution", err)
	}
	if attempt.solution == nil {
		if r.Conflicts, err = explain(ctx, ns, attempt.problem); err != nil {
			return stopped(ns, "explaining a conflict and proving its fixes", err)
		}
	}
	if ns.isolate {
		if ns, attempt, err = isolate(ctx, ns, attempt, r.Conflicts); err != nil {
			return stopped(ns, "resolving around a failure", err)
		}
	}
	if err := r.report(ctx, ns, attempt); err != nil {
		return stopped(ns, "explaining the states of Subscriptions", err)
	}
	return nil
}

// report fills in all that follows from the last attempt.
func (r *Result) report(ctx context.Context, ns namespace, a attempt) (err error) {
	if r.Subscriptions, err = ns.states(ctx, a, r.Conflicts); err != nil {
		return err
	}
	if slices.ContainsFunc(ns.subscriptions, func(s subscription) bool { return s.standing == waiting }) {
		r.Error = describeErrors(ns.unreadable)
	}
	switch {
	case a.solution == nil:
		r.Outcome = Unsatisfiable
	case len(r.Conflicts) > 0 || r.Error != "":
		r.Outcome = Partial
	default:
		r.Outcome = Resolved
	}
	if a.solution != nil {
		if r.Changes, err = a.changes(ctx); err != nil {
			return err
		}
	}
	return r.warn(ctx, ns, a)
}

func stopped(ns namespace, doing string, err error) error {
	return fmt.Errorf("namespace %s: stopped while %s: %w", ns.name, doing, err)
}

// An attempt is a namespace as rules, and their solution if they have one.
type attempt struct {
	model    constraints.Namespace
	problem  *constraints.Problem
	solution *constraints.Solution
}

func (ns namespace) solve(ctx context.Context) (attempt, error) {
	a := attempt{model: ns.model()}
	a.problem = constraints.Build(a.model)
	var err error
	if a.solution, err = a.problem.Solve(ctx); errors.Is(err, solver.ErrUnsatisfiable) {
		err = nil
	}
	return a, err
}
