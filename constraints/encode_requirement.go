package constraints

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/opsolve/opsolve/constraints/internal/match"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/solver"
)

// A need is a requirement of an item, with its candidates.
type need struct {
	requirement *entity.Requirement
	rule        solver.Rule
	options     []solver.Var // the most preferred first
}

// findNeeds fills in the item's needs. A requirement whose CEL rule cannot be
// run becomes one of the item's ruleDefects instead.
func (p *Problem) findNeeds(ctx context.Context, it *Item) error {
	if it.needsKnown || len(it.Bundle.Requires) == 0 || it.CSV != nil && it.CSV.Copied {
		return nil
	}
	it.needs, it.ruleDefects = make([]need, 0, len(it.Bundle.Requires)), nil
	var ruleText match.TextBudget
	for _, r := range it.Bundle.Requires {
		var options []solver.Var
		err := ruleText.Spend(r)
		if err == nil {
			options, err = p.candidates(ctx, r, it)
		}
		if bad, ok := errors.AsType[*match.RuleError](err); ok {
			it.ruleDefects = append(it.ruleDefects, entity.Defect{Kind: entity.BadProperty, Bundle: it.Bundle.Name, Message: bad.Error()})
			if it.Entry != nil {
				break // the entry is now banned, so its other rules need not run
			}
			continue
		}
		if err != nil {
			return err
		}
		if it.isolated() && !slices.ContainsFunc(options, p.isCSV) {
			continue // an isolated CSV keeps only the requirements that are met today
		}
		it.needs = append(it.needs, need{requirement: r, options: options})
	}
	it.needsKnown = true
	return nil
}

// A candidatesKey is all that a list of candidates depends on. Items with equal
// keys share one list, which also lets the solver share its clauses.
type candidatesKey struct {
	requirement string
	ownCatalog  int
	// requirer is set only if the list has stand-ins. Each package gets its own, so
	// that a package that waits for an unreadable catalog does not make another wait.
	requirer string
}

// candidates returns the items that could meet a requirement of requirer, the
// most preferred first: installed CSVs, the packages of Policy.Prefer, the
// requirer's own catalog, then the other catalogs.
func (p *Problem) candidates(ctx context.Context, r *entity.Requirement, requirer *Item) ([]solver.Var, error) {
	key := candidatesKey{requirement: r.String(), ownCatalog: requirer.catalog}
	if p.hasUnreadableCatalog {
		key.requirer = requirer.Bundle.Package
		if requirer.Entry == nil {
			key.requirer += "/" + requirer.Bundle.Name
		}
	}
	if options, ok := p.candidateLists[key]; ok {
		return options, nil
	}

	options, err := p.installedCandidates(ctx, r, requirer)
	if err != nil {
		return nil, err
	}
	entries, narrowed, err := p.narrowedEntries(ctx, r)
	if err == nil && !narrowed {
		entries, err = p.catalogCandidates(ctx, r, requirer)
	}
	if err != nil {
		return nil, err
	}
	if options == nil {
		options = entries
	} else {
		options = append(options, entries...)
	}

	if p.candidateLists == nil {
		p.candidateLists = map[candidatesKey][]solver.Var{}
	}
	p.candidateLists[key] = options
	return options, nil
}

// catalogCandidates returns the offered entries that satisfy r, and a stand-in for each unreadable catalog.
func (p *Problem) catalogCandidates(ctx context.Context, r *entity.Requirement, requirer *Item) ([]solver.Var, error) {
	var preferred, others []solver.Var
	for index, catalog := range p.catalogsFor(requirer) {
		if catalog.Content == nil {
			others = append(others, p.addItem(&Item{Catalog: catalog.Key, catalog: index}).id)
			continue
		}
		entries, err := match.Entries(ctx, catalog.Content, r)
		if err != nil {
			return nil, err
		}
		p.reserveVars(len(entries))
		others = slices.Grow(others, len(entries))
		for _, e := range entries {
			switch {
			case !e.Offered:
			case slices.Contains(p.ns.Policy.Prefer, e.Bundle.Package):
				preferred = append(preferred, p.entryVar(e, index))
			default:
				others = append(others, p.entryVar(e, index))
			}
		}
	}
	return slices.Insert(others, 0, preferred...), nil
}

// catalogsFor yields the visible catalogs with their indexes, the item's own first.
func (p *Problem) catalogsFor(it *Item) iter.Seq2[int, Catalog] {
	return func(yield func(int, Catalog) bool) {
		if it.catalog >= 0 && !yield(it.catalog, p.ns.Catalogs[it.catalog]) {
			return
		}
		for index, catalog := range p.ns.Catalogs {
			if index != it.catalog && !yield(index, catalog) {
				return
			}
		}
	}
}

// installedCandidates returns the installed CSVs that satisfy r.
func (p *Problem) installedCandidates(ctx context.Context, r *entity.Requirement, requirer *Item) ([]solver.Var, error) {
	// Compiled CEL rules are cached with a catalog, so borrow the first readable one.
	var cacheIn *entity.Catalog
	for _, catalog := range p.catalogsFor(requirer) {
		if cacheIn = catalog.Content; cacheIn != nil {
			break
		}
	}
	csvs := p.csvShortlist(r)
	tester, err := match.NewTester(ctx, cacheIn, r, len(csvs))
	if err != nil {
		return nil, err
	}
	var options []solver.Var
	for _, it := range csvs {
		if tester.Satisfies(it.Bundle) {
			options = append(options, it.id)
		}
	}
	return options, tester.Err()
}

// A csvIndex finds installed CSVs by API and by package. Without it, a namespace
// would take time in proportion to the square of its number of CSVs.
type csvIndex struct {
	byAPI     map[entity.API][]*Item
	byPackage map[string][]*Item
}

// maxUnindexedCSVs is the number of CSVs up to which a scan is faster than building a csvIndex.
const maxUnindexedCSVs = 16

// csvShortlist returns the installed CSVs that might satisfy r.
func (p *Problem) csvShortlist(r *entity.Requirement) []*Item {
	if len(p.csvs) <= maxUnindexedCSVs || r.Kind != entity.RequireAPI && r.Kind != entity.RequirePackage {
		return p.csvs
	}
	if p.csvIndex == nil {
		p.csvIndex = &csvIndex{byAPI: map[entity.API][]*Item{}, byPackage: map[string][]*Item{}}
		for _, it := range p.csvs {
			p.csvIndex.byPackage[it.Bundle.Package] = append(p.csvIndex.byPackage[it.Bundle.Package], it)
			for _, api := range it.Bundle.Provides {
				p.csvIndex.byAPI[api] = append(p.csvIndex.byAPI[api], it)
			}
		}
	}
	if r.Kind == entity.RequireAPI {
		return p.csvIndex.byAPI[r.API]
	}
	return p.csvIndex.byPackage[r.Package]
}
