package planner

import (
	"regexp"
	"slices"

	"github.com/blang/semver/v4"

	"github.com/opsolve/opsolve/entity"
)

// A cost ranks plans. Its parts are in order of importance, and lower is better.
type cost [parts]int32

const (
	switches        = iota
	failures        // Subscriptions that fail on arrival at a version
	approvals       // of InstallPlans
	earlyApprovals  // for each approval, the number of versions still to come
	unlikeNames     // switches to a channel that is not named like the old one
	notDefault      // switches to a channel that is not the default
	distance        // for each switch, how many of the package's heads are lower than the new channel's
	delayedSwitches // for each switch, the number of versions already left
	parts
)

// impossible is the cost of a plan that does not exist.
var impossible = cost{switches: 1 << 30}

func (c cost) plus(other cost) cost {
	if c == impossible || other == impossible {
		return impossible
	}
	for i := range c {
		c[i] += other[i]
	}
	return c
}

func (c cost) compare(other cost) int { return slices.Compare(c[:], other[:]) }

func cheaper(a, b cost) cost {
	if b.compare(a) < 0 {
		return b
	}
	return a
}

// together returns a lower bound for two sets of operators, given one for each.
// Costs add up, except that one approval serves both sets.
func together(a, b cost) cost {
	sum := a.plus(b)
	if sum == impossible {
		return sum
	}
	if slices.Compare(a[approvals:unlikeNames], b[approvals:unlikeNames]) < 0 {
		a = b
	}
	copy(sum[approvals:unlikeNames], a[approvals:unlikeNames])
	return sum
}

func (ns *namespace) approvalCost(version int) cost {
	return cost{approvals: 1, earlyApprovals: int32(ns.last() - version)}
}

// A choice is a channel that a Subscription can switch to.
type choice struct {
	channel string
	cost    cost
}

type choiceKey struct {
	feed
	channel string
	version int
}

// choices returns the channels to which a Subscription can switch, the best first.
func (ns *namespace) choices(f feed, from string, version int) []choice {
	key := choiceKey{f, from, version}
	choices, known := ns.knownChoices[key]
	if known {
		return choices
	}
	heads, family := ns.heads(f), ns.family(from)
	for _, channel := range ns.channels(f, version) {
		if channel.Name == from || !hasHead(channel) {
			continue
		}
		rank, _ := slices.BinarySearchFunc(heads, channel.Head.Bundle.Version, semver.Version.Compare)
		c := cost{switches: 1, distance: int32(rank), delayedSwitches: int32(version)}
		if ns.family(channel.Name) != family {
			c[unlikeNames] = 1
		}
		if !channel.IsDefault() {
			c[notDefault] = 1
		}
		choices = append(choices, choice{channel.Name, c})
	}
	slices.SortStableFunc(choices, func(a, b choice) int { return a.cost.compare(b.cost) })
	ns.knownChoices[key] = choices
	return choices
}

func hasHead(c *entity.Channel) bool { return c.Head != nil && c.Head.Bundle != nil }

// heads returns the versions of a feed's channel heads on all cluster versions, ascending.
func (ns *namespace) heads(f feed) []semver.Version {
	heads, known := ns.knownHeads[f]
	if known {
		return heads
	}
	for version := range ns.Versions {
		for _, channel := range ns.channels(f, version) {
			if hasHead(channel) {
				heads = append(heads, channel.Head.Bundle.Version)
			}
		}
	}
	semver.Sort(heads)
	ns.knownHeads[f] = slices.CompactFunc(heads, semver.Version.EQ)
	return ns.knownHeads[f]
}

var versionInName = regexp.MustCompile(`[0-9]+(\.([0-9]+|[xyz]\b))*`)

// family returns a channel's name without its version: stable-4.16 and stable-4.17 are both "stable-#".
func (ns *namespace) family(channel string) string {
	family, known := ns.families[channel]
	if !known {
		family = versionInName.ReplaceAllLiteralString(channel, "#")
		ns.families[channel] = family
	}
	return family
}
