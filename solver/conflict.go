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

// Conflicts returns the reasons why the problem has no solution, or none if it
// has one. No two conflicts share a Require clause, and the problem has a solution
// without the Require clauses of them all.
//
// Each conflict is what remains after dropping every rule that it does not need.
// Rules with a Require clause are tried first, starting with the last one
// required, then the other rules, starting with the last one made. So a conflict
// blames as few Require clauses as it can, and the earliest ones.
func (p *Problem) Conflicts(ctx context.Context) ([]Conflict, error) {
	if err := cmp.Or(p.err, ctx.Err()); err != nil {
		return nil, err
	}
	if conflicts, ok := p.onlyEmptyRequires(); ok {
		return conflicts, nil
	}
	components, err := p.split(ctx)
	if err != nil {
		return nil, err
	}
	type indexed struct {
		Conflict
		last int // the index in p.roots of its last Require clause
	}
	var found []indexed
	for _, c := range components {
		conflicts, err := c.conflicts(ctx)
		if err != nil {
			return nil, err
		}
		for _, conflict := range conflicts {
			last := 0
			for i, root := range c.roots {
				if _, ok := slices.BinarySearch(conflict.Rules, root.rule); ok {
					last = c.rootIndexes[i]
				}
			}
			found = append(found, indexed{conflict, last})
		}
	}
	slices.SortFunc(found, func(a, b indexed) int { return cmp.Compare(a.last, b.last) })
	var conflicts []Conflict
	for _, f := range found {
		conflicts = append(conflicts, f.Conflict)
	}
	return conflicts, nil
}

// onlyEmptyRequires is a shortcut for a common failure, such as a Subscription to
// a channel that does not exist. If some Require clauses have no options and a
// guess satisfies all the others, each empty clause is a conflict by itself, and
// nothing more has to be loaded.
func (p *Problem) onlyEmptyRequires() ([]Conflict, bool) {
	if !slices.ContainsFunc(p.roots, clause.isEmpty) || p.sharedRequire {
		return nil, false
	}
	if _, err := p.guess(slices.DeleteFunc(slices.Clone(p.roots), clause.isEmpty)); err != nil {
		return nil, false
	}
	var conflicts []Conflict
	for _, root := range p.roots {
		if root.isEmpty() {
			conflicts = append(conflicts, Conflict{Rules: []Rule{root.rule}})
		}
	}
	return conflicts, true
}

// conflicts finds a conflict, removes its Require clauses, and repeats until the
// rest of the component has a solution.
func (c *component) conflicts(ctx context.Context) ([]Conflict, error) {
	if len(c.vars) == 0 && !c.problem.noShortcuts { // it is a single Require clause with no options
		return []Conflict{{Rules: slices.Clone(c.rules)}}, nil
	}
	var conflicts []Conflict
	roots := slices.Clone(c.roots)
	for len(roots) > 0 {
		// A guess also obeys the other clauses of the removed rules, so its failure proves nothing.
		if _, err := c.problem.guess(roots); err == nil {
			break
		}
		f := c.cnf()
		kept, ok, err := f.minimize(ctx, nil, f.selectors(c.dropOrder(roots)))
		if err != nil {
			return nil, err
		}
		if !ok {
			break
		}
		conflict := c.conflict(kept)
		conflicts = append(conflicts, conflict)
		roots = slices.DeleteFunc(roots, func(root clause) bool { return slices.Contains(conflict.Rules, root.rule) })
	}
	return conflicts, nil
}

// PassedOver says why the Require clause of r skipped the options before its
// first chosen one. It returns the conflict that arises if one of those options
// must be chosen, and includes the choices of earlier Require clauses only if it has to.
//
// It reports false if the clause got its first option, or if a skipped option was
// possible but an earlier choice had already satisfied the clause.
func (s *Solution) PassedOver(ctx context.Context, r Rule) (Conflict, bool, error) {
	p := s.problem
	if r < 0 || int(r) >= len(p.rules) || !p.rules[r].hasRequire {
		return Conflict{}, false, fmt.Errorf("solver: rule %d has no Require clause", r)
	}
	if _, err := p.split(ctx); err != nil {
		return Conflict{}, false, err
	}
	c := p.componentOf[r]
	own := slices.IndexFunc(c.roots, func(root clause) bool { return root.rule == r })
	taken := slices.IndexFunc(c.roots[own].options, s.Has)
	if taken < 0 {
		return Conflict{}, false, errors.New("solver: the problem has changed since it was solved")
	}
	if taken == 0 {
		return Conflict{}, false, nil
	}

	f := c.cnf()
	droppable := f.selectors(c.dropOrder(c.roots))
	earlier := map[Var]bool{}
	for _, root := range c.roots[:own] {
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
	kept, ok, err := f.minimize(ctx, []z.Lit{f.anyOf(c.roots[own].options[:taken])}, droppable)
	if err != nil || !ok {
		return Conflict{}, false, err
	}
	return c.conflict(kept), true, nil
}

// dropOrder lists rules for minimize, which tries to drop the last one first. It
// lists the rules that have no Require clause, then the rules of roots.
func (c *component) dropOrder(roots []clause) []Rule {
	rules := make([]Rule, 0, len(c.rules))
	for _, r := range c.rules {
		if !c.problem.rules[r].hasRequire {
			rules = append(rules, r)
		}
	}
	for _, root := range roots {
		rules = append(rules, root.rule)
	}
	return rules
}

// conflict translates literals back to rules and variables.
func (c *component) conflict(lits []z.Lit) Conflict {
	var conflict Conflict
	for _, r := range c.rules {
		if slices.Contains(lits, c.problem.rules[r].selector) {
			conflict.Rules = append(conflict.Rules, r)
		}
	}
	for _, m := range lits {
		if i := int(m.Var()) - 1; i < len(c.vars) { // the variables were encoded first
			conflict.Choices = append(conflict.Choices, c.vars[i])
		}
	}
	return conflict
}

// minimize returns a minimal subset of droppable that is unsatisfiable together
// with fixed, or false if all the literals can hold. It tries each literal from
// the last to the first, and drops it if the rest are still unsatisfiable.
//
// A literal that is not in gini's reason for the last failure is dropped without
// a solve, since that reason still applies. The result is the same.
func (f *cnf) minimize(ctx context.Context, fixed, droppable []z.Lit) (kept []z.Lit, ok bool, err error) {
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
		if _, needed := slices.BinarySearch(reason, m); !needed && !f.problem.noShortcuts {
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
