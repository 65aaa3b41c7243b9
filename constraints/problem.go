package constraints

import (
	"context"
	"slices"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/solver"
)

// A Problem is a namespace encoded for the solver. It is not safe for concurrent use.
type Problem struct {
	ns                   Namespace
	hasUnreadableCatalog bool
	sat                  solver.Problem

	vars      []variable // indexed by solver.Var
	entryVars map[entryKey]solver.Var
	csvItems  map[*CSV]*Item
	csvs      []*Item   // sorted by compareCSVs
	csvIndex  *csvIndex // nil until needed

	kinds             []FactKind // indexed by solver.Rule
	demands           []demand
	rules             map[ruleKey]solver.Rule
	apiRules          map[entity.API]solver.Rule
	candidateLists    map[candidatesKey][]solver.Var
	hasIsolatedMember map[solver.Rule]bool // see joinGroup
}

// Build encodes the demands of a namespace: its Subscriptions, and the CSVs that
// must stay. The other clauses are added when the solver needs them.
func Build(ns Namespace) *Problem {
	p := &Problem{
		ns:                   ns,
		hasUnreadableCatalog: slices.ContainsFunc(ns.Catalogs, func(c Catalog) bool { return c.Content == nil }),
		entryVars:            map[entryKey]solver.Var{},
		csvItems:             make(map[*CSV]*Item, len(ns.CSVs)),
		csvs:                 make([]*Item, len(ns.CSVs)),
		demands:              make([]demand, 0, len(ns.Subscriptions)),
		rules:                map[ruleKey]solver.Rule{},
		apiRules:             map[entity.API]solver.Rule{},
	}
	for i, csv := range ns.CSVs {
		p.csvs[i] = p.csvItem(csv)
	}
	slices.SortFunc(p.csvs, compareCSVs)
	p.encodeDemands()
	return p
}

// encodeUnder tells the solver how to get an item's clauses. CEL rules run under ctx.
func (p *Problem) encodeUnder(ctx context.Context) {
	p.sat.Describe = func(v solver.Var) error { return p.encodeItem(ctx, p.item(v)) }
}

// Solve returns the preferred solution, [solver.ErrUnsatisfiable], or ctx's error.
func (p *Problem) Solve(ctx context.Context) (*Solution, error) {
	p.encodeUnder(ctx)
	solved, err := p.sat.Solve(ctx)
	if err != nil {
		return nil, err
	}
	return &Solution{Chosen: p.items(solved.Chosen), problem: p, solved: solved}, nil
}

// Conflicts returns minimal conflicts, each as a tree of facts. No Subscription
// or unlinked CSV is in two of them, and the namespace resolves without those
// that are in one.
func (p *Problem) Conflicts(ctx context.Context) ([][]Fact, error) {
	p.encodeUnder(ctx)
	conflicts, err := p.sat.Conflicts(ctx)
	if err != nil {
		return nil, err
	}
	trees := make([][]Fact, len(conflicts))
	for i, c := range conflicts {
		if trees[i], err = p.facts(ctx, p.trace(c, nil)); err != nil {
			return nil, err
		}
	}
	return trees, nil
}
