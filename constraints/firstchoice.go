package constraints

import (
	"context"
	"errors"
	"slices"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/solver"
)

// Most namespaces can have their first choice of everything, so a problem is
// first stated with one choice in each list, which costs nothing for the length
// of a channel. If that has a solution, it is the preferred one of the whole
// problem: each choice is the first of its list that is not plainly excluded.
// A list that holds a demand's choice is dropped in both. If it holds another
// choice that was cut off, that clashes with the first, since both provide one
// API or are of one package; then there is no solution, and the whole decides.
//
// With no choice to make, the short problem needs no solver. It is enough to
// follow the lists, and to see that the one possible solution breaks no rule.

// errNotFirstChoice stops the short problem at a requirement that several
// chosen bundles could meet, for which that reasoning does not hold.
var errNotFirstChoice = errors.New("only the whole problem can tell")

// hasPlainOrder reports whether the first candidate is simply the first offered entry.
func (ns *Namespace) hasPlainOrder() bool {
	return len(ns.Policy.Prefer) == 0 && !ns.hasStandIns()
}

// whole returns the same problem with every choice in it.
func (p *Problem) whole() *Problem {
	if !p.short {
		return p
	}
	if p.unabridged == nil {
		p.unabridged = build(p.ns, false)
	}
	return p.unabridged
}

// solveShort returns the solution of a short problem, without the demands that
// have no option. It returns nil if only the whole problem can tell.
func (p *Problem) solveShort(ctx context.Context) (*Solution, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s := &Solution{Chosen: make([]*Item, 0, len(p.items)), problem: p}
	for _, it := range p.items {
		it.chosen = false
	}
	for _, d := range p.demands {
		if len(d.options) > 0 {
			s.choose(d.options)
		}
	}
	for i := 0; i < len(s.Chosen); i++ { //nolint:intrange // the slice grows
		it := s.Chosen[i]
		if err := p.findCandidates(ctx, it); errors.Is(err, errNotFirstChoice) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		if it.outgoing || len(p.bansOn(it)) > 0 || slices.ContainsFunc(it.needs, func(n need) bool { return len(n.options) == 0 }) {
			return nil, nil
		}
		for _, n := range it.needs {
			s.choose(n.options)
		}
	}
	for a, b := range rivals(s.Chosen) {
		if !a.isolated() || !b.isolated() {
			return nil, nil
		}
	}
	return s, nil
}

// choose takes the last of a short list, unless the list holds something chosen.
// Those before it are outgoing.
func (s *Solution) choose(options []solver.Var) {
	if !slices.ContainsFunc(options, s.has) {
		it := s.problem.items[options[len(options)-1]]
		it.chosen, s.Chosen = true, append(s.Chosen, it)
	}
}

// firstCandidates returns the CSVs and demanded entries that pass r and, unless
// one of those is sure to be chosen, the first entry that does.
func (p *Problem) firstCandidates(ctx context.Context, r *entity.Requirement, asker *Item) ([]solver.Var, error) {
	if !hasOneProvider(r) && !asker.outgoing {
		return nil, errNotFirstChoice
	}
	present, err := p.presentCandidates(ctx, r, asker)
	if err != nil || asker.outgoing || slices.ContainsFunc(present, func(v solver.Var) bool { return p.items[v].demanded }) {
		return present, err
	}
	if slices.ContainsFunc(present, func(v solver.Var) bool { return !p.items[v].outgoing }) {
		return nil, errNotFirstChoice // a CSV that is free to stay or go, which is rare
	}
	for place, catalog := range p.catalogsFor(asker) {
		entries, err := indexOf(catalog.Content).passing(ctx, catalog.Content, r)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(entries, func(e *entity.Entry) bool { return e.Offered }); i >= 0 {
			return append(present, p.entryItem(entries[i], place).id), nil
		}
	}
	return present, nil
}
