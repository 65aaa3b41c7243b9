package constraints

import (
	"slices"

	"github.com/opsolve/opsolve/entity"
)

// subscribe demands one of a Subscription's options.
func (p *Problem) subscribe(sub *Subscription) {
	catalog := p.placeOf(sub.Catalog)
	channels, kind := p.channelsOf(sub, catalog)
	d := demand{subscription: sub, channels: channels}
	if kind != Subscribed {
		p.addDemand(kind, d)
		return
	}

	for _, channel := range channels {
		entries := optionsIn(channel, sub)
		if p.short {
			entries = entries[:min(len(entries), 1-len(d.options))]
		}
		d.options = slices.Grow(d.options, len(entries)+1)
		for _, e := range entries {
			it := p.entryItem(e, catalog)
			if it.Replaces == nil {
				it.Replaces = sub.CSV
			}
			d.options = append(d.options, it.id)
		}
	}
	switch {
	case sub.CSV != nil:
		csv := p.csvItem(sub.CSV)
		if p.short && len(d.options) > 0 {
			csv.outgoing = true
		} else {
			d.options = append(d.options, csv.id)
		}
		// The CSV may have another package than its upgrades, or none.
		if rule := p.addDemand(Subscribed, d); !p.short {
			p.sat.AtMostOne(rule, d.options...)
		}
	case len(d.options) > 0:
		p.addDemand(Subscribed, d)
	case sub.StartingCSV != "" && slices.ContainsFunc(channels, offersSomething):
		p.addDemand(StartingCSVNotFound, d)
	default:
		p.addDemand(ChannelOffersNothing, d)
	}
}

func offersSomething(c *entity.Channel) bool { return len(c.Offered()) > 0 }

// placeOf returns the index of a visible catalog, or -1.
func (p *Problem) placeOf(key entity.CatalogKey) int {
	return slices.IndexFunc(p.ns.Catalogs, func(c Catalog) bool { return c.Key == key })
}

// channelsOf returns the channels that sub reads, or else the kind of thing that is absent.
func (p *Problem) channelsOf(sub *Subscription, catalog int) ([]*entity.Channel, FactKind) {
	if catalog < 0 || p.ns.Catalogs[catalog].Content == nil {
		global := slices.Contains(p.ns.GlobalNamespaces, sub.Catalog.Namespace)
		switch {
		case sub.Catalog.Namespace == p.ns.Name || global && !p.ns.ExcludesGlobal:
			return nil, CatalogNotFound
		case global:
			return nil, CatalogExcluded
		default:
			return nil, CatalogNotVisible
		}
	}
	pkg := p.ns.Catalogs[catalog].Content.Package(sub.Package)
	if pkg == nil {
		return nil, PackageNotFound
	}
	if sub.Channel == "" {
		return pkg.Channels, Subscribed
	}
	if i := slices.IndexFunc(pkg.Channels, func(c *entity.Channel) bool { return c.Name == sub.Channel }); i >= 0 {
		return pkg.Channels[i : i+1], Subscribed
	}
	return nil, ChannelNotFound
}

// optionsIn returns the entries of a channel that sub may take, the best first.
func optionsIn(channel *entity.Channel, sub *Subscription) []*entity.Entry {
	switch {
	case sub.CSV != nil:
		return channel.Upgrades(sub.CSV.Bundle.Name, sub.CSV.Bundle.Version)
	case sub.StartingCSV == "":
		return channel.Offered()
	}
	if e := channel.Entry(sub.StartingCSV); e != nil && e.Bundle != nil && channel.Head != nil {
		return []*entity.Entry{e}
	}
	return nil
}

// subscriptionDemands returns the demands of Namespace.Subscriptions, in their order.
func (p *Problem) subscriptionDemands() []demand {
	return p.demands[len(p.demands)-len(p.ns.Subscriptions):]
}
