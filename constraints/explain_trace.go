package constraints

import (
	"iter"
	"slices"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/solver"
)

// A step is one rule of a conflict, narrowed to the items that the conflict's
// own demands lead to. A rule may well cover more, but those are beside the point.
type step struct {
	kind     FactKind
	demand   *demand
	subjects []*Item // what it constrains
	options  []*Item // what it asks for
	needs    []need  // for Requires, one for each of subjects
	api      entity.API

	depth    int
	placed   bool
	children []*step
}

// trace lays a conflict out as a tree, and returns its steps in reading order.
// If wish is not nil, the conflict holds given that demand, which opens the tree.
func (p *Problem) trace(c solver.Conflict, wish *demand) []*step {
	var steps []*step
	if wish != nil {
		all := p.itemsOf(p.demands[wish.rule].options)
		steps = append(steps, &step{kind: Subscribed, demand: wish, subjects: all, options: all[:len(wish.options)]})
	}
	byRule := make(map[solver.Rule]*step, len(c.Rules))
	for _, r := range c.Rules {
		if wish != nil && r == wish.rule {
			continue
		}
		s := &step{kind: p.kinds[r]}
		if int(r) < len(p.demands) {
			s.demand = &p.demands[r]
			s.options = p.itemsOf(s.demand.options)
		}
		byRule[r] = s
		steps = append(steps, s)
	}
	for _, v := range c.Choices {
		demands := p.subscriptionDemands()
		chooser := slices.IndexFunc(demands, func(d demand) bool { return slices.Contains(d.options, v) })
		s := &step{kind: UnlinkedCSV, demand: &demand{options: []solver.Var{v}}, options: []*Item{p.items[v]}}
		if chooser >= 0 {
			s.kind, s.demand = ChosenFirst, &demands[chooser]
		}
		steps = append(steps, s)
	}
	p.narrow(steps, byRule)
	l := newLayout(steps)
	if wish != nil {
		return l.arrange(steps[0])
	}
	return l.arrange(l.opening())
}

// narrow fills in the subjects and options of the steps that are not demands.
func (p *Problem) narrow(steps []*step, byRule map[solver.Rule]*step) {
	type offer struct {
		step *step
		item *Item
	}
	var reached []*Item
	seen := map[*Item]bool{}
	offered := map[offer]bool{}
	reach := func(it *Item) {
		if !seen[it] {
			seen[it] = true
			reached = append(reached, it)
		}
	}
	for _, s := range steps {
		for _, it := range s.options {
			reach(it)
		}
	}

	for i := 0; i < len(reached); i++ { //nolint:intrange // the slice grows
		it := reached[i]
		if banned := addToBans(it, byRule); banned {
			continue
		}
		for group, api := range p.groupsOf(it) {
			if s := byRule[group]; s != nil {
				s.subjects, s.api = append(s.subjects, it), api
			}
		}
		for _, n := range it.needs {
			s := byRule[n.rule]
			if s == nil {
				continue
			}
			repeat := len(s.needs) > 0 && s.needs[len(s.needs)-1].requirement == n.requirement && s.subjects[len(s.subjects)-1].catalog == it.catalog
			s.subjects, s.needs = append(s.subjects, it), append(s.needs, n)
			if repeat {
				continue
			}
			for _, v := range n.options {
				if option := p.items[v]; !offered[offer{s, option}] {
					offered[offer{s, option}] = true
					s.options = append(s.options, option)
					reach(option)
				}
			}
		}
	}
}

func addToBans(it *Item, byRule map[solver.Rule]*step) (banned bool) {
	for _, ban := range it.bans {
		if s := byRule[ban]; s != nil {
			s.subjects, banned = append(s.subjects, it), true
		}
	}
	return banned
}

// groupsOf yields the rules for a described item's package, with the zero API, and its APIs.
func (p *Problem) groupsOf(it *Item) iter.Seq2[solver.Rule, entity.API] {
	return func(yield func(solver.Rule, entity.API) bool) {
		if it.Bundle == nil {
			return
		}
		if pkg := it.Bundle.Package; pkg != "" && !yield(p.ruleOf[rule{kind: OnePerPackage, subject: pkg}], entity.API{}) {
			return
		}
		for i, group := range p.rulesOfAPIs(it.Bundle.Provides) {
			if !yield(group, it.Bundle.Provides[i]) {
				return
			}
		}
	}
}
