package check

import (
	"context"

	"github.com/opsolve/opsolve/cache"
)

// CheckCatalogs is Catalogs with a switch for the memo.
func CheckCatalogs(ctx context.Context, snapshot *cache.Snapshot, options Options, useMemo bool) (Findings, error) {
	return (&job{options: options, useMemo: useMemo}).findings(ctx, snapshot)
}
