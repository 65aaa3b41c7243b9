package scale_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/resolver"
	"github.com/opsolve/opsolve/resolver/upgrade"
	"github.com/opsolve/opsolve/test/internal/generate"
)

// These benchmarks grow one namespace whose operators all share a dependency, so
// that it cannot be split into independent parts.

// BenchmarkResolveRestored explains 30 and 300 conflicts.
func BenchmarkResolveRestored(b *testing.B) {
	resolve := func(conflicts int) func() {
		w := newWorkload(b, generate.Restored(conflicts))
		return func() {
			result, _ := w.resolver.Resolve(b.Context(), w.requests[0])
			require.Len(b, result.Conflicts, conflicts)
		}
	}
	reportRatio(b, resolve(30), resolve(300))
}

// BenchmarkPathBehind follows 100 and 1,000 Subscriptions through four steps.
func BenchmarkPathBehind(b *testing.B) {
	follow := func(subscriptions int) func() {
		w := newWorkload(b, generate.Behind(subscriptions))
		return func() {
			path, err := upgrade.Follow(b.Context(), w.resolver, w.requests[0])
			require.NoError(b, err)
			require.Len(b, path.Steps, 4)
		}
	}
	reportRatio(b, follow(100), follow(1000))
}

// BenchmarkPathStuck follows a channel of 20 and of 200 releases, beside 50 isolated conflicts.
func BenchmarkPathStuck(b *testing.B) {
	follow := func(releases int) func() {
		w := newWorkload(b, generate.Stuck(releases))
		request := w.requests[0]
		request.Policy.Isolate = true
		return func() {
			path, _ := upgrade.Follow(b.Context(), w.resolver, request)
			require.Equal(b, resolver.Partial, path.Outcome)
			require.Len(b, path.Steps, releases-1)
		}
	}
	reportRatio(b, follow(20), follow(200))
}
