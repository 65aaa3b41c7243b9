package constraints

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/spelling"
)

// describeAbsence says what does exist near the thing that a Subscription lacks.
func (p *Problem) describeAbsence(fact *Fact, d *demand) {
	sub := d.subscription
	var available []string
	switch fact.Kind {
	case PackageNotFound:
		content := p.ns.Catalogs[p.placeOf(sub.Catalog)].Content
		available = indexOf(content).packagesLike(content, sub.Package)
		fact.Elsewhere = p.catalogsWith(sub.Package)
	case ChannelNotFound:
		var unlike []string
		for _, channel := range p.packageOf(sub).Channels {
			if spelling.Alike(channel.Name, sub.Channel) {
				available = append(available, channel.Name)
			} else {
				unlike = append(unlike, channel.Name)
			}
		}
		spelling.SortByLikeness(available, sub.Channel)
		available = append(available, unlike...)
	case ChannelOffersNothing:
		fact.Reason = whyNothingIsOffered(d.channels)
		for _, channel := range p.packageOf(sub).Channels {
			if offersSomething(channel) {
				available = append(available, channel.Name)
			}
		}
	case StartingCSVNotFound:
		p.describeMissingStart(fact, d)
	default:
		for _, catalog := range p.ns.Catalogs {
			available = append(available, catalog.Key.String())
		}
		fact.Elsewhere = p.catalogsWith(sub.Package)
	}
	fact.Available, fact.OtherAvailable = few(available, maxAvailable)
	fact.Elsewhere, _ = few(fact.Elsewhere, maxAvailable)
}

func (p *Problem) packageOf(sub *Subscription) *entity.Package {
	return p.ns.Catalogs[p.placeOf(sub.Catalog)].Content.Package(sub.Package)
}

func (p *Problem) catalogsWith(pkg string) []string {
	var keys []string
	for _, catalog := range p.ns.Catalogs {
		if catalog.Content != nil && catalog.Content.Package(pkg) != nil {
			keys = append(keys, catalog.Key.String())
		}
	}
	return keys
}

func (p *Problem) describeMissingStart(fact *Fact, d *demand) {
	var offered []*entity.Entry
	for _, channel := range d.channels {
		offered = append(offered, channel.Offered()...)
	}
	fact.Versions = runs(offered)
	for _, channel := range p.packageOf(d.subscription).Channels {
		e := channel.Entry(fact.StartingCSV)
		switch {
		case e == nil:
		case e.Bundle != nil && channel.Head != nil:
			fact.Elsewhere = append(fact.Elsewhere, channel.Name)
		case fact.Reason == "" && slices.Contains(d.channels, channel):
			fact.Reason = whyNotOffered(e)
		}
	}
}

func whyNothingIsOffered(channels []*entity.Channel) string {
	switch {
	case len(channels) == 0:
		return "the package has no channel"
	case channels[0].Head == nil:
		return brokenChannel(channels[0])
	default:
		return "channel " + channels[0].Name + " has no entry that has a bundle and is not skipped"
	}
}

func brokenChannel(c *entity.Channel) string {
	return fmt.Sprintf("channel %s is broken: %.600s", c.Name, c.Defects[0].Message)
}

func whyNotOffered(e *entity.Entry) string {
	switch {
	case e.Channel.Head == nil:
		return brokenChannel(e.Channel)
	case e.Bundle == nil:
		return "channel " + e.Channel.Name + " lists it with no bundle"
	default:
		return "channel " + e.Channel.Name + " skips it, or does not reach it from its head"
	}
}

// describeNearMisses says what comes closest to a requirement that has no candidate.
func (p *Problem) describeNearMisses(ctx context.Context, fact *Fact, r *entity.Requirement) error {
	var notOffered, ofPackage []*entity.Entry
	var available []string
	for _, catalog := range p.ns.Catalogs {
		if catalog.Content == nil {
			continue
		}
		x := indexOf(catalog.Content)
		passing, err := x.passing(ctx, catalog.Content, r)
		if err != nil {
			return err
		}
		notOffered = append(notOffered, passing...)

		if r.Kind == entity.RequireAPI {
			for _, api := range x.apisOfKind(catalog.Content, r.API.Kind) {
				if api != r.API {
					available = append(available, api.String())
				}
			}
		}
		if pkg := catalog.Content.Package(r.Package); pkg != nil && r.Kind == entity.RequirePackage {
			for _, channel := range pkg.Channels {
				ofPackage = append(ofPackage, channel.Offered()...)
			}
		}
	}

	slices.Sort(available)
	available = slices.Compact(available)
	spelling.SortByLikeness(available, r.API.String())
	fact.Available, fact.OtherAvailable = few(append(available, runs(ofPackage)...), maxProviders)
	if len(notOffered) > 0 {
		channel := notOffered[0].Channel
		alike := slices.DeleteFunc(notOffered, func(e *entity.Entry) bool { return e.Channel != channel })
		fact.NotOffered = []Releases{{Package: channel.Package.Name, Versions: runs(alike), Reason: whyNotOffered(alike[0])}}
	}
	return nil
}

// packagesLike returns the names of the packages that name might have meant.
func (x *index) packagesLike(c *entity.Catalog, name string) []string {
	names, ok := x.alike.get(name)
	if !ok {
		for _, pkg := range c.Packages() {
			if spelling.Alike(pkg.Name, name) {
				names = append(names, pkg.Name)
			}
		}
		spelling.SortByLikeness(names, name)
		x.alike.put(name, names, 16*len(names))
	}
	return slices.Clone(names)
}

// apisOfKind returns the provided APIs of a kind, whatever their group, version or case.
func (x *index) apisOfKind(c *entity.Catalog, kind string) []entity.API {
	x.kindsOnce.Do(func() {
		x.byKind = map[string][]entity.API{}
		for _, api := range slices.SortedFunc(c.APIs(), entity.API.Compare) {
			x.byKind[strings.ToLower(api.Kind)] = append(x.byKind[strings.ToLower(api.Kind)], api)
		}
	})
	return x.byKind[strings.ToLower(kind)]
}
