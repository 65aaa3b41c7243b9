package solver

import (
	"math"
	"slices"
)

// A group is the members of an AtMostOne rule.
type group struct {
	rule    Rule
	members []Var
}

// groups returns those of the part's groups that can matter, by rule.
//
// A rule that is only a group, and lies within an earlier group that has no
// Require clause, adds nothing while the earlier one holds, and a conflict
// always drops it first. Leaving it out saves most clauses, since the releases
// of one package are usually the only providers of its APIs.
func (pt *part) groups() []group {
	const unseen, none = Rule(-1), Rule(math.MaxInt32)
	p := pt.problem
	place := func(r Rule) int { i, _ := slices.BinarySearch(pt.rules, r); return i }

	// within is, for each rule, the earliest group that all its members share.
	within := slices.Repeat([]Rule{unseen}, len(pt.rules))
	for _, v := range pt.vars {
		earliest := none
		for _, r := range p.vars[v].groups {
			if !p.rules[r].requires {
				earliest = min(earliest, r)
			}
		}
		for _, r := range p.vars[v].groups {
			if shared := &within[place(r)]; *shared == unseen {
				*shared = earliest
			} else if *shared != earliest {
				*shared = none
			}
		}
	}

	groups := make([]group, len(pt.rules))
	for _, v := range pt.vars {
		for _, r := range p.vars[v].groups {
			i := place(r)
			if within[i] < r && !p.rules[r].requires && !p.rules[r].depends && !p.plain {
				continue
			}
			if g := &groups[i]; len(g.members) == 0 || g.members[len(g.members)-1] != v {
				g.rule, g.members = r, append(g.members, v)
			}
		}
	}
	return slices.DeleteFunc(groups, func(g group) bool { return len(g.members) < 2 })
}
