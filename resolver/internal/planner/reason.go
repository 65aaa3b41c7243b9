package planner

import (
	"fmt"
	"slices"

	"github.com/opsolve/opsolve/resolver"
	"github.com/opsolve/opsolve/resolver/internal/wording"
)

// mostNamed is how many names a message lists before it counts the rest.
const mostNamed = 6

// whySwitch says what would go wrong if a Subscription stayed in its channel.
func (ns *namespace) whySwitch(m member, now int) string {
	csv := m.csv
	for version := now; version <= ns.last(); version++ {
		name, channels := ns.Versions[version].Name, m.subscribed(m.channel, version)
		if len(channels) == 0 {
			text := fmt.Sprintf("The %s catalog has no channel %s", name, m.channel)
			if csv != nil && !leadsOn(m.channels[version], csv) {
				text += ", and no upgrade from " + csv.name
			}
			return text + "."
		}
		for seen := (releaseSet{}); !seen[csv]; {
			seen[csv] = true
			next := successors(channels, csv)
			switch {
			case len(next) == 0:
			case !ns.cannotRun(next[0].Bundle, version):
				csv = ns.releaseOf(next[0].Bundle)
			case !ns.manual || ns.holdsCluster(csv, version):
				return fmt.Sprintf("In %s, %s.", channelText(m.channel), ns.cannotRunText(next[0].Bundle, version))
			}
		}
		if ns.holdsCluster(csv, version) {
			return fmt.Sprintf("In the %s catalog, %s ends at %s, which %s.", name, channelText(m.channel), csv.name, csv.limitText())
		}
		if version == ns.last() && csv != nil && !leadsOn(channels, csv) {
			return fmt.Sprintf("In the %s catalog, %s has no upgrade from %s.", name, channelText(m.channel), csv.name)
		}
	}
	return "The other operators of the namespace cannot make their moves while it stays in " + channelText(m.channel) + "."
}

func channelText(name string) string {
	if name == "" {
		return "its default channel"
	}
	return "channel " + name
}

// whyChange says why a plan makes a change of the state's outcome.
func (s *state) whyChange(c resolver.Change, subscription string, version int) string {
	i := s.index(subscription)
	if i < 0 {
		var dependents []string
		for _, d := range c.RequiredBy {
			dependents = append(dependents, d.Bundle)
		}
		slices.Sort(dependents)
		return "It is a dependency of " + wording.Few(slices.Compact(dependents), mostNamed) + "."
	}
	m := s.members[i]
	switch {
	case m.csv == nil:
		return "The Subscription has nothing installed yet."
	case s.holdsCluster(m.csv, version):
		return m.csv.name + " " + m.csv.limitText() + "."
	case version < s.last() && !leadsOn(m.channels[version+1], m.csv):
		return fmt.Sprintf("The %s catalog has no upgrade from %s.", s.Versions[version+1].Name, m.csv.name)
	case s.manual:
		return "It is in an InstallPlan that a later step or another operator needs."
	}
	return "Approval is Automatic, so OLM follows the channel."
}
