package constraints

import (
	"slices"

	"github.com/opsolve/opsolve/solver"
)

// A step is one rule of a conflict, with the items that matter to the conflict.
// A OnePerPackage rule covers every release of a package, for example, but its
// step lists only those that the conflict's demands lead to.
type step struct {
	ruleInfo
	demand   *demand
	subjects []*Item // the items that the rule constrains
	options  []*Item // the items of which the rule asks for one
	needs    []need  // for Requires, one for each of subjects

	// Set by the layout.
	depth    int
	placed   bool
	children []*step
}

// trace lays a conflict out as a tree, and returns its steps in reading order.
// If assumed is not nil, it is a Subscription's demand cut down to the options
// that were skipped. The conflict holds given that demand, which becomes the root.
func (p *Problem) trace(c solver.Conflict, assumed *demand) []*step {
	var steps []*step
	if assumed != nil {
		all := p.items(p.demands[assumed.rule].options)
		steps = append(steps, &step{ruleInfo: ruleInfo{kind: Subscribed}, demand: assumed, subjects: all, options: all[:len(assumed.options)]})
	}
	byRule := make(map[solver.Rule]*step, len(c.Rules))
	for _, r := range c.Rules {
		if assumed != nil && r == assumed.rule {
			continue
		}
		s := &step{ruleInfo: p.rules[r]}
		if int(r) < len(p.demands) {
			s.demand = &p.demands[r]
			s.options = p.items(s.demand.options)
		}
		byRule[r] = s
		steps = append(steps, s)
	}
	for _, v := range c.Choices { // what earlier demands chose
		demands := p.subscriptionDemands()
		chooser := slices.IndexFunc(demands, func(d demand) bool { return slices.Contains(d.options, v) })
		s := &step{ruleInfo: ruleInfo{kind: UnlinkedCSV}, demand: &demand{options: []solver.Var{v}}, options: []*Item{p.item(v)}}
		if chooser >= 0 {
			s.kind, s.demand = ChosenFirst, &demands[chooser]
		}
		steps = append(steps, s)
	}
	p.collectItems(steps, byRule)
	l := newLayout(steps)
	if assumed != nil {
		return l.arrange(steps[0])
	}
	return l.arrange(l.bestRoot())
}

// collectItems fills in the subjects and options of the steps that are not
// demands. It starts from the demands' options, and follows the conflict's requirements.
func (p *Problem) collectItems(steps []*step, byRule map[solver.Rule]*step) {
	type stepOption struct {
		step *step
		item *Item
	}
	var reached []*Item
	seen := map[*Item]bool{}
	listed := map[stepOption]bool{}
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
		for group := range p.groupsOf(it) {
			if s := byRule[group]; s != nil {
				s.subjects = append(s.subjects, it)
			}
		}
		for _, n := range it.needs {
			s := byRule[n.rule]
			if s == nil {
				continue
			}
			// A release with the same requirement and catalog as the one before has the same candidates.
			repeat := len(s.needs) > 0 && s.needs[len(s.needs)-1].requirement == n.requirement && s.subjects[len(s.subjects)-1].catalog == it.catalog
			s.subjects, s.needs = append(s.subjects, it), append(s.needs, n)
			if repeat {
				continue
			}
			for _, v := range n.options {
				if option := p.item(v); !listed[stepOption{s, option}] {
					listed[stepOption{s, option}] = true
					s.options = append(s.options, option)
					reach(option)
				}
			}
		}
	}
}

// addToBans adds an item to the steps that ban it, and reports whether there are any.
func addToBans(it *Item, byRule map[solver.Rule]*step) (banned bool) {
	for _, ban := range it.banRules {
		if s := byRule[ban]; s != nil {
			s.subjects, banned = append(s.subjects, it), true
		}
	}
	return banned
}
