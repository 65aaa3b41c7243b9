package remedy

import (
	"slices"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/spelling"
)

// likelyChannels returns the channels that offer something, ordered by how likely
// each is to be wanted in place of the channel asked for. installed may be nil.
func likelyChannels(pkg *entity.Package, asked string, installed *entity.Bundle) []*entity.Channel {
	channels := slices.DeleteFunc(slices.Clone(pkg.Channels), func(c *entity.Channel) bool { return len(c.Offered()) == 0 })
	newest := func(c *entity.Channel) *entity.Bundle { return c.Offered()[0].Bundle }
	missing := pkg.Channel(asked) == nil
	next := nearestNewer(channels, installed)

	scores := make(map[*entity.Channel]int, len(channels))
	for _, c := range channels {
		for _, merit := range []bool{ // each outweighs all that follow
			installed != nil && leadsOn(c, installed),
			installed != nil && !leadsOn(c, installed) && c.Entry(installed.Name) != nil,
			missing && spelling.Alike(c.Name, asked),
			next != nil && !leadsOn(c, installed) && newest(c) == next,
			c.IsDefault(),
		} {
			if scores[c] *= 2; merit {
				scores[c]++
			}
		}
	}
	slices.SortStableFunc(channels, func(a, b *entity.Channel) int {
		if scores[a] != scores[b] {
			return scores[b] - scores[a]
		}
		return newest(b).Version.Compare(newest(a).Version)
	})
	return channels
}

// nearestNewer returns the lowest of the channels' newest bundles that is above
// installed, or nil. From 5.4.0 with no upgrade, v5.7 is a better guess than v6.4.
func nearestNewer(channels []*entity.Channel, installed *entity.Bundle) *entity.Bundle {
	var next *entity.Bundle
	for _, c := range channels {
		b := c.Offered()[0].Bundle
		if installed != nil && b.Version.GT(installed.Version) && (next == nil || b.Version.LT(next.Version)) {
			next = b
		}
	}
	return next
}

// leadsOn reports whether an installed bundle can reach the head of a channel, or is that head.
func leadsOn(c *entity.Channel, installed *entity.Bundle) bool {
	return c.Head != nil && c.Head.Name == installed.Name || upgrades(c, installed)
}

func upgrades(c *entity.Channel, installed *entity.Bundle) bool {
	return len(c.Upgrades(installed.Name, installed.Version)) > 0
}
