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
	key := listKey{requirement: r.String(), ownCatalog: asker.catalog}
	if slices.ContainsFunc(p.ns.Catalogs, func(c Catalog) bool { return c.Content == nil }) {
		key.asker = asker.Bundle.Package + "/" + asker.Bundle.Name
		if asker.Entry != nil {
			key.asker = asker.Bundle.Package
		}
	}
	if options, ok := p.lists[key]; ok {
		return options, nil
	}

	options, err := p.installedCandidates(ctx, r, asker)
	if err != nil {
		return nil, err
	}
	if options, err = p.appendEntries(ctx, options, r, asker); err != nil {
		return nil, err
	}

	if p.lists == nil {
		p.lists = map[listKey][]solver.Var{}
	}
	p.lists[key] = options
	return options, nil
}

// appendEntries appends the candidates from catalogs.
func (p *Problem) appendEntries(ctx context.Context, options []solver.Var, r *entity.Requirement, asker *Item) ([]solver.Var, error) {
	var others []solver.Var
	var held []string
	if r.Kind == entity.RequirePackage && p.prunes(r, r.Package) {
		held = append(held, r.Package)
	}
	for place, catalog := range p.catalogsFor(asker) {
		if catalog.Content == nil {
			others = append(others, p.newItem(Item{Catalog: catalog.Key, catalog: place}).id)
			continue
		}
		if r.Kind == entity.RequirePackage && held != nil {
			continue
		}
		entries, err := indexOf(catalog.Content).passing(ctx, catalog.Content, r)
		if err != nil {
			return nil, err
		}
		for run := range byChannel(entries) {
			switch pkg := run[0].Channel.Package.Name; {
			case p.prunes(r, pkg):
				held = append(held, pkg)
			case slices.Contains(p.ns.Policy.Prefer, pkg):
				options = p.appendOffered(options, run, place)
			default:
				others = p.appendOffered(others, run, place)
			}
		}
	}
	slices.Sort(held)
	for _, pkg := range slices.Compact(held) {
		options = p.appendHeld(options, r, pkg)
	}
	if options == nil {
		return others, nil
	}
	return append(options, others...), nil
}

func (p *Problem) appendOffered(options []solver.Var, entries []*entity.Entry, catalog int) []solver.Var {
	options = slices.Grow(options, len(entries))
	for _, e := range entries {
		if e.Offered {
			options = append(options, p.entryItem(e, catalog).id)
		}
	}
	return options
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

func (p *Problem) installedCandidates(ctx context.Context, r *entity.Requirement, asker *Item) ([]solver.Var, error) {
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

	csvs := p.csvsThatMightPass(r)
	test, err := keeper.newTest(ctx, r, len(csvs))
	if err != nil {
		return nil, err
	}
	var options []solver.Var
	for _, it := range csvs {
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

func (p *Problem) csvsThatMightPass(r *entity.Requirement) []*Item {
	if len(p.csvs) <= fewCSVs || r.Kind != entity.RequireAPI && r.Kind != entity.RequirePackage {
		return p.csvs
	}
	if p.installed == nil {
		p.installed = &installedIndex{byAPI: map[entity.API][]*Item{}, byPackage: map[string][]*Item{}}
		for _, it := range p.csvs {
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
