package constraints

import (
	"context"
	"fmt"
	"slices"

	"github.com/opsolve/opsolve/constraints/internal/match"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/spelling"
)

// The suggest methods add to a fact what exists in place of something that is
// missing, such as the channels of a package that lacks the one asked for.

func (p *Problem) suggestCatalogs(fact *Fact) {
	var keys []string
	for _, catalog := range p.ns.Catalogs {
		keys = append(keys, catalog.Key.String())
	}
	fact.Available, fact.OtherAvailable = truncate(keys, maxAvailable)
	fact.Elsewhere = p.catalogsWith(fact.Package)
}

func (p *Problem) suggestPackages(fact *Fact) {
	fact.Available, fact.OtherAvailable = truncate(match.SimilarPackages(p.catalogOf(fact), fact.Package), maxAvailable)
	fact.Elsewhere = p.catalogsWith(fact.Package)
}

// suggestChannels lists the package's channels, those with a similar name first.
func (p *Problem) suggestChannels(fact *Fact) {
	var similar, others []string
	for _, channel := range p.catalogOf(fact).Package(fact.Package).Channels {
		if spelling.Alike(channel.Name, fact.Channel) {
			similar = append(similar, channel.Name)
		} else {
			others = append(others, channel.Name)
		}
	}
	spelling.SortByLikeness(similar, fact.Channel)
	fact.Available, fact.OtherAvailable = truncate(append(similar, others...), maxAvailable)
}

// suggestWorkingChannels says why the subscribed channels offer nothing, and lists those that do.
func (p *Problem) suggestWorkingChannels(fact *Fact, subscribed []*entity.Channel) {
	fact.Reason = whyNothingIsOffered(subscribed)
	var names []string
	for _, channel := range p.catalogOf(fact).Package(fact.Package).Channels {
		if offersSomething(channel) {
			names = append(names, channel.Name)
		}
	}
	fact.Available, fact.OtherAvailable = truncate(names, maxAvailable)
}

// catalogOf returns the content of the readable catalog that a fact names.
func (p *Problem) catalogOf(fact *Fact) *entity.Catalog {
	return p.ns.Catalogs[p.catalogIndex(fact.Catalog)].Content
}

// catalogsWith names a few visible catalogs that have a package.
func (p *Problem) catalogsWith(pkg string) []string {
	var keys []string
	for _, catalog := range p.ns.Catalogs {
		if catalog.Content != nil && catalog.Content.Package(pkg) != nil {
			keys = append(keys, catalog.Key.String())
		}
	}
	keys, _ = truncate(keys, maxAvailable)
	return keys
}

// suggestStarts lists the versions that the subscribed channels offer, and the
// other channels that have the fact's StartingCSV.
func (p *Problem) suggestStarts(fact *Fact, subscribed []*entity.Channel) {
	var offered []*entity.Entry
	for _, channel := range subscribed {
		offered = append(offered, channel.Offered()...)
	}
	fact.Versions = runs(offered)
	for _, channel := range p.catalogOf(fact).Package(fact.Package).Channels {
		e := channel.Entry(fact.StartingCSV)
		switch {
		case e == nil:
		case e.Bundle != nil && channel.Head != nil:
			fact.Elsewhere = append(fact.Elsewhere, channel.Name)
		case fact.Reason == "" && slices.Contains(subscribed, channel):
			fact.Reason = whyNotOffered(e)
		}
	}
	fact.Elsewhere, _ = truncate(fact.Elsewhere, maxAvailable)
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

// suggestProviders lists what comes closest to a requirement that has no
// candidate: other versions of the package or API, and entries that satisfy the
// requirement but are not offered.
func (p *Problem) suggestProviders(ctx context.Context, fact *Fact, r *entity.Requirement) error {
	var notOffered, ofPackage []*entity.Entry
	var available []string
	for _, catalog := range p.ns.Catalogs {
		if catalog.Content == nil {
			continue
		}
		satisfying, err := match.Entries(ctx, catalog.Content, r)
		if err != nil {
			return err
		}
		notOffered = append(notOffered, satisfying...)

		if r.Kind == entity.RequireAPI {
			for _, api := range match.APIsOfKind(catalog.Content, r.API.Kind) {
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
	fact.Available, fact.OtherAvailable = truncate(append(available, runs(ofPackage)...), maxProviders)
	if len(notOffered) > 0 {
		channel := notOffered[0].Channel
		inChannel := slices.DeleteFunc(notOffered, func(e *entity.Entry) bool { return e.Channel != channel })
		fact.NotOffered = []Releases{{Package: channel.Package.Name, Versions: runs(inChannel), Reason: whyNotOffered(inChannel[0])}}
	}
	return nil
}
