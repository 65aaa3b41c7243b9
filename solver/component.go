package solver

import (
	"context"

	"github.com/go-air/gini/z"
)

// A component is a piece of a problem that shares no variable or rule with the
// rest. Each is searched separately, so ten independent conflicts cost ten small
// searches instead of ten searches of the whole problem.
type component struct {
	problem     *Problem
	roots       []clause
	rootIndexes []int // of each root in problem.roots
	vars        []Var
	rules       []Rule // ascending

	encoded *cnf // nil until needed
}

// split loads every variable that the Require clauses can reach, and returns the
// connected components, in the order of their first Require clauses.
func (p *Problem) split(ctx context.Context) ([]*component, error) {
	if p.components != nil || p.err != nil {
		return p.components, p.err
	}
	reached, err := p.reach(ctx)
	if err != nil {
		return nil, err
	}
	sets := p.connect(reached)

	components := []*component{}
	byNode := make([]*component, len(p.vars)+len(p.rules))
	for index, root := range p.roots {
		lowest := sets.find(p.node(root.rule))
		if byNode[lowest] == nil {
			byNode[lowest] = &component{problem: p}
			components = append(components, byNode[lowest])
		}
		c := byNode[lowest]
		c.roots, c.rootIndexes = append(c.roots, root), append(c.rootIndexes, index)
	}
	for _, v := range reached {
		c := byNode[sets.find(int(v))]
		c.vars = append(c.vars, v)
	}
	p.componentOf = make([]*component, len(p.rules))
	for r := range Rule(len(p.rules)) {
		if c := byNode[sets.find(p.node(r))]; c != nil {
			c.rules, p.componentOf[r] = append(c.rules, r), c
		}
	}
	p.components, p.lits = components, make([]z.Lit, len(p.vars))
	return components, nil
}

// reach loads and returns the variables that the Require clauses lead to, directly
// or through Depend clauses. No other variable can be in the preferred solution.
func (p *Problem) reach(ctx context.Context) ([]Var, error) {
	p.walkID++
	reached := make([]Var, 0, len(p.vars))
	add := func(clauses []clause) {
		for _, c := range clauses {
			for _, v := range c.options {
				if p.vars[v].chosenIn != p.walkID {
					p.vars[v].chosenIn = p.walkID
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
		if err := p.load(reached[i]); err != nil {
			return nil, err
		}
		add(p.vars[reached[i]].needs())
	}
	return reached, nil
}

// connect joins each rule with the variables of its clauses.
func (p *Problem) connect(reached []Var) forest {
	sets := newForest(len(p.vars) + len(p.rules))
	if p.noShortcuts {
		for node := range len(p.vars) + len(p.rules) {
			sets.join(0, node)
		}
	}
	join := func(r Rule, vars ...Var) {
		for _, v := range vars {
			sets.join(p.node(r), int(v))
		}
	}
	for _, root := range p.roots {
		join(root.rule, root.options...)
	}
	for _, v := range reached {
		for _, need := range p.vars[v].needs() {
			join(need.rule, v)
			join(need.rule, need.options...)
		}
		for _, group := range p.vars[v].groups() {
			join(group, v)
		}
	}
	return sets
}

// node numbers a rule after the variables, so that both fit in one forest.
func (p *Problem) node(r Rule) int { return len(p.vars) + int(r) }
