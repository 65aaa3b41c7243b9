package solver

import (
	"math"
	"slices"
)

// A group holds the members of an AtMostOne rule.
type group struct {
	rule    Rule
	members []Var
}

// groups returns the component's groups in the order of their rules, without
// the redundant ones.
//
// A group is redundant if an earlier group contains all its members: "at most one
// of a, b" adds nothing to "at most one of a, b, c", and a conflict always drops
// the later rule first. That holds only if the earlier rule has no Require clause,
// which would change the order of dropping, and the later rule has no other clause.
// Most groups are redundant in practice, since the releases of one package are
// usually the only providers of its APIs.
func (c *component) groups() []group {
	const unseen, none = Rule(-1), Rule(math.MaxInt32)
	p := c.problem
	index := func(r Rule) int { i, _ := slices.BinarySearch(c.rules, r); return i }

	// within[i] is the group that is the earliest of every member of rule i, or
	// none if the members differ in that.
	within := slices.Repeat([]Rule{unseen}, len(c.rules))
	for _, v := range c.vars {
		earliest := none
		for _, r := range p.vars[v].groups() {
			if !p.rules[r].hasRequire {
				earliest = min(earliest, r)
			}
		}
		for _, r := range p.vars[v].groups() {
			if shared := &within[index(r)]; *shared == unseen {
				*shared = earliest
			} else if *shared != earliest {
				*shared = none
			}
		}
	}

	groups := make([]group, len(c.rules))
	for _, v := range c.vars {
		for _, r := range p.vars[v].groups() {
			i := index(r)
			if within[i] < r && !p.rules[r].hasRequire && !p.rules[r].hasDepend && !p.noShortcuts {
				continue
			}
			if g := &groups[i]; len(g.members) == 0 || g.members[len(g.members)-1] != v {
				g.rule, g.members = r, append(g.members, v)
			}
		}
	}
	return slices.DeleteFunc(groups, func(g group) bool { return len(g.members) < 2 })
}
