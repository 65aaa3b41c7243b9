// Package solver chooses variables under rules, in order of preference.
// It knows nothing of operators.
//
// A [Problem] has three kinds of clause: one of these must be chosen; if this
// is chosen, so must be one of those; at most one of these may be chosen. Each
// clause belongs to a [Rule], and conflicts are reported as sets of rules.
//
// [Problem.Solve] and [Problem.Conflicts] define their answers by the problem
// alone, so an answer never depends on how it was found. A greedy guess solves
// most problems, and the gini SAT solver does the rest.
package solver

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-air/gini/z"
)

// ErrUnsatisfiable is the error of [Problem.Solve] when there is no solution.
var ErrUnsatisfiable = errors.New("no solution")

// A Var is something that can be chosen. A Problem numbers them from 0.
type Var int32

// A Rule is a group of clauses that a conflict keeps or drops as a whole.
// A Problem numbers them from 0.
type Rule int32

// A Problem is a set of variables and rules. The zero Problem is empty and
// ready to use. It is not safe for concurrent use.
//
// A Problem keeps the slices of options that it is given, which must not be modified.
// Giving the same slice to several clauses makes the search cheaper.
type Problem struct {
	// Describe, if set, is called at most once for each variable, just before
	// the solver first looks at it. It may make variables and rules, and add the
	// clauses that apply when v is chosen: Depend, Forbid, and AtMostOne of v
	// alone. That way the clauses of unexplored variables are never built.
	// An error from Describe ends the solve, and every later one.
	Describe func(v Var) error

	vars          []variable
	rules         []rule
	roots         []clause // the Require clauses
	sharedRequire bool     // some rule has several of them
	err           error    // the first misuse, or the first error from Describe

	components  []*component // nil until needed, and again after each change
	componentOf []*component // for each rule; nil if no Require clause leads to it
	lits        []z.Lit      // for each variable, its literal in the cnf of its component
	// walkID numbers the current walk over the variables. A walk marks what it
	// visits with its number, so old marks need no clearing.
	walkID uint32
	// noShortcuts turns off the guess, the split into components and every other
	// optimization. Tests compare the answers with and without it.
	noShortcuts bool
}

// A clause asks for one of its options.
type clause struct {
	rule    Rule
	options []Var
}

func (c clause) isEmpty() bool { return len(c.options) == 0 }

// A variable is kept small, since most are options that are never looked at.
type variable struct {
	clauses  *varClauses // nil until it has one
	chosenIn uint32      // the last walk that chose it
	loaded   bool        // Describe has been called for it
}

// varClauses are the clauses that apply when a variable is chosen.
type varClauses struct {
	needs  []clause // its Depend clauses; one with no options forbids it
	groups []Rule   // the AtMostOne rules that it is in

	firstGroups [12]Rule // room for groups, which saves most variables an allocation
}

func (v *variable) needs() []clause {
	if v.clauses == nil {
		return nil
	}
	return v.clauses.needs
}

func (v *variable) groups() []Rule {
	if v.clauses == nil {
		return nil
	}
	return v.clauses.groups
}

// edit returns the variable's clauses for adding to.
func (v *variable) edit() *varClauses {
	if v.clauses == nil {
		v.clauses = new(varClauses)
		v.clauses.groups = v.clauses.firstGroups[:0]
	}
	return v.clauses
}

type rule struct {
	filledIn   uint32 // the last walk that chose a member of its AtMostOne group
	selector   z.Lit  // in the cnf of its component; null if it has no clause there
	hasRequire bool
	hasDepend  bool
}

// Grow makes room for that many more variables and rules. It is an optimization
// for callers that know how many they are about to make.
func (p *Problem) Grow(vars, rules int) {
	p.vars = slices.Grow(p.vars, max(vars, 0))
	p.rules = slices.Grow(p.rules, max(rules, 0))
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
		p.sharedRequire = p.sharedRequire || p.rules[r].hasRequire
		p.rules[r].hasRequire = true
		p.roots = append(p.roots, clause{r, options})
	}
}

// Depend adds to r that if v is chosen, so must be one of options, the first if possible.
func (p *Problem) Depend(r Rule, v Var, options ...Var) {
	if p.accept(r, v) && p.accept(r, options...) {
		p.rules[r].hasDepend = true
		clauses := p.vars[v].edit()
		clauses.needs = append(clauses.needs, clause{r, options})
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
		clauses := p.vars[v].edit()
		clauses.groups = append(clauses.groups, r)
	}
}

// accept prepares for a new clause, and reports whether it can be added: the rule
// and the variables must belong to this Problem. Otherwise it sets p.err.
func (p *Problem) accept(r Rule, vars ...Var) bool {
	p.components = nil
	if p.err == nil && (r < 0 || int(r) >= len(p.rules)) {
		p.err = fmt.Errorf("solver: rule %d does not belong to this problem", r)
	}
	for _, v := range vars {
		if p.err == nil && (v < 0 || int(v) >= len(p.vars)) {
			p.err = fmt.Errorf("solver: variable %d does not belong to this problem", v)
		}
	}
	return p.err == nil
}

// load calls Describe for v unless it already has, so that all of v's clauses are present.
func (p *Problem) load(v Var) error {
	if !p.vars[v].loaded && p.Describe != nil && p.err == nil {
		p.vars[v].loaded = true
		if err := p.Describe(v); err != nil {
			p.err = err
		}
	}
	return p.err
}
