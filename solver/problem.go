// Package solver chooses variables under rules, in order of preference.
// It knows nothing of operators.
//
// A [Problem] has three kinds of clause: one of these must be chosen; if this
// is chosen, so must be one of those; at most one of these may be chosen. Each
// clause belongs to a [Rule], and conflicts are reported as sets of rules.
//
// Answers are defined by the problem alone: [Problem.Solve] and
// [Problem.Conflicts] say how. They never depend on the search that found them,
// which is done by the gini SAT solver wherever the choices are not plain.
package solver

import (
	"errors"
	"fmt"

	"github.com/go-air/gini/z"
)

// ErrUnsatisfiable is the error of [Problem.Solve] when there is no solution.
var ErrUnsatisfiable = errors.New("no solution")

// A Var is something that can be chosen. Those of a Problem count from 0.
type Var int32

// A Rule is a group of clauses that a conflict keeps or drops as a whole.
// Those of a Problem count from 0.
type Rule int32

// A Problem is a set of variables and rules. The zero Problem is empty and
// ready to use. It is not safe for concurrent use.
//
// It keeps the slices of options that it is given, which must not be modified.
// Giving the same slice to several clauses makes the search cheaper.
type Problem struct {
	// Describe, if set, is called at most once for each variable, just before
	// the solver first looks at it. It may make variables and rules, and add the
	// clauses that apply when v is chosen: Depend, Forbid, and AtMostOne of v
	// alone. So a problem need only be stated as far as it is explored.
	// An error from Describe ends the solve, and every later one.
	Describe func(v Var) error

	vars  []variable
	rules []rule
	roots []clause
	err   error // the first misuse, or failure of Describe

	parts []*part // nil until needed, and again after each change
	epoch uint32  // counts walks, so that their marks need no clearing
	plain bool    // for tests: take no shortcut
}

// A clause asks for one of its options.
type clause struct {
	rule    Rule
	options []Var
}

type variable struct {
	needs     []clause
	groups    []Rule // the AtMostOne rules that it is in
	chosenIn  uint32 // the walk that last chose it
	lit       z.Lit  // in the formula of its part
	described bool
}

type rule struct {
	takenIn  uint32 // the walk that last chose a member of its AtMostOne
	requires bool   // it has a Require clause
	depends  bool   // it has a Depend clause
	part     *part
	selector z.Lit // in the formula of its part; null if it has no clause there
}

// NewVar returns a new variable.
func (p *Problem) NewVar() Var {
	p.vars = append(p.vars, variable{})
	return Var(len(p.vars) - 1)
}

// NewRule returns a new rule. Conflicts favour the rules that were made first.
func (p *Problem) NewRule() Rule {
	p.rules = append(p.rules, rule{})
	return Rule(len(p.rules) - 1)
}

// Require adds to r that one of options must be chosen, the first if possible.
func (p *Problem) Require(r Rule, options ...Var) {
	if p.accept(r, options...) {
		p.rules[r].requires = true
		p.roots = append(p.roots, clause{r, options})
	}
}

// Depend adds to r that if v is chosen, so must be one of options, the first if possible.
func (p *Problem) Depend(r Rule, v Var, options ...Var) {
	if p.accept(r, v) && p.accept(r, options...) {
		p.rules[r].depends = true
		p.vars[v].needs = append(p.vars[v].needs, clause{r, options})
	}
}

// Forbid adds to r that v must not be chosen.
func (p *Problem) Forbid(r Rule, v Var) { p.Depend(r, v) }

// AtMostOne adds members to the one group of r, of which at most one may be
// chosen. A member that is added twice counts once.
func (p *Problem) AtMostOne(r Rule, members ...Var) {
	if !p.accept(r, members...) {
		return
	}
	for _, v := range members {
		groups := &p.vars[v].groups
		if *groups == nil {
			*groups = make([]Rule, 0, 8)
		}
		*groups = append(*groups, r)
	}
}

// accept reports whether a clause names only what this Problem made.
func (p *Problem) accept(r Rule, vars ...Var) bool {
	p.parts = nil
	if p.err == nil && (r < 0 || int(r) >= len(p.rules)) {
		p.err = fmt.Errorf("solver: rule %d is not of this problem", r)
	}
	for _, v := range vars {
		if p.err == nil && (v < 0 || int(v) >= len(p.vars)) {
			p.err = fmt.Errorf("solver: variable %d is not of this problem", v)
		}
	}
	return p.err == nil
}

// describe makes sure that the clauses about v are all there.
func (p *Problem) describe(v Var) error {
	if !p.vars[v].described && p.Describe != nil && p.err == nil {
		p.vars[v].described = true
		if err := p.Describe(v); err != nil {
			p.err = err
		}
	}
	return p.err
}
