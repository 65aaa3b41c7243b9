package constraints

// This file and the other encode_*.go files are the only statement of the rules.
// Each item (a catalog entry or an installed CSV) is a variable that is true if
// the item is chosen. These are all the clauses:
//
//	Fact kind      Clause              Meaning
//	-------------  ------------------  ---------------------------------------------
//	UnlinkedCSV    (C)                 the CSV C stays
//	IsolatedCSV    (C)                 the CSV C stays
//	Subscribed     (E1 ∨ E2 ∨ C)       a Subscription gets an entry, or keeps its CSV
//	               at most one of them
//	*NotFound etc. ()                  a Subscription has no option, so it must fail
//	a ban          (¬E)                E is withdrawn, defective or against a policy
//	OnePerPackage  at most one of Es   the items of one package
//	OnePerAPI      at most one of Es   the items that provide one API
//	Requires       (¬E ∨ P1 ∨ P2)      if E is chosen, so is one of its providers
//
// The first four kinds are demands, which Build adds at once. The solver asks
// for the others through encodeItem when it first considers an item.

import (
	"context"

	"github.com/opsolve/opsolve/solver"
)

// encodeItem adds the clauses that apply when an item is chosen. A conflict
// favours earlier rules, so the simplest reasons are added first: a ban, then
// the item's package, its APIs, and its requirements.
func (p *Problem) encodeItem(ctx context.Context, it *Item) error {
	if it.Bundle == nil { // a stand-in has no clauses
		return nil
	}
	if err := p.findNeeds(ctx, it); err != nil { // first, since a bad CEL rule is a ban
		return err
	}

	subject := it.Bundle.Package
	if subject == "" {
		subject = "CSV " + it.Bundle.Name
	}
	for _, ban := range bans {
		if ban.applies(&p.ns.Policy, it) {
			rule := p.sharedRule(ruleKey{kind: ban.kind, subject: subject})
			it.banRules = append(it.banRules, rule)
			p.sat.Forbid(rule, it.id)
		}
	}

	if it.Bundle.Package != "" {
		p.joinGroup(it, p.sharedRule(ruleKey{kind: OnePerPackage, subject: it.Bundle.Package}))
	}
	for i := range it.Bundle.Provides {
		p.joinGroup(it, p.apiRule(&it.Bundle.Provides[i]))
	}

	for i := range it.needs {
		n := &it.needs[i]
		target := n.requirement.Package
		if target == "" {
			target = n.requirement.String()
		}
		n.rule = p.sharedRule(ruleKey{kind: Requires, subject: subject, target: target})
		p.sat.Depend(n.rule, it.id, n.options...)
	}
	return nil
}

// joinGroup adds an item to the at-most-one group of a package or an API.
// Isolated CSVs all stay even if they clash, so only the first of them joins a
// group. That is enough to keep every other item out.
func (p *Problem) joinGroup(it *Item, group solver.Rule) {
	if it.isolated() {
		if p.hasIsolatedMember[group] {
			return
		}
		if p.hasIsolatedMember == nil {
			p.hasIsolatedMember = map[solver.Rule]bool{}
		}
		p.hasIsolatedMember[group] = true
	}
	p.sat.AtMostOne(group, it.id)
}
