package constraints

import (
	"hash/maphash"
	"iter"
	"slices"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/solver"
)

// A ruleInfo records what a solver rule stands for.
type ruleInfo struct {
	kind FactKind
	api  *entity.API // for OnePerAPI
}

func (p *Problem) newRule(info ruleInfo) solver.Rule {
	p.rules = append(p.rules, info)
	return p.sat.NewRule()
}

// reserveRules makes room for n more rules.
func (p *Problem) reserveRules(n int) {
	p.rules = slices.Grow(p.rules, n)
	p.sat.Grow(0, n)
}

// A ruleKey identifies a solver rule, so that the releases of a package share
// it. All that app's releases require of db is one rule, and so one fact.
type ruleKey struct {
	kind FactKind
	// subject is the package that the rule is about, or the CSV if it has no package.
	subject string
	// target is set for Requires: the required package, or else the requirement's text.
	target string
}

// sharedRule returns the rule for key, which it creates on first use.
func (p *Problem) sharedRule(key ruleKey) solver.Rule {
	rule, ok := p.sharedRules[key]
	if !ok {
		rule = p.newRule(ruleInfo{kind: key.kind})
		p.sharedRules[key] = rule
	}
	return rule
}

// apiRule returns the OnePerAPI rule of an API, which it creates on first use.
func (p *Problem) apiRule(api *entity.API) solver.Rule {
	rule, key, ok := p.findAPIRule(api)
	if !ok {
		rule = p.newRule(ruleInfo{kind: OnePerAPI, api: api})
		p.apiRules[key] = rule
	}
	return rule
}

var apiHashSeed = maphash.MakeSeed()

// findAPIRule returns the rule of an API, or else the key under which to add it.
//
// Bundles often provide dozens of APIs, and a map with the API itself as its key
// would be the largest cost of a typical resolution. So the key is the API's hash
// or, if another API has taken that, the next free number.
func (p *Problem) findAPIRule(api *entity.API) (rule solver.Rule, key uint32, ok bool) {
	for key = uint32(maphash.Comparable(apiHashSeed, *api)); ; key++ {
		if rule, ok = p.apiRules[key]; !ok || *p.rules[rule].api == *api {
			return rule, key, ok
		}
	}
}

// groupsOf yields the at-most-one rules of an item's package and APIs. It skips
// a rule that no encoded item has needed yet.
func (p *Problem) groupsOf(it *Item) iter.Seq[solver.Rule] {
	return func(yield func(solver.Rule) bool) {
		if it.Bundle == nil {
			return
		}
		if rule, ok := p.sharedRules[ruleKey{kind: OnePerPackage, subject: it.Bundle.Package}]; ok && !yield(rule) {
			return
		}
		for i := range it.Bundle.Provides {
			if rule, _, ok := p.findAPIRule(&it.Bundle.Provides[i]); ok && !yield(rule) {
				return
			}
		}
	}
}
