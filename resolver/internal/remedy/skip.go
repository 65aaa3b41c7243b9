package remedy

import "context"

// WithoutExplanations returns a context under which a resolution skips the work
// that only people read. It suits a search that tries many variants of a namespace.
//
// An unsatisfiable result then has no conflicts, and its Subscriptions are all
// Blocked. A state has no PassedOver, and may have no message. Under the policy
// Isolate conflicts are still explained, because they decide what is isolated.
func WithoutExplanations(ctx context.Context) context.Context {
	return context.WithValue(ctx, skipKey{}, true)
}

// WantsExplanations reports whether ctx is free of [WithoutExplanations].
func WantsExplanations(ctx context.Context) bool { return ctx.Value(skipKey{}) == nil }

type skipKey struct{}
