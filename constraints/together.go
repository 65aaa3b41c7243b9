package constraints

import (
	"context"
	"slices"

	"github.com/opsolve/opsolve/solver"
)

// Together yields pairs of changes that must be made together, because making
// only one of them would leave the namespace breaking a rule.
func (s *Solution) Together(ctx context.Context, yield func(a, b *Item)) error {
	p := s.problem
	upgradeOf := map[solver.Var]*Item{} // by the variable of the CSV that it replaces
	for _, it := range s.Chosen {
		if it.IsChange() && it.Replaces != nil {
			old := p.csvItem(it.Replaces)
			if err := p.findNeeds(ctx, old); err != nil {
				return err
			}
			upgradeOf[old.id] = it
		}
	}

	for _, it := range s.Chosen {
		for _, n := range it.needs {
			s.pairWithProvider(it, n, upgradeOf, yield)
		}
		if !it.IsChange() || it.Replaces == nil {
			continue
		}
		// Until it is replaced, the old CSV still needs the providers that other upgrades remove.
		for _, n := range p.csvItem(it.Replaces).needs {
			for _, v := range n.options {
				if upgrade := upgradeOf[v]; upgrade != nil && !s.metThroughout(n, upgradeOf) {
					yield(it, upgrade)
				}
			}
		}
	}
	s.pairHandovers(upgradeOf, yield)
	return nil
}

// metThroughout reports whether a need is met whichever changes are made: by a CSV
// that stays, or by a CSV and by its upgrade too.
func (s *Solution) metThroughout(n need, upgradeOf map[solver.Var]*Item) bool {
	return slices.ContainsFunc(n.options, func(v solver.Var) bool {
		if upgrade := upgradeOf[v]; upgrade != nil {
			return slices.Contains(n.options, upgrade.id)
		}
		return s.has(v) && !s.problem.item(v).IsChange()
	})
}

// pairWithProvider pairs the new provider of a need with the change that has
// the need, and with the upgrades that remove the old provider.
func (s *Solution) pairWithProvider(it *Item, n need, upgradeOf map[solver.Var]*Item, yield func(a, b *Item)) {
	provider := s.provider(n)
	if !provider.IsChange() || s.metThroughout(n, upgradeOf) {
		return
	}
	if it.IsChange() {
		yield(it, provider)
	}
	for _, v := range n.options {
		if upgrade := upgradeOf[v]; upgrade != nil {
			yield(upgrade, provider)
		}
	}
}

// pairHandovers pairs each change with the upgrade that frees its package or one
// of its APIs. If an API moves from operator a to operator b, a must upgrade too.
func (s *Solution) pairHandovers(upgradeOf map[solver.Var]*Item, yield func(a, b *Item)) {
	if len(upgradeOf) == 0 {
		return
	}
	p := s.problem
	newHolder := map[solver.Rule]*Item{} // by the rule of a package or an API
	for _, it := range s.Chosen {
		if it.IsChange() {
			for group := range p.groupsOf(it) {
				newHolder[group] = it
			}
		}
	}
	for _, it := range s.Chosen {
		if !it.IsChange() || it.Replaces == nil {
			continue
		}
		for group := range p.groupsOf(p.csvItem(it.Replaces)) {
			if change := newHolder[group]; change != nil {
				yield(change, it)
			}
		}
	}
}
