package document

import (
	"cmp"
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// Map calls f on the inputs in parallel, and returns the results in their
// order. The error is that of the first input to have one, whatever the timing.
func Map[In, Out any](inputs []In, f func(In) (Out, error)) ([]Out, error) {
	results, errs := make([]Out, len(inputs)), make([]error, len(inputs))
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(min(runtime.GOMAXPROCS(0), 8)) // each may hold several MiB of a file in memory
	for i := 0; i < len(inputs) && failed.Err() == nil; i++ {
		group.Go(func() error {
			results[i], errs[i] = f(inputs[i])
			return errs[i]
		})
	}
	if group.Wait() != nil {
		return nil, cmp.Or(errs...)
	}
	return results, nil
}
