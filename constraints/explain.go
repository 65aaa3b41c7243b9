package constraints

import (
	"context"
	"slices"

	"github.com/opsolve/opsolve/entity"
)

// The most that one fact lists, so that its size does not grow with a catalog.
const (
	maxQuotes    = 3
	maxProviders = 4
	maxAvailable = 8
)

// facts turns steps into data that no longer refers to the problem.
func (p *Problem) facts(ctx context.Context, steps []*step) ([]Fact, error) {
	facts := make([]Fact, len(steps))
	for i, s := range steps {
		fact := &facts[i]
		fact.Kind, fact.Depth = s.kind, s.depth
		switch {
		case s.demand != nil && s.demand.subscription != nil:
			p.describeSubscription(fact, s)
		case s.demand != nil:
			csv := s.options[0].CSV
			fact.Package, fact.CSV = csv.Bundle.Package, csv.Bundle.Name
			fact.ReplacedBy, fact.ReplacementPhase = csv.ReplacedBy, csv.ReplacementPhase
		case s.kind == OnePerPackage:
			fact.Package = s.subjects[0].Bundle.Package
		case s.kind == OnePerAPI:
			fact.API = s.api
			fact.Providers, fact.OtherProviders = few(releasesOf(s.subjects), maxProviders)
		case s.kind == Requires:
			if err := p.describeRequirement(ctx, fact, s); err != nil {
				return nil, err
			}
		default:
			setReleases(fact, s.subjects)
			p.ns.Policy.describeBan(fact, s.subjects)
		}
	}
	return facts, nil
}

func (p *Problem) describeSubscription(fact *Fact, s *step) {
	sub := s.demand.subscription
	setReleases(fact, s.options)
	fact.Subscription, fact.Catalog, fact.Package, fact.Channel = sub.Name, sub.Catalog, sub.Package, sub.Channel
	if sub.CSV == nil {
		fact.StartingCSV = sub.StartingCSV
	}
	if len(s.options) == 0 {
		p.describeAbsence(fact, s.demand)
	}
}

func (p *Problem) describeRequirement(ctx context.Context, fact *Fact, s *step) error {
	setReleases(fact, s.subjects)
	fact.Providers, fact.OtherProviders = few(releasesOf(s.options), maxProviders)

	type wording struct{ text, failureMessage string }
	var distinct []need
	var unmet []*Item
	seen := map[wording]bool{}
	for i, n := range s.needs {
		if w := (wording{n.requirement.String(), n.requirement.FailureMessage}); !seen[w] {
			seen[w] = true
			distinct = append(distinct, n)
		}
		if len(n.options) == 0 {
			unmet = append(unmet, s.subjects[i])
		}
	}
	fact.Requirements = quotes(distinct)
	fact.OtherRequirements = len(distinct) - len(fact.Requirements)
	if len(unmet) == 0 {
		return nil
	}
	if len(s.options) > 0 {
		fact.Unmet = runsOf(unmet)
	}
	first := distinct[slices.IndexFunc(distinct, func(n need) bool { return len(n.options) == 0 })]
	return p.describeNearMisses(ctx, fact, first.requirement)
}

// quotes picks the requirements to show: all if they are few; else those of the
// most and least preferred releases, and one with its author's message.
func quotes(needs []need) []*entity.Requirement {
	var quoted []*entity.Requirement
	explained := slices.IndexFunc(needs, func(n need) bool { return n.requirement.FailureMessage != "" })
	for i, n := range needs {
		if len(needs) <= maxQuotes || i == 0 || i == explained || i == len(needs)-1 {
			quoted = append(quoted, n.requirement)
		}
	}
	return quoted
}

// few returns at most limit items, and how many it left out.
func few[T any](items []T, limit int) ([]T, int) {
	if len(items) <= limit {
		return items, 0
	}
	return slices.Clip(items[:limit]), len(items) - limit
}
