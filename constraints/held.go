package constraints

import (
	"iter"
	"sort"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/solver"
)

// A package is held if some demand's options are all of that package. Every
// solution then has one of those options, and so no other release of it.
//
// Candidate lists leave those other releases out, so that one step of an upgrade
// does not cost the length of every channel that it depends on. The solution is
// the same: demands are met first, so a list that has the release which was
// chosen is dropped, whatever its order. But a reason must hold without that
// demand too, so reasons come from [Problem.whole].

// holder returns the options of the demand that holds a package, or nil.
func (p *Problem) holder(pkg string) []solver.Var {
	if p.holders == nil {
		p.holders = make(map[string][]solver.Var, len(p.demands))
		for _, d := range p.demands {
			// Only the last option, a linked CSV, can be of another package than the first.
			if n := len(d.options); n > 0 && p.items[d.options[0]].Bundle.Package == p.items[d.options[n-1]].Bundle.Package {
				p.holders[p.items[d.options[0]].Bundle.Package] = d.options
			}
		}
		delete(p.holders, "") // CSVs with no package exclude nothing
	}
	return p.holders[pkg]
}

// prunes reports whether the candidates for r leave out releases of a package.
func (p *Problem) prunes(r *entity.Requirement, pkg string) bool {
	if p.exact || r.Kind != entity.RequireAPI && r.Kind != entity.RequirePackage || p.holder(pkg) == nil {
		return false
	}
	p.pruned = true
	return true
}

// appendHeld appends the entries of a held package that can be chosen and meet r.
func (p *Problem) appendHeld(options []solver.Var, r *entity.Requirement, pkg string) []solver.Var {
	for _, v := range p.holder(pkg) {
		if e := p.items[v].Entry; e != nil && e.Offered && r.Passes(e.Bundle, nil) {
			options = append(options, v)
		}
	}
	return options
}

// whole returns the same problem with no candidate left out.
func (p *Problem) whole() *Problem {
	switch {
	case !p.pruned:
		p.exact = true
		return p
	case p.unpruned == nil:
		p.unpruned = Build(p.ns)
		p.unpruned.exact = true
	}
	return p.unpruned
}

// byChannel yields the runs of entries that are in one channel. Entries must be
// in their catalog's order. It costs the number of runs, not of entries.
func byChannel(entries []*entity.Entry) iter.Seq[[]*entity.Entry] {
	return func(yield func([]*entity.Entry) bool) {
		for len(entries) > 0 {
			end := sort.Search(len(entries), func(i int) bool { return entries[i].Channel != entries[0].Channel })
			if !yield(entries[:end]) {
				return
			}
			entries = entries[end:]
		}
	}
}
