// Package tabletest shows how to test a controller's logic with package
// resolvertest. The logic is in this file, and its table-driven test beside it.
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

// Decide approves a namespace's changes unless they install a dependency, which
// needs a review. It retries when a catalog is down, and alerts on a conflict.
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
