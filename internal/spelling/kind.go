package spelling

import (
	"fmt"
	"slices"
)

// CheckKind returns nil if kind is among the known kinds of finding, and else an
// error that names the nearest.
func CheckKind[K ~string](kind K, known []K) error {
	if slices.Contains(known, kind) {
		return nil
	}
	names := make([]string, len(known))
	for i, k := range known {
		names[i] = string(k)
	}
	SortByLikeness(names, string(kind))
	return fmt.Errorf("there is no kind of finding %q; the nearest is %s", kind, names[0])
}
