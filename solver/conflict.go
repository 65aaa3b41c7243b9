package solver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-air/gini/z"
)

// A Conflict is a set of rules, and perhaps of choices, that cannot all hold,
// though they can if any one of them is dropped.
type Conflict struct {
	Rules   []Rule // ascending
	Choices []Var  // only from [Solution.PassedOver]
}

// Conflicts returns conflicts that share no Require clause, and without whose
// Require clauses the problem has a solution. It returns none if there is one.
//
// Each is what remains after dropping every rule that can be dropped: first
// those with a Require clause, from the one required last, then the others,
// from the one made last. So it blames as few, and as early, demands as it can.
func (p *Problem) Conflicts(ctx context.Context) ([]Conflict, error) {
	parts, err := p.split(ctx)
	if err != nil {
		return nil, err
	}
	type placed struct {
		Conflict
		last int // the place of its last Require clause
	}
	var found []placed
	for _, pt := range parts {
		conflicts, err := pt.conflicts(ctx)
		if err != nil {
			return nil, err
		}
		for _, c := range conflicts {
			last := 0
			for i, root := range pt.roots {
				if _, ok := slices.BinarySearch(c.Rules, root.rule); ok {
					last = pt.places[i]
				}
			}
			found = append(found, placed{c, last})
		}
	}
	slices.SortFunc(found, func(a, b placed) int { return cmp.Compare(a.last, b.last) })
	var conflicts []Conflict
	for _, c := range found {
		conflicts = append(conflicts, c.Conflict)
	}
	return conflicts, nil
}

func (pt *part) conflicts(ctx context.Context) ([]Conflict, error) {
	if len(pt.vars) == 0 && !pt.problem.plain { // its one rule requires one of nothing
		return []Conflict{{Rules: slices.Clone(pt.rules)}}, nil
	}
	var conflicts []Conflict
	roots := slices.Clone(pt.roots)
	for len(roots) > 0 {
		// A guess obeys the rules that were set aside too, so only its success counts.
		if _, err := pt.problem.guess(roots); err == nil {
			break
		}
		f := pt.formula()
		kept, ok, err := f.minimize(ctx, nil, f.selectors(pt.byFavour(roots)))
		if err != nil {
			return nil, err
		}
		if !ok {
			break
		}
		c := pt.conflict(kept)
		conflicts = append(conflicts, c)
		roots = slices.DeleteFunc(roots, func(root clause) bool { return slices.Contains(c.Rules, root.rule) })
	}
	return conflicts, nil
}

// PassedOver says why the Require clause of r could take none of the options
// before its first chosen one. The conflict holds together with that demand,
// and names choices of earlier Require clauses only where it must.
// It reports false if nothing was passed over, or if nothing stood in the way
// and the clause was simply met already.
func (s *Solution) PassedOver(ctx context.Context, r Rule) (Conflict, bool, error) {
	p := s.problem
	if r < 0 || int(r) >= len(p.rules) || !p.rules[r].requires {
		return Conflict{}, false, fmt.Errorf("solver: rule %d has no Require clause", r)
	}
	if _, err := p.split(ctx); err != nil {
		return Conflict{}, false, err
	}
	pt := p.rules[r].part
	own := slices.IndexFunc(pt.roots, func(root clause) bool { return root.rule == r })
	taken := slices.IndexFunc(pt.roots[own].options, s.Has)
	if taken < 0 {
		return Conflict{}, false, errors.New("solver: the problem has changed since it was solved")
	}
	if taken == 0 {
		return Conflict{}, false, nil
	}

	f := pt.formula()
	droppable := f.selectors(pt.byFavour(pt.roots))
	earlier := map[Var]bool{}
	for _, root := range pt.roots[:own] {
		if slices.ContainsFunc(root.options, func(v Var) bool { return earlier[v] }) {
			continue
		}
		v, err := s.first(root.options)
		if err != nil {
			return Conflict{}, false, err
		}
		earlier[v] = true
		droppable = append(droppable, f.lit(v))
	}
	kept, ok, err := f.minimize(ctx, []z.Lit{f.anyOf(pt.roots[own].options[:taken])}, droppable)
	if err != nil || !ok {
		return Conflict{}, false, err
	}
	return pt.conflict(kept), true, nil
}

// byFavour lists the rules, from the one that a conflict drops last. Of those
// with a Require clause it lists only the rules of roots.
func (pt *part) byFavour(roots []clause) []Rule {
	rules := make([]Rule, 0, len(pt.rules))
	for _, r := range pt.rules {
		if !pt.problem.rules[r].requires {
			rules = append(rules, r)
		}
	}
	for _, root := range roots {
		rules = append(rules, root.rule)
	}
	return rules
}

// conflict translates literals back to rules and variables.
func (pt *part) conflict(lits []z.Lit) Conflict {
	var c Conflict
	for _, r := range pt.rules {
		if slices.Contains(lits, pt.problem.rules[r].selector) {
			c.Rules = append(c.Rules, r)
		}
	}
	for _, m := range lits {
		if i := int(m.Var()) - 1; i < len(pt.vars) { // the variables were encoded first
			c.Choices = append(c.Choices, pt.vars[i])
		}
	}
	return c
}

// minimize drops from the end of droppable each literal without which the rest,
// with fixed, still cannot hold, and returns those that remain. It reports
// false if all can hold.
//
// A literal outside gini's last reason for failure is dropped without asking,
// because that reason survives it. This only saves solves: the result is that
// of trying every literal in turn.
func (f *formula) minimize(ctx context.Context, fixed, droppable []z.Lit) (kept []z.Lit, ok bool, err error) {
	var assumed, reason []z.Lit
	fails := func(rest []z.Lit) (bool, error) {
		assumed = append(append(append(assumed[:0], fixed...), kept...), rest...)
		holds, err := f.solve(ctx, assumed)
		if err == nil && !holds {
			reason = f.sat.Why(nil)
			slices.Sort(reason)
		}
		return !holds, err
	}
	if failed, err := fails(droppable); err != nil || !failed {
		return nil, false, err
	}
	for i, m := range slices.Backward(droppable) {
		if _, needed := slices.BinarySearch(reason, m); !needed && !f.problem.plain {
			continue
		}
		failed, err := fails(droppable[:i])
		if err != nil {
			return nil, false, err
		}
		if !failed {
			kept = append(kept, m)
		}
	}
	return kept, true, nil
}
