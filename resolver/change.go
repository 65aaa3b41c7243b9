package resolver

import (
	"context"

	"github.com/opsolve/opsolve/constraints"
)

// changes returns what a solution installs, dependencies first. Bundles that
// require each other come in a fixed order.
func (a attempt) changes(ctx context.Context) ([]Change, error) {
	s := a.solution
	count := 0
	for _, it := range s.Chosen {
		if it.IsChange() {
			count++
		}
	}
	if count == 0 {
		return nil, nil
	}
	changes := make([]Change, 0, count)
	placeOf := make(map[*constraints.Item]int, count)
	var visit func(*constraints.Item)
	visit = func(it *constraints.Item) {
		if _, seen := placeOf[it]; seen || !it.IsChange() { // what is installed is there already
			return
		}
		placeOf[it] = -1 // seen, and not placed yet
		for _, provider := range s.Providers(it) {
			visit(provider)
		}
		placeOf[it] = len(changes)
		changes = append(changes, newChange(it))
	}
	for _, it := range s.Chosen { // first what installed operators lack, since changes may rely on those
		if it.IsChange() {
			continue
		}
		for _, provider := range s.Providers(it) {
			visit(provider)
		}
	}
	for _, it := range s.Chosen {
		visit(it)
	}

	for i, sub := range a.model.Subscriptions {
		if taken, _ := s.Option(i); taken.IsChange() {
			c := &changes[placeOf[taken]]
			c.Subscriptions = append(c.Subscriptions, sub.Name)
		}
	}
	for _, it := range s.Chosen {
		for requirement, provider := range s.Providers(it) {
			if provider != it && provider.IsChange() {
				c := &changes[placeOf[provider]]
				if d := (Dependent{it.Bundle.Name, requirement.String()}); len(c.RequiredBy) == 0 || c.RequiredBy[len(c.RequiredBy)-1] != d {
					c.RequiredBy = append(c.RequiredBy, d)
				}
			}
		}
	}
	return changes, group(ctx, s, changes, placeOf)
}

func newChange(it *constraints.Item) Change {
	c := Change{
		Bundle:  it.Bundle.Name,
		Package: it.Bundle.Package,
		Version: it.Bundle.Version.String(),
		Catalog: it.Catalog,
		Channel: it.Entry.Channel.Name,
		Image:   it.Bundle.Image,
		Entry:   it.Entry,
	}
	if it.Replaces != nil {
		c.Replaces = it.Replaces.Bundle.Name
	}
	return c
}

// group numbers the sets of changes that must happen together, in order of first appearance.
func group(ctx context.Context, s *constraints.Solution, changes []Change, placeOf map[*constraints.Item]int) error {
	if len(changes) == 1 {
		changes[0].Group = 1
		return nil
	}
	tied := make([][]int, len(changes))
	err := s.Together(ctx, func(a, b *constraints.Item) {
		i, j := placeOf[a], placeOf[b]
		tied[i], tied[j] = append(tied[i], j), append(tied[j], i)
	})
	groups := 0
	var join func(int)
	join = func(i int) {
		if changes[i].Group == 0 {
			changes[i].Group = groups
			for _, j := range tied[i] {
				join(j)
			}
		}
	}
	for i := range changes {
		if changes[i].Group == 0 {
			groups++
			join(i)
		}
	}
	return err
}
