package constraints

import (
	"cmp"
	"context"
	"slices"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/solver"
)

// A Problem is a namespace as solver rules. It is not safe for concurrent use.
type Problem struct {
	ns  Namespace
	sat solver.Problem

	items   []*Item    // by variable
	kinds   []FactKind // by rule
	demands []demand
	csvs    []*Item // in the order of candidates
	present []*Item // csvs; if short, also the offered entries that are demanded

	short      bool // it holds only first choices; see firstchoice.go
	unabridged *Problem
	hopeless   []solver.Conflict // if short, the demands that have no option

	itemOfEntry map[entryIn]*Item
	itemOfCSV   map[*CSV]*Item
	ruleOf      map[rule]solver.Rule
	ruleOfAPI   map[entity.API]solver.Rule
	lastAPIs    []entity.API // with lastRules, as rulesOfAPIs last saw them
	lastRules   []solver.Rule
	lists       map[listKey][]solver.Var
	installed   *installedIndex
	heldGroups  map[solver.Rule]bool // groups that an isolated CSV has joined
	spare       []Item
}

// A demand is what a Subscription, or a CSV that must stay, asks for.
type demand struct {
	rule         solver.Rule
	subscription *Subscription
	channels     []*entity.Channel // those that the Subscription reads
	options      []solver.Var
}

// A rule is what a solver rule stands for.
type rule struct {
	kind FactKind
	// subject is the package that it is about, or the CSV if that has no package.
	subject string
	// target is, for Requires, the required package or else the requirement's text.
	target string
}

// Build states the demands of a namespace. The rest follows as the solver needs it.
func Build(ns Namespace) *Problem { return build(ns, ns.hasPlainOrder()) }

func build(ns Namespace, short bool) *Problem {
	p := &Problem{
		ns:          ns,
		short:       short,
		itemOfEntry: map[entryIn]*Item{},
		itemOfCSV:   make(map[*CSV]*Item, len(ns.CSVs)),
		demands:     make([]demand, 0, len(ns.Subscriptions)),
	}
	if !short {
		p.ruleOf = map[rule]solver.Rule{}
	}
	known := len(ns.CSVs) + len(ns.Subscriptions)
	p.items, p.spare = make([]*Item, 0, known), make([]Item, known)
	for _, csv := range ns.CSVs {
		p.csvs = append(p.csvs, p.csvItem(csv))
	}
	slices.SortFunc(p.csvs, compareCSVs)
	p.present = slices.Clip(p.csvs)
	for _, it := range p.csvs {
		switch {
		case it.CSV.Isolated:
			p.addDemand(IsolatedCSV, demand{options: []solver.Var{it.id}})
		case it.CSV.Unlinked:
			p.addDemand(UnlinkedCSV, demand{options: []solver.Var{it.id}})
		}
	}
	for _, sub := range ns.Subscriptions {
		p.subscribe(sub)
	}
	return p
}

// addDemand must run before any other rule is made, so that a demand's rule is its index.
func (p *Problem) addDemand(kind FactKind, d demand) solver.Rule {
	d.rule = p.newRule(kind)
	p.demands = append(p.demands, d)
	if !p.short {
		p.sat.Require(d.rule, d.options...)
	} else if len(d.options) == 0 {
		p.hopeless = append(p.hopeless, solver.Conflict{Rules: []solver.Rule{d.rule}})
	}
	for _, v := range d.options {
		it := p.items[v]
		if p.short && !it.demanded && it.Entry != nil && it.Entry.Offered {
			p.present = append(p.present, it)
		}
		it.demanded = true
	}
	return d.rule
}

func (p *Problem) newRule(kind FactKind) solver.Rule {
	p.kinds = append(p.kinds, kind)
	if !p.short {
		p.sat.NewRule()
	}
	return solver.Rule(len(p.kinds) - 1) // as the solver counts
}

// rule returns the one solver rule for r.
func (p *Problem) rule(r rule) solver.Rule {
	id, ok := p.ruleOf[r]
	if !ok {
		id = p.newRule(r.kind)
		p.ruleOf[r] = id
	}
	return id
}

// solver returns the solver's problem, set to describe items under ctx.
func (p *Problem) solver(ctx context.Context) *solver.Problem {
	p.sat.Describe = func(v solver.Var) error { return p.describe(ctx, p.items[v]) }
	return &p.sat
}

// Solve returns the preferred solution, [solver.ErrUnsatisfiable], or ctx's error.
func (p *Problem) Solve(ctx context.Context) (*Solution, error) {
	if len(p.hopeless) > 0 {
		return nil, cmp.Or(ctx.Err(), solver.ErrUnsatisfiable)
	}
	if p.short {
		if s, err := p.solveShort(ctx); s != nil || err != nil {
			return s, err
		}
	}
	p = p.whole()
	solved, err := p.solver(ctx).Solve(ctx)
	if err != nil {
		return nil, err
	}
	s := &Solution{Chosen: p.itemsOf(solved.Chosen), problem: p, solved: solved}
	for _, it := range s.Chosen {
		it.chosen = true
	}
	return s, nil
}

// Conflicts returns minimal conflicts, each as a tree of facts. No Subscription
// or unlinked CSV is in two of them, and without all those the rest resolves.
func (p *Problem) Conflicts(ctx context.Context) ([][]Fact, error) {
	var rest *Solution
	var err error
	if p.short && p.unabridged == nil {
		if rest, err = p.solveShort(ctx); err != nil {
			return nil, err
		}
	}
	conflicts := p.hopeless
	if rest == nil {
		p = p.whole()
		if conflicts, err = p.solver(ctx).Conflicts(ctx); err != nil {
			return nil, err
		}
	}
	trees := make([][]Fact, len(conflicts))
	for i, c := range conflicts {
		if trees[i], err = p.facts(ctx, p.trace(c, nil)); err != nil {
			return nil, err
		}
	}
	return trees, nil
}
