package diagnose

import (
	"slices"

	"github.com/opsolve/opsolve/resolver/internal/wording"
)

// filtered returns a new list of the items that keep accepts.
func filtered[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func mapped[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// first returns the first item that matches, or the zero value.
func first[T any](items []T, matches func(T) bool) (found T) {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return found
}

// distinct returns a new list without repeats, in the same order. It is never nil.
func distinct[T comparable](items []T) []T {
	seen := make(map[T]bool, len(items))
	return append([]T{}, filtered(items, func(item T) bool {
		repeat := seen[item]
		seen[item] = true
		return !repeat
	})...)
}

// trueFirst is a comparison that sorts true before false.
func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}

// few lists names in a sentence, and counts those past the first six.
func few[T ~string](names []T) string {
	const most = 6
	if len(names) == 0 {
		return "none"
	}
	return wording.Few(mapped(names, func(name T) string { return string(name) }), most)
}
