package solver

import (
	"context"
	"math"
	"time"

	"github.com/go-air/gini"
	"github.com/go-air/gini/z"
)

const (
	// Most solves end within firstSlice, and so need no goroutine.
	firstSlice   = 10 * time.Millisecond
	pollInterval = time.Millisecond

	// Up to these sizes, spelling a clause out is cheaper than an extra variable.
	maxPairwise = 4
	maxUnshared = 4
)

// A formula is a part as gini's clauses.
//
// gini exits the process if it is asked again after its clauses alone proved
// unsatisfiable. Every clause here has a negative literal, so making all
// variables false always satisfies them. A rule holds only while its selector
// is assumed.
type formula struct {
	problem *Problem
	sat     *gini.Gini
	shared  map[sliceID]z.Lit
}

// A sliceID tells slices apart without reading them.
type sliceID struct {
	first  *Var
	length int
}

func (pt *part) formula() *formula {
	if pt.encoded != nil {
		return pt.encoded
	}
	p := pt.problem
	f := &formula{problem: p, sat: gini.NewVc(3*len(pt.vars)+len(pt.rules), 8*len(pt.vars))}
	for _, v := range pt.vars {
		p.vars[v].lit = f.sat.Lit()
	}
	for _, r := range pt.rules {
		p.rules[r].selector = z.LitNull
	}
	for _, root := range pt.roots {
		f.addOptions(root.options, f.selector(root.rule).Not())
	}
	for _, v := range pt.vars {
		for _, need := range p.vars[v].needs {
			f.addOptions(need.options, f.selector(need.rule).Not(), f.lit(v).Not())
		}
	}
	for _, g := range pt.groups() {
		f.addAtMostOne(g)
	}
	pt.encoded = f
	return f
}

func (f *formula) lit(v Var) z.Lit { return f.problem.vars[v].lit }

func (f *formula) selector(r Rule) z.Lit {
	rule := &f.problem.rules[r]
	if rule.selector == z.LitNull {
		rule.selector = f.sat.Lit()
	}
	return rule.selector
}

// selectors returns the selectors of those rules that have clauses.
func (f *formula) selectors(rules []Rule) []z.Lit {
	lits := make([]z.Lit, 0, len(rules))
	for _, r := range rules {
		if selector := f.problem.rules[r].selector; selector != z.LitNull {
			lits = append(lits, selector)
		}
	}
	return lits
}

func (f *formula) add(lits ...z.Lit) {
	for _, m := range lits {
		f.sat.Add(m)
	}
	f.sat.Add(z.LitNull)
}

// addOptions adds the clause that one of unless, or one of options, is true.
func (f *formula) addOptions(options []Var, unless ...z.Lit) {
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
func (f *formula) anyOf(options []Var) z.Lit {
	if len(options) == 1 {
		return f.lit(options[0])
	}
	id := sliceID{&options[0], len(options)}
	if m, ok := f.shared[id]; ok {
		return m
	}
	m := f.sat.Lit()
	for _, v := range options {
		f.sat.Add(f.lit(v))
	}
	f.add(m.Not())
	if f.shared == nil {
		f.shared = map[sliceID]z.Lit{}
	}
	f.shared[id] = m
	return m
}

func (f *formula) addAtMostOne(g group) {
	off := f.selector(g.rule).Not()
	if len(g.members) <= maxPairwise {
		for i, a := range g.members {
			for _, b := range g.members[:i] {
				f.add(off, f.lit(a).Not(), f.lit(b).Not())
			}
		}
		return
	}
	// A ladder: each rung is true if a member at or before it is.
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
func (f *formula) solve(ctx context.Context, assumed []z.Lit) (bool, error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	f.sat.Assume(assumed...)
	if result := f.sat.Try(firstSlice); result != 0 {
		return result > 0, nil
	}

	// Try's deadline outlives it. A Try that fails at once moves it out of the way.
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

// model copies into values, by gini's variable, the model of the last solve,
// which the next added clause would erase.
func (f *formula) model(values []bool) []bool {
	values = append(values[:0], false)
	for v := z.Var(1); v <= f.sat.MaxVar(); v++ {
		values = append(values, f.sat.Value(v.Pos()))
	}
	return values
}
