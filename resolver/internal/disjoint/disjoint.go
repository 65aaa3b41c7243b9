// Package disjoint groups numbers into sets that can be joined, such as the
// Subscriptions that affect each other.
//
// Package solver has its own, since it imports no other package of this module.
package disjoint

// Sets groups the numbers from 0 up. In the zero Sets, each is in a set of its own.
type Sets struct {
	parent []int // a union-find forest; a root is its own parent
}

// Join puts a and b, and all that is in a set with either, in one set.
func (s *Sets) Join(a, b int) {
	for n := len(s.parent); n <= max(a, b); n++ {
		s.parent = append(s.parent, n)
	}
	a, b = s.Find(a), s.Find(b)
	s.parent[max(a, b)] = min(a, b)
}

// Find returns the lowest number in the set of n, which may be n itself.
func (s *Sets) Find(n int) int {
	for n < len(s.parent) && s.parent[n] != n {
		s.parent[n] = s.parent[s.parent[n]] // halve the path for later calls
		n = s.parent[n]
	}
	return n
}
