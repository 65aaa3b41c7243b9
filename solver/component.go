package solver

import "context"

// A part is a piece of a problem that shares no variable or rule with the
// rest. Parts are searched apart, so many small troubles cost their sum.
type part struct {
	problem *Problem
	roots   []clause
	places  []int // of each root in the problem
	vars    []Var
	rules   []Rule // ascending

	encoded *formula
}

// split describes all that the Require clauses can reach, and returns its parts.
func (p *Problem) split(ctx context.Context) ([]*part, error) {
	if p.parts != nil || p.err != nil {
		return p.parts, p.err
	}
	reached, err := p.reach(ctx)
	if err != nil {
		return nil, err
	}
	sets := p.connect(reached)

	parts := []*part{}
	byLeader := make([]*part, len(p.vars)+len(p.rules))
	for place, root := range p.roots {
		leader := sets.Find(p.node(root.rule))
		if byLeader[leader] == nil {
			byLeader[leader] = &part{problem: p}
			parts = append(parts, byLeader[leader])
		}
		pt := byLeader[leader]
		pt.roots, pt.places = append(pt.roots, root), append(pt.places, place)
	}
	for _, v := range reached {
		pt := byLeader[sets.Find(int(v))]
		pt.vars = append(pt.vars, v)
	}
	for r := range Rule(len(p.rules)) {
		pt := byLeader[sets.Find(p.node(r))]
		if p.rules[r].part = pt; pt != nil {
			pt.rules = append(pt.rules, r)
		}
	}
	p.parts = parts
	return parts, nil
}

// reach describes and returns the variables that some solution might hold.
func (p *Problem) reach(ctx context.Context) ([]Var, error) {
	p.epoch++
	reached := make([]Var, 0, len(p.vars))
	add := func(clauses []clause) {
		for _, c := range clauses {
			for _, v := range c.options {
				if p.vars[v].chosenIn != p.epoch {
					p.vars[v].chosenIn = p.epoch
					reached = append(reached, v)
				}
			}
		}
	}
	add(p.roots)
	for i := 0; i < len(reached); i++ { //nolint:intrange // the slice grows
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := p.describe(reached[i]); err != nil {
			return nil, err
		}
		add(p.vars[reached[i]].needs)
	}
	return reached, nil
}

// connect joins each rule with the variables of its clauses.
func (p *Problem) connect(reached []Var) Components {
	sets := Components{parent: make([]int, 0, len(p.vars)+len(p.rules))}
	if p.plain {
		for node := range len(p.vars) + len(p.rules) {
			sets.Join(0, node)
		}
	}
	join := func(r Rule, vars ...Var) {
		for _, v := range vars {
			sets.Join(p.node(r), int(v))
		}
	}
	for _, root := range p.roots {
		join(root.rule, root.options...)
	}
	for _, v := range reached {
		for _, need := range p.vars[v].needs {
			join(need.rule, v)
			join(need.rule, need.options...)
		}
		for _, group := range p.vars[v].groups {
			join(group, v)
		}
	}
	return sets
}

// node numbers a rule after the variables, so that both fit in one Components.
func (p *Problem) node(r Rule) int { return len(p.vars) + int(r) }
