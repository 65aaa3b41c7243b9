package constraints

import (
	"context"
	"slices"

	"github.com/opsolve/opsolve/solver"
)

// Together yields pairs of changes of which one cannot be made without the
// other: the namespace would break a rule in between.
func (s *Solution) Together(ctx context.Context, yield func(a, b *Item)) error {
	p := s.problem
	successor := map[solver.Var]*Item{} // by the CSV that it replaces
	for _, it := range s.Chosen {
		if it.IsChange() && it.Replaces != nil {
			old := p.csvItem(it.Replaces)
			if err := p.findCandidates(ctx, old); err != nil {
				return err
			}
			successor[old.id] = it
		}
	}

	for _, it := range s.Chosen {
		for _, n := range it.needs {
			s.togetherToMeet(it, n, successor, yield)
		}
		if !it.IsChange() || it.Replaces == nil {
			continue
		}
		// Until it is replaced, the old CSV needs whatever the other upgrades take away.
		for _, n := range p.csvItem(it.Replaces).needs {
			for _, v := range n.options {
				if upgrade := successor[v]; upgrade != nil && !s.unaffected(n, successor) {
					yield(it, upgrade)
				}
			}
		}
	}
	s.togetherToHandOver(successor, yield)
	return nil
}

// unaffected reports whether a need is met whichever changes are made: by a CSV
// that stays, or by a CSV and by its upgrade too.
func (s *Solution) unaffected(n need, successor map[solver.Var]*Item) bool {
	return slices.ContainsFunc(n.options, func(v solver.Var) bool {
		if upgrade := successor[v]; upgrade != nil {
			return slices.Contains(n.options, upgrade.id)
		}
		return s.has(v) && !s.problem.items[v].IsChange()
	})
}

// togetherToMeet ties a new provider to the change that needs it, and to the
// upgrades that take the old provider away.
func (s *Solution) togetherToMeet(it *Item, n need, successor map[solver.Var]*Item, yield func(a, b *Item)) {
	provider := s.provider(n)
	if !provider.IsChange() || s.unaffected(n, successor) {
		return
	}
	if it.IsChange() {
		yield(it, provider)
	}
	for _, v := range n.options {
		if upgrade := successor[v]; upgrade != nil {
			yield(upgrade, provider)
		}
	}
}

// togetherToHandOver ties a change to the upgrade that frees its package or one of its APIs.
func (s *Solution) togetherToHandOver(successor map[solver.Var]*Item, yield func(a, b *Item)) {
	if len(successor) == 0 {
		return
	}
	claimants := slices.DeleteFunc(slices.Clone(s.Chosen), func(it *Item) bool { return !it.IsChange() })
	for _, change := range claimants {
		if change.Replaces != nil {
			claimants = append(claimants, s.problem.csvItem(change.Replaces))
		}
	}
	for change, old := range rivals(claimants) {
		if change.Entry != nil {
			yield(change, successor[old.id]) // no two changes are rivals
		}
	}
}
