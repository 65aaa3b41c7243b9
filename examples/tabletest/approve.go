// Package tabletest is a piece of a controller, with a table-driven test that
// uses package resolvertest.
package tabletest

import (
	"context"
	"errors"
	"slices"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/resolver"
)

// A Decision is what to do about a namespace.
type Decision string

// The decisions.
const (
	Approve Decision = "approve"
	Review  Decision = "review"
	Retry   Decision = "retry"
	Alert   Decision = "alert"
)

// Decide approves a namespace's changes unless they bring an operator that nobody asked for.
func Decide(ctx context.Context, r *resolver.Resolver, request resolver.Request) Decision {
	result, err := r.Resolve(ctx, request)
	_, outage := errors.AsType[*cache.SourceError](err)
	switch {
	case outage || result == nil:
		return Retry
	case err != nil:
		return Alert
	case slices.ContainsFunc(result.Changes, func(c resolver.Change) bool { return len(c.Subscriptions) == 0 }):
		return Review
	default:
		return Approve
	}
}
