package solver

import (
	"cmp"
	"context"
	"errors"
	"slices"
)

// errUndecided means that the guess failed, and only a search can tell whether there is a solution.
var errUndecided = errors.New("undecided")

// A Solution is the preferred solution of a [Problem].
type Solution struct {
	// Chosen lists the chosen variables, in the order in which they were chosen.
	Chosen []Var

	problem *Problem
	has     []bool
}

// Has reports whether v was chosen.
func (s *Solution) Has(v Var) bool { return v >= 0 && int(v) < len(s.has) && s.has[v] }

// Solve returns the preferred solution, [ErrUnsatisfiable], or the error that
// stopped it: that of ctx, of Describe, or of a clause with a variable of another Problem.
//
// The preferred solution is defined by a first-in, first-out queue of option
// lists, which starts with the Require clauses. A list that holds something
// chosen is dropped. Otherwise its first option with which a solution still
// exists is chosen, and that option's Depend clauses join the queue.
func (p *Problem) Solve(ctx context.Context) (*Solution, error) {
	if err := cmp.Or(p.err, ctx.Err()); err != nil {
		return nil, err
	}
	if !p.noShortcuts && slices.ContainsFunc(p.roots, clause.isEmpty) {
		return nil, ErrUnsatisfiable
	}
	chosen, err := p.guess(p.roots)
	if errors.Is(err, errUndecided) {
		chosen, err = p.search(ctx)
	}
	if err != nil {
		return nil, err
	}
	return p.solution(chosen), nil
}

func (p *Problem) solution(chosen []Var) *Solution {
	s := &Solution{Chosen: chosen, problem: p, has: make([]bool, len(p.vars))}
	for _, v := range chosen {
		s.has[v] = true
	}
	return s
}

// walk runs the queue that Solve describes, and lets pick choose from each list.
func (p *Problem) walk(roots []clause, pick func(options []Var) (Var, error)) ([]Var, error) {
	p.walkID++
	chosen := make([]Var, 0, 2*len(roots))
	for queue := slices.Clip(roots); len(queue) > 0; queue = queue[1:] {
		if slices.ContainsFunc(queue[0].options, func(v Var) bool { return p.vars[v].chosenIn == p.walkID }) {
			continue
		}
		v, err := pick(queue[0].options)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, v)
		p.vars[v].chosenIn = p.walkID
		for _, r := range p.vars[v].groups() {
			p.rules[r].filledIn = p.walkID
		}
		queue = append(queue, p.vars[v].needs()...)
	}
	return chosen, nil
}

// ruledOut reports whether v is forbidden, or clashes with a choice of this walk.
func (p *Problem) ruledOut(v Var) bool {
	return slices.ContainsFunc(p.vars[v].groups(), func(r Rule) bool { return p.rules[r].filledIn == p.walkID }) ||
		slices.ContainsFunc(p.vars[v].needs(), clause.isEmpty)
}

// guess is a shortcut that avoids the SAT solver. From each list it takes the
// first option that is neither forbidden nor in a group with an earlier choice,
// and it never backtracks.
//
// If that empties the queue, the choices are the preferred solution: every option
// that it skipped was impossible, and every option that it took is part of a
// solution. If it gets stuck although each choice was the last of its list, there
// is no solution. Otherwise it returns errUndecided.
func (p *Problem) guess(roots []clause) ([]Var, error) {
	if p.noShortcuts {
		return nil, errUndecided
	}
	stuck := ErrUnsatisfiable
	return p.walk(roots, func(options []Var) (Var, error) {
		if len(options) == 0 {
			return 0, ErrUnsatisfiable // only a Require can be empty here
		}
		for i, v := range options {
			if err := p.load(v); err != nil {
				return 0, err
			}
			if !p.ruledOut(v) {
				if i < len(options)-1 {
					stuck = errUndecided
				}
				return v, nil
			}
		}
		return 0, stuck
	})
}

// search solves each independent component, and puts their choices in queue order.
func (p *Problem) search(ctx context.Context) ([]Var, error) {
	components, err := p.split(ctx)
	if err != nil {
		return nil, err
	}
	var all []Var
	for _, c := range components {
		chosen, err := p.guess(c.roots)
		if errors.Is(err, errUndecided) {
			chosen, err = c.search(ctx)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, chosen...)
	}
	return p.walk(p.roots, p.solution(all).first)
}

// first returns the first of options that is in the solution. That is the option
// that the queue takes from the list, since the queue takes the first possible one.
func (s *Solution) first(options []Var) (Var, error) {
	if i := slices.IndexFunc(options, s.Has); i >= 0 {
		return options[i], nil
	}
	return 0, errors.New("solver: the problem has changed since it was solved")
}

// search finds the component's preferred solution with the SAT solver.
func (c *component) search(ctx context.Context) ([]Var, error) {
	f := c.cnf()
	assumed := f.selectors(c.rules)
	if ok, err := f.solve(ctx, assumed); err != nil || !ok {
		return nil, cmp.Or(err, ErrUnsatisfiable)
	}
	model := f.model(nil)

	return c.problem.walk(c.roots, func(options []Var) (Var, error) {
		// The options before lo are impossible. The model shows that hi is possible.
		possible := func(v Var) bool { return model[f.lit(v).Var()] }
		lo, hi := 0, slices.IndexFunc(options, possible)
		for lo < hi && c.problem.ruledOut(options[lo]) {
			lo++
		}
		// Try the first remaining option alone, since it is usually possible. Then bisect.
		for end := lo + 1; lo < hi; end = (lo + hi + 1) / 2 {
			ok, err := f.solve(ctx, append(assumed, f.anyOf(options[lo:end])))
			switch {
			case err != nil:
				return 0, err
			case ok:
				model = f.model(model)
				hi = slices.IndexFunc(options, possible)
			default:
				lo = end
			}
		}
		assumed = append(assumed, f.lit(options[hi]))
		return options[hi], nil
	})
}
