package solver

import (
	"context"
	"math"
	"time"

	"github.com/go-air/gini"
	"github.com/go-air/gini/z"
)

const (
	// Most solves end within inlineTime. Only longer ones need a goroutine to be cancellable.
	inlineTime   = 10 * time.Millisecond
	pollInterval = time.Millisecond

	// Up to these sizes, writing clauses out in full is cheaper than adding variables.
	maxPairwise = 4
	maxUnshared = 4
)

// A cnf is a component translated into gini's clauses (conjunctive normal form).
//
// Each rule has a selector literal S, and its clauses hold only while S is
// assumed. "If v is chosen, so is a or b" becomes (¬S ∨ ¬v ∨ a ∨ b). Solving with
// some selectors left out is how a conflict is minimized.
//
// gini exits the process if it is asked again after its clauses alone proved
// unsatisfiable. Every clause here has a negative literal, so making all
// variables false always satisfies them.
type cnf struct {
	problem *Problem
	sat     *gini.Gini
	shared  map[sliceKey]z.Lit // see anyOf
}

// A sliceKey identifies a slice by its address and length, without reading it.
type sliceKey struct {
	first  *Var
	length int
}

// cnf returns the component's clauses, which it builds on first use.
func (c *component) cnf() *cnf {
	if c.encoded != nil {
		return c.encoded
	}
	p := c.problem
	f := &cnf{problem: p, sat: gini.NewVc(3*len(c.vars)+len(c.rules), 8*len(c.vars))}
	for _, v := range c.vars {
		p.lits[v] = f.sat.Lit()
	}
	for _, r := range c.rules {
		p.rules[r].selector = z.LitNull
	}
	for _, root := range c.roots {
		f.addOptions(root.options, f.selector(root.rule).Not())
	}
	for _, v := range c.vars {
		for _, need := range p.vars[v].needs() {
			f.addOptions(need.options, f.selector(need.rule).Not(), f.lit(v).Not())
		}
	}
	for _, g := range c.groups() {
		f.addAtMostOne(g)
	}
	c.encoded = f
	return f
}

func (f *cnf) lit(v Var) z.Lit { return f.problem.lits[v] }

// selector returns a rule's selector, which it creates on first use.
func (f *cnf) selector(r Rule) z.Lit {
	rule := &f.problem.rules[r]
	if rule.selector == z.LitNull {
		rule.selector = f.sat.Lit()
	}
	return rule.selector
}

// selectors returns the selectors of those rules that have clauses.
func (f *cnf) selectors(rules []Rule) []z.Lit {
	lits := make([]z.Lit, 0, len(rules))
	for _, r := range rules {
		if selector := f.problem.rules[r].selector; selector != z.LitNull {
			lits = append(lits, selector)
		}
	}
	return lits
}

func (f *cnf) add(lits ...z.Lit) {
	for _, m := range lits {
		f.sat.Add(m)
	}
	f.sat.Add(z.LitNull)
}

// addOptions adds the clause that one of unless, or one of options, is true.
func (f *cnf) addOptions(options []Var, unless ...z.Lit) {
	if len(options) > maxUnshared {
		f.add(append(unless, f.anyOf(options))...)
		return
	}
	for _, v := range options {
		f.sat.Add(f.lit(v))
	}
	f.add(unless...)
}

// anyOf returns a literal that implies one of options. One literal serves all
// the clauses over a slice, so n releases that need one of m cost n+m, not n×m.
func (f *cnf) anyOf(options []Var) z.Lit {
	if len(options) == 1 {
		return f.lit(options[0])
	}
	id := sliceKey{&options[0], len(options)}
	if m, ok := f.shared[id]; ok {
		return m
	}
	m := f.sat.Lit()
	for _, v := range options {
		f.sat.Add(f.lit(v))
	}
	f.add(m.Not())
	if f.shared == nil {
		f.shared = map[sliceKey]z.Lit{}
	}
	f.shared[id] = m
	return m
}

func (f *cnf) addAtMostOne(g group) {
	off := f.selector(g.rule).Not()
	if len(g.members) <= maxPairwise {
		for i, a := range g.members {
			for _, b := range g.members[:i] {
				f.add(off, f.lit(a).Not(), f.lit(b).Not())
			}
		}
		return
	}
	// The ladder encoding needs 3n clauses instead of n²/2. Each rung is true if
	// a member at or before it is, and then no later member may be true.
	rung := f.lit(g.members[0])
	for _, v := range g.members[1:] {
		member, next := f.lit(v), f.sat.Lit()
		f.add(off, rung.Not(), member.Not())
		f.add(rung.Not(), next)
		f.add(member.Not(), next)
		rung = next
	}
}

// solve reports whether the clauses can hold with the assumed literals.
func (f *cnf) solve(ctx context.Context, assumed []z.Lit) (bool, error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	f.sat.Assume(assumed...)
	if result := f.sat.Try(inlineTime); result != 0 {
		return result > 0, nil
	}

	// Try's deadline would also stop the solve below. Replace it with a distant
	// one, by a Try under contradictory assumptions, which returns at once.
	f.sat.Assume(z.Var(1).Pos(), z.Var(1).Neg())
	f.sat.Try(math.MaxInt64)

	f.sat.Assume(assumed...)
	running := f.sat.GoSolve()
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			running.Stop() // waits for the goroutine
			return false, ctx.Err()
		case <-ticker.C:
			if result, done := running.Test(); done {
				return result > 0, nil
			}
		}
	}
}

// model copies the assignment that the last solve found into values, indexed by
// gini's variable. Adding a clause would erase gini's own copy.
func (f *cnf) model(values []bool) []bool {
	values = append(values[:0], false)
	for v := z.Var(1); v <= f.sat.MaxVar(); v++ {
		values = append(values, f.sat.Value(v.Pos()))
	}
	return values
}
