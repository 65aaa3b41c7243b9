package constraints

import (
	"context"
	"iter"
	"slices"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/solver"
)

// A listKey is all that a list of candidates depends on.
type listKey struct {
	requirement string
	ownCatalog  int
	// asker is set where the list has stand-ins. They are not shared between
	// packages, so that one's wait for a catalog does not spread to another.
	asker string
}

// candidates returns what could meet a requirement of an item, the best first:
// installed CSVs, preferred packages, the item's own catalog, then the others.
func (p *Problem) candidates(ctx context.Context, r *entity.Requirement, asker *Item) ([]solver.Var, error) {
	if p.short {
		return p.firstCandidates(ctx, r, asker)
	}
	key := listKey{requirement: r.String(), ownCatalog: asker.catalog}
	if p.ns.hasStandIns() {
		key.asker = asker.Bundle.Package + "/" + asker.Bundle.Name
		if asker.Entry != nil {
			key.asker = asker.Bundle.Package
		}
	}
	if options, ok := p.lists[key]; ok {
		return options, nil
	}

	options, err := p.presentCandidates(ctx, r, asker)
	if err != nil {
		return nil, err
	}
	var others []solver.Var
	for place, catalog := range p.catalogsFor(asker) {
		if catalog.Content == nil {
			others = append(others, p.newItem(Item{Catalog: catalog.Key, catalog: place}).id)
			continue
		}
		entries, err := indexOf(catalog.Content).passing(ctx, catalog.Content, r)
		if err != nil {
			return nil, err
		}
		others = slices.Grow(others, len(entries))
		for _, e := range entries {
			switch {
			case !e.Offered:
			case slices.Contains(p.ns.Policy.Prefer, e.Bundle.Package):
				options = append(options, p.entryItem(e, place).id)
			default:
				others = append(others, p.entryItem(e, place).id)
			}
		}
	}
	if options == nil {
		options = others
	} else {
		options = append(options, others...)
	}

	if p.lists == nil {
		p.lists = map[listKey][]solver.Var{}
	}
	p.lists[key] = options
	return options, nil
}

// hasStandIns reports whether some catalog cannot be read.
func (ns *Namespace) hasStandIns() bool {
	return slices.ContainsFunc(ns.Catalogs, func(c Catalog) bool { return c.Content == nil })
}

// hasOneProvider reports whether r is for an API or a package, which only one chosen bundle can have.
func hasOneProvider(r *entity.Requirement) bool {
	return r.Kind == entity.RequireAPI || r.Kind == entity.RequirePackage
}

// catalogsFor yields the visible catalogs and their places, the item's own first.
func (p *Problem) catalogsFor(it *Item) iter.Seq2[int, Catalog] {
	return func(yield func(int, Catalog) bool) {
		if it.catalog >= 0 && !yield(it.catalog, p.ns.Catalogs[it.catalog]) {
			return
		}
		for place, catalog := range p.ns.Catalogs {
			if place != it.catalog && !yield(place, catalog) {
				return
			}
		}
	}
}

// presentCandidates returns those of p.present that pass r.
func (p *Problem) presentCandidates(ctx context.Context, r *entity.Requirement, asker *Item) ([]solver.Var, error) {
	// Compiled rules are kept with a catalog. A CSV has none, and borrows the first.
	var keeper *index
	for _, catalog := range p.catalogsFor(asker) {
		if catalog.Content != nil {
			keeper = indexOf(catalog.Content)
			break
		}
	}
	if keeper == nil {
		keeper = new(index)
	}

	present := p.presentThatMightPass(r)
	test, err := keeper.newTest(ctx, r, len(present))
	if err != nil {
		return nil, err
	}
	var options []solver.Var
	for _, it := range present {
		if test.passes(it.Bundle) {
			options = append(options, it.id)
		}
	}
	return options, test.err
}

// An installedIndex keeps a namespace of many CSVs from costing their square.
type installedIndex struct {
	byAPI     map[entity.API][]*Item
	byPackage map[string][]*Item
}

// fewCSVs is as many as are quicker to read than to index.
const fewCSVs = 16

func (p *Problem) presentThatMightPass(r *entity.Requirement) []*Item {
	if len(p.present) <= fewCSVs || !hasOneProvider(r) {
		return p.present
	}
	if p.installed == nil {
		p.installed = &installedIndex{byAPI: map[entity.API][]*Item{}, byPackage: map[string][]*Item{}}
		for _, it := range p.present {
			p.installed.byPackage[it.Bundle.Package] = append(p.installed.byPackage[it.Bundle.Package], it)
			for _, api := range it.Bundle.Provides {
				p.installed.byAPI[api] = append(p.installed.byAPI[api], it)
			}
		}
	}
	if r.Kind == entity.RequireAPI {
		return p.installed.byAPI[r.API]
	}
	return p.installed.byPackage[r.Package]
}
