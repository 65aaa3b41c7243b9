package constraints

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/solver"
)

// describe adds the clauses that apply when an item is chosen. Conflicts favour
// earlier rules, so the plainest reasons come first: that the item is ruled
// out, then its package, its APIs, and its requirements.
func (p *Problem) describe(ctx context.Context, it *Item) error {
	if it.Bundle == nil {
		return nil
	}
	if err := p.findCandidates(ctx, it); err != nil {
		return err
	}

	subject := it.Bundle.Package
	if subject == "" {
		subject = "CSV " + it.Bundle.Name
	}
	for _, kind := range p.bansOn(it) {
		ban := p.rule(rule{kind: kind, subject: subject})
		it.bans = append(it.bans, ban)
		p.sat.Forbid(ban, it.id)
	}

	if it.Bundle.Package != "" {
		p.claim(it, p.rule(rule{kind: OnePerPackage, subject: it.Bundle.Package}))
	}
	for _, group := range p.rulesOfAPIs(it.Bundle.Provides) {
		p.claim(it, group)
	}

	for i := range it.needs {
		n := &it.needs[i]
		target := n.requirement.Package
		if target == "" {
			target = n.requirement.String()
		}
		n.rule = p.rule(rule{kind: Requires, subject: subject, target: target})
		p.sat.Depend(n.rule, it.id, n.options...)
	}
	return nil
}

// rulesOfAPIs returns the rule of each API, until the next call. Releases are
// described in turn, and comparing with the one before is cheaper than hashing.
func (p *Problem) rulesOfAPIs(apis []entity.API) []solver.Rule {
	if slices.Equal(apis, p.lastAPIs) {
		return p.lastRules
	}
	if p.ruleOfAPI == nil {
		p.ruleOfAPI = make(map[entity.API]solver.Rule, len(apis))
	}
	p.lastAPIs, p.lastRules = apis, p.lastRules[:0]
	for _, api := range apis {
		id, ok := p.ruleOfAPI[api]
		if !ok {
			id = p.newRule(OnePerAPI)
			p.ruleOfAPI[api] = id
		}
		p.lastRules = append(p.lastRules, id)
	}
	return p.lastRules
}

// claim puts an item in the group of a package or an API. Isolated CSVs all
// stay, so the first of them is enough to keep everything else out.
func (p *Problem) claim(it *Item, group solver.Rule) {
	if it.isolated() {
		if p.heldGroups[group] {
			return
		}
		if p.heldGroups == nil {
			p.heldGroups = map[solver.Rule]bool{}
		}
		p.heldGroups[group] = true
	}
	p.sat.AtMostOne(group, it.id)
}

// findCandidates fills in the item's needs, and its faults in place of those
// whose CEL rules cannot be run.
func (p *Problem) findCandidates(ctx context.Context, it *Item) error {
	if it.examined || len(it.Bundle.Requires) == 0 || it.CSV != nil && it.CSV.Copied {
		return nil
	}
	it.needs, it.faults = make([]need, 0, len(it.Bundle.Requires)), nil
	ruleText := 0
	for _, r := range it.Bundle.Requires {
		var options []solver.Var
		var err error
		rules := rulesIn(r, nil)
		for _, rule := range rules {
			ruleText += len(rule)
		}
		if len(rules) > 0 && ruleText > maxRuleTextPerBundle {
			err = &ruleError{rules[0], fmt.Sprintf("takes the bundle's rules past the limit of %d bytes in all", maxRuleTextPerBundle)}
		} else {
			options, err = p.candidates(ctx, r, it)
		}

		if bad, ok := errors.AsType[*ruleError](err); ok {
			it.faults = append(it.faults, entity.Defect{Kind: entity.BadProperty, Bundle: it.Bundle.Name, Message: bad.Error()})
			if it.Entry != nil {
				break // it is refused, so its other rules are not worth their cost
			}
			continue
		}
		if err != nil {
			return err
		}
		if it.isolated() && !slices.ContainsFunc(options, func(v solver.Var) bool { return p.items[v].CSV != nil }) {
			continue
		}
		it.needs = append(it.needs, need{requirement: r, options: options})
	}
	it.examined = true
	return nil
}
