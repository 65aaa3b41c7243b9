package constraints

import (
	"context"
	"slices"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/solver"
)

// A Flaw is a defect in the data that could have changed the answer.
type Flaw struct {
	entity.Defect
	// Catalog and Channel say where it is. They are zero for an installed CSV.
	Catalog entity.CatalogKey
	Channel *entity.Channel
	// Refused reports that the defect is in a bundle, which was therefore not chosen.
	Refused bool
	// Tolerated reports that the defect is one of [entity.Bundle.Tolerated], in a
	// chosen bundle or an installed CSV.
	Tolerated bool
}

// Flaws returns the flaws that stood before what s chose. With a nil s, for a
// problem that has no solution, it returns all that touch a Subscription.
// The same flaw may be returned more than once.
func (p *Problem) Flaws(ctx context.Context, s *Solution) ([]Flaw, error) {
	if s != nil {
		p = s.problem
	} else if p.unabridged != nil { // it has run more of the CSVs' rules
		p = p.unabridged
	}
	var flaws []Flaw
	for _, it := range p.csvs {
		for _, defect := range it.defects() {
			flaws = append(flaws, Flaw{Defect: defect})
		}
	}
	for _, d := range p.subscriptionDemands() {
		var taken *Item
		if s != nil {
			i := slices.IndexFunc(d.options, s.has)
			taken = p.items[d.options[i]]
			flaws = p.appendRefusals(flaws, d.options[:i])
		}
		flaws = appendChannelFlaws(flaws, d, taken)
	}
	if s == nil {
		return flaws, nil
	}
	for _, it := range s.Chosen {
		for _, n := range it.needs {
			i := slices.IndexFunc(n.options, s.has)
			provider := p.items[n.options[i]]
			if provider.CSV != nil || provider.demanded {
				continue // nothing in a catalog could have come before it
			}
			flaws = p.appendRefusals(flaws, n.options[:i])
			missed, err := p.missedProviders(ctx, it, n.requirement, provider)
			if err != nil {
				return nil, err
			}
			flaws = append(flaws, missed...)
		}
	}
	return flaws, nil
}

// appendRefusals appends the flaw of the first bundle among options that was
// refused. One is enough to point at the cause, however many repeat it.
func (p *Problem) appendRefusals(flaws []Flaw, options []solver.Var) []Flaw {
	var last *entity.Package
	for _, v := range options {
		if it := p.items[v]; it.Entry != nil && it.Entry.Channel.Package != last && len(it.defects()) > 0 {
			last = it.Entry.Channel.Package
			flaws = append(flaws, Flaw{Defect: it.defects()[0], Catalog: it.Catalog, Channel: it.Entry.Channel, Refused: true})
		}
	}
	return flaws
}

// appendChannelFlaws appends the defects without which a Subscription might
// have had a better option than taken, which is nil if it got none.
func appendChannelFlaws(flaws []Flaw, d demand, taken *Item) []Flaw {
	for _, channel := range d.channels {
		for _, defect := range channel.Defects {
			if couldBeOption(channel, defect, d.subscription, taken) {
				flaws = append(flaws, Flaw{Defect: defect, Catalog: d.subscription.Catalog, Channel: channel})
			}
		}
		if taken != nil && taken.Entry != nil && taken.Entry.Channel == channel {
			break
		}
	}
	return flaws
}

func couldBeOption(channel *entity.Channel, defect entity.Defect, sub *Subscription, taken *Item) bool {
	if channel.Head == nil {
		return defect == channel.Defects[0]
	}
	if defect.Kind == entity.Cycle {
		return false
	}
	e := channel.Entry(defect.Bundle)
	if taken != nil && taken.Entry != nil && e.Compare(taken.Entry) >= 0 {
		return false
	}
	if sub.CSV == nil {
		return defect.Kind == entity.MissingBundle && (sub.StartingCSV == "" || sub.StartingCSV == e.Name)
	}
	installed := sub.CSV.Bundle
	if own := channel.Entry(installed.Name); own != nil && e.Compare(own) >= 0 {
		return false
	}
	hasEdge := e.Upgrades(installed.Name, installed.Version)
	if defect.Kind == entity.MissingBundle {
		return hasEdge
	}
	return e.Offered && !hasEdge // the range that was ignored might have been one
}

// missedProviders returns the defects without which a better provider than the
// chosen one might have been offered.
func (p *Problem) missedProviders(ctx context.Context, asker *Item, r *entity.Requirement, provider *Item) ([]Flaw, error) {
	var flaws []Flaw
	for place, catalog := range p.catalogsFor(asker) {
		if catalog.Content != nil {
			entries, err := indexOf(catalog.Content).passing(ctx, catalog.Content, r)
			if err != nil {
				return nil, err
			}
			for _, e := range entries {
				if e == provider.Entry {
					break
				}
				if e.Channel.Head == nil {
					flaws = append(flaws, Flaw{Defect: e.Channel.Defects[0], Catalog: catalog.Key, Channel: e.Channel})
				}
			}
		}
		if place == provider.catalog {
			break
		}
	}
	if e := provider.Entry; e != nil {
		for _, defect := range e.Channel.Defects {
			if defect.Kind == entity.MissingBundle && e.Channel.Entry(defect.Bundle).Compare(e) < 0 {
				flaws = append(flaws, Flaw{Defect: defect, Catalog: provider.Catalog, Channel: e.Channel})
			}
		}
	}
	return flaws, nil
}
