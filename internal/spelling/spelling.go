// Package spelling finds the names that a mistyped one might have meant.
package spelling

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxCompared limits the bytes of a name that are compared, since the cost is quadratic.
const maxCompared = 253

// Alike reports whether a and b differ by a typo or two, or one contains the
// other. It ignores case.
func Alike(a, b string) bool {
	const maxEdits, minSubstring = 2, 4
	a, b = normalize(a), normalize(b)
	if len(a) > len(b) {
		a, b = b, a
	}
	if len(a) >= minSubstring && strings.Contains(b, a) {
		return true
	}
	return len(b)-len(a) <= maxEdits && levenshtein.ComputeDistance(a, b) <= min(maxEdits, len(a)/2)
}

// SortByLikeness sorts names by their edit distance from typed, the closest
// first. Ties keep their order.
func SortByLikeness(names []string, typed string) {
	if len(names) < 2 {
		return
	}
	distance := make(map[string]int, len(names))
	for _, name := range names {
		distance[name] = levenshtein.ComputeDistance(normalize(name), normalize(typed))
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(distance[a], distance[b]) })
}

func normalize(name string) string { return strings.ToLower(name[:min(len(name), maxCompared)]) }
