package resolver

import (
	"context"
	"slices"

	"github.com/opsolve/opsolve/constraints"
	"github.com/opsolve/opsolve/resolver/internal/wording"
)

// explain lists the conflicts of a namespace that has no solution.
func explain(ctx context.Context, ns namespace, problem *constraints.Problem) ([]Conflict, error) {
	trees, err := problem.Conflicts(ctx)
	if err != nil {
		return nil, err
	}
	var conflicts []Conflict
	for _, island := range ns.islands(trees) {
		some, err := island.explain(ctx)
		if err != nil {
			return nil, err
		}
		conflicts = append(conflicts, some...)
	}
	return conflicts, nil
}

// explain takes a conflict, sets it aside by its first fix, and goes on until the rest resolves.
func (is *island) explain(ctx context.Context) ([]Conflict, error) {
	var conflicts []Conflict
	for fixed, pending := is.namespace, is.conflicts; len(pending) > 0; {
		// A sole conflict is already in the setting that its other fixes need.
		sole := len(conflicts) == 0 && len(pending) == 1
		want := 1
		if sole {
			want = maxFixes
		}
		facts := pending[0]
		pending = pending[1:]
		rest := fixed.with(partiesTo(pending...), aside, "")
		if len(conflicts) > 0 { // a link can give a CSV its package, and so end a later conflict too
			if a, err := rest.solve(ctx); err != nil {
				return nil, err
			} else if a.solution != nil {
				continue
			}
		}

		fixes, proved, err := firstFixes(ctx, rest, facts, want)
		if err != nil {
			return nil, err
		}
		if conflicts = append(conflicts, newConflict(facts, fixes)); sole && proved {
			return conflicts, nil
		}
		if fixed = fixed.apply(fixes[0].Edits); !proved {
			if pending, err = constraints.Build(fixed.model()).Conflicts(ctx); err != nil {
				return nil, err
			}
		}
	}
	return conflicts, addOtherFixes(ctx, is.namespace, conflicts)
}

func newConflict(facts []constraints.Fact, fixes []Fix) Conflict {
	wording.Describe(facts)
	return Conflict{
		Subscriptions: partiesTo(facts).subscriptions,
		Summary:       wording.Summary(facts),
		Facts:         facts,
		Fixes:         fixes,
		Hint:          wording.Hint(facts),
	}
}

// firstFixes returns up to want fixes for a conflict, and at least one.
//
// Usually they are proved on all of ns. But ns may hold another conflict that
// shares a party with this one, and that no fix of this one could end. Then the
// one fix returned is proved without the other's own parties, and proved is
// false to say that there is more to find.
func firstFixes(ctx context.Context, ns namespace, facts []constraints.Fact, want int) (fixes []Fix, proved bool, err error) {
	search := fixSearch{ns: ns, facts: facts, want: want}
	if err := search.tryRepairs(ctx); err != nil {
		return nil, false, err
	}
	if len(search.fixes) > 0 {
		err := search.tryDeletions(ctx)
		return search.fixes, true, err
	}

	alone, overlaps, err := withoutOverlaps(ctx, ns, partiesTo(facts))
	if err != nil {
		return nil, false, err
	}
	apart := fixSearch{ns: alone, facts: facts, want: 1}
	if overlaps {
		if err := apart.tryRepairs(ctx); err != nil || len(apart.fixes) > 0 {
			return apart.fixes, false, err
		}
	}
	if err := search.tryDeletions(ctx); err != nil || len(search.fixes) > 0 {
		return search.fixes, true, err
	}
	if overlaps {
		if err := apart.tryDeletions(ctx); err != nil || len(apart.fixes) > 0 {
			return apart.fixes, false, err
		}
	}
	// This ends the conflict, since nothing is left to make its demands.
	return []Fix{ns.fix(ns.removeAll(partiesTo(facts)), attempt{})}, false, nil
}

// withoutOverlaps sets aside the outside parties of each conflict that remains
// when one of own is set aside, and reports whether there were any.
func withoutOverlaps(ctx context.Context, ns namespace, own parties) (namespace, bool, error) {
	var each []parties
	for _, name := range own.subscriptions {
		each = append(each, parties{subscriptions: []string{name}})
	}
	for _, name := range own.csvs {
		each = append(each, parties{csvs: []string{name}})
	}
	overlaps := false
	for i := 0; i < len(each) && len(each) > 1; {
		a, err := ns.with(each[i], aside, "").solve(ctx)
		var trees [][]constraints.Fact
		if err == nil && a.solution == nil {
			trees, err = a.problem.Conflicts(ctx)
		}
		if err != nil {
			return ns, false, err
		}
		outside := partiesTo(trees...)
		outside.subscriptions = slices.DeleteFunc(outside.subscriptions, func(name string) bool { return slices.Contains(own.subscriptions, name) })
		outside.csvs = slices.DeleteFunc(outside.csvs, func(name string) bool { return slices.Contains(own.csvs, name) })
		if len(outside.subscriptions)+len(outside.csvs) == 0 {
			i++
			continue
		}
		ns, overlaps = ns.with(outside, aside, ""), true
	}
	return ns, overlaps, nil
}

// addOtherFixes gives each conflict the further fixes that work together with
// the first fixes of all the others.
func addOtherFixes(ctx context.Context, ns namespace, conflicts []Conflict) error {
	for i := range conflicts {
		c := &conflicts[i]
		var others []Edit
		for j, other := range conflicts {
			if j != i {
				others = append(others, other.Fixes[0].Edits...)
			}
		}
		search := fixSearch{ns: ns.apply(others), facts: c.Facts, want: maxFixes, fixes: c.Fixes}
		if !isDeletion(c.Fixes[0].Edits[0]) {
			if err := search.tryRepairs(ctx); err != nil {
				return err
			}
		}
		if err := search.tryDeletions(ctx); err != nil {
			return err
		}
		c.Fixes = search.fixes
	}
	return nil
}
