package resolver

import (
	"slices"

	"github.com/opsolve/opsolve/constraints"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/printable"
	"github.com/opsolve/opsolve/resolver/internal/wording"
)

// mostNamed is how many objects a message lists before it counts the rest.
const mostNamed = 6

func waitsFor(keys ...entity.CatalogKey) string {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = key.String()
	}
	return printable.Line("waits for catalog " + wording.Few(names, mostNamed) + ", which cannot be read")
}

func waitsToProvide(key entity.CatalogKey, r *entity.Requirement, asker *entity.Bundle) string {
	const longestRequirement = 300
	return waitsFor(key) + printable.Line(" and might provide "+printable.Clip(r.String(), longestRequirement)+" for "+asker.Name)
}

// atFault returns the Subscriptions of conflicts, and the CSVs of those that have none.
func atFault(conflicts []Conflict) parties {
	var p parties
	for _, c := range conflicts {
		if p.subscriptions = append(p.subscriptions, c.Subscriptions...); len(c.Subscriptions) == 0 {
			p.csvs = append(p.csvs, partiesTo(c.Facts).csvs...)
		}
	}
	return p
}

// blockedBy says whose failure stops a bystander.
func blockedBy(p parties) string {
	var who []string
	if slices.Sort(p.subscriptions); len(p.subscriptions) > 0 {
		who = append(who, wording.Subscriptions(slices.Compact(p.subscriptions)))
	}
	if slices.Sort(p.csvs); len(p.csvs) > 0 {
		who = append(who, "the installed "+wording.Few(slices.Compact(p.csvs), mostNamed))
	}
	if len(who) == 0 {
		return "blocked by another operator's failure"
	}
	return printable.Line("blocked by the failure of " + wording.List(who, 0, "and of"))
}

func stateMessage(state *SubscriptionState, sub *constraints.Subscription, taken *constraints.Item, better []*constraints.Item, home *entity.Channel) string {
	var text string
	switch state.State {
	case AtHead:
		return state.Installed + " is the head of channel " + home.Name
	case NoPath:
		return "stays at " + state.Installed + ": " + missingEdge(sub.CSV.Bundle, home)
	case HeldBack:
		text = "stays at " + state.Installed
	case Upgrade:
		text = "upgrades " + state.Installed + " to " + state.Bundle + aboutHead(sub, taken.Entry, better)
	default:
		text = "installs " + state.Bundle + aboutHead(sub, taken.Entry, better)
	}
	if facts := state.PassedOver; len(facts) > 1 {
		text += "; " + wording.CannotTake(facts)
	}
	return text
}

// aboutHead says how a chosen entry stands to its head, unless the head is
// among the better options, of which more is said.
func aboutHead(sub *constraints.Subscription, taken *entity.Entry, better []*constraints.Item) string {
	channel, head := taken.Channel, taken.Channel.Head
	switch {
	case taken == head:
		return ", the head of channel " + channel.Name
	case sub.CSV != nil && sub.CSV.Bundle.Name == head.Name:
		return ", a step back from the head of channel " + channel.Name + ", because its skipRange " + taken.SkipRange.String() + " holds the head"
	case slices.ContainsFunc(better, func(it *constraints.Item) bool { return it.Entry == head }):
		return " from channel " + channel.Name
	case sub.CSV == nil && sub.StartingCSV != "":
		return ", its startingCSV; the head of channel " + channel.Name + " is " + head.Name
	case head.Bundle == nil:
		return "; the head of channel " + channel.Name + ", " + head.Name + ", has no bundle"
	case sub.CSV == nil:
		return "; the head of channel " + channel.Name + ", " + head.Name + ", skips itself"
	default:
		return "; the head of channel " + channel.Name + ", " + head.Name + ", has no edge from " + sub.CSV.Bundle.Name
	}
}

// missingEdge says why nothing in a channel follows an installed bundle.
func missingEdge(installed *entity.Bundle, channel *entity.Channel) string {
	const longestDefect = 600
	if channel == nil {
		return "its package has no channel"
	}
	if channel.Head == nil {
		return "channel " + channel.Name + " is broken: " + printable.Clip(channel.Defects[0].Message, longestDefect)
	}

	text := "no release that channel " + channel.Name + " offers replaces or skips it, or has a skipRange that holds " +
		installed.Version.String() + "; the head is " + channel.Head.Name
	if !channel.Head.SkipRange.IsZero() {
		text += ", with skipRange " + channel.Head.SkipRange.String()
	}
	for _, e := range channel.Entries {
		if e.Offered || e.Name == installed.Name || !e.Upgrades(installed.Name, installed.Version) {
			continue
		}
		if e.Bundle == nil {
			return text + "; " + e.Name + " would follow it, but has no bundle"
		}
		return text + "; " + e.Name + " would follow it, but is skipped or not reached from the head"
	}
	if i := slices.IndexFunc(channel.Defects, func(d entity.Defect) bool { return d.Kind == entity.BadRange }); i >= 0 {
		text += "; " + channel.Defects[i].Message
	}
	return text
}
