// Package spelling finds the names that a mistyped one might have meant.
package spelling

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxCompared bounds the quadratic cost of comparing two names.
const maxCompared = 253

// Alike reports whether a and b are a slip apart, or one holds the other.
func Alike(a, b string) bool {
	const maxSlips, minPart = 2, 4
	a, b = fold(a), fold(b)
	if len(a) > len(b) {
		a, b = b, a
	}
	if len(a) >= minPart && strings.Contains(b, a) {
		return true
	}
	return len(b)-len(a) <= maxSlips && levenshtein.ComputeDistance(a, b) <= min(maxSlips, len(a)/2)
}

// SortByLikeness puts the names that are most like typed first, and keeps the
// order of those that are as like it as each other.
func SortByLikeness(names []string, typed string) {
	if len(names) < 2 {
		return
	}
	distance := make(map[string]int, len(names))
	for _, name := range names {
		distance[name] = levenshtein.ComputeDistance(fold(name), fold(typed))
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(distance[a], distance[b]) })
}

func fold(name string) string { return strings.ToLower(name[:min(len(name), maxCompared)]) }
