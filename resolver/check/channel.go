package check

import (
	"strings"

	"github.com/opsolve/opsolve/entity"
)

func (c *packageCheck) checkChannel(channel *entity.Channel) {
	for _, defect := range channel.Defects {
		f := Finding{Kind: defect.Kind, Channel: channel.Name, Bundle: defect.Bundle}
		var advice string
		switch defect.Kind {
		case entity.MultipleHeads:
			advice = "make the newest replace or skip the others (a skipRange does not count)"
		case entity.Cycle:
			advice = "remove the edge from the oldest of them"
		case entity.EmptyChannel:
			advice = "add an entry, or remove the channel"
		case entity.MissingBundle:
			advice, f.cause = "add that bundle, or remove the entry and join up its edges", "missing"
		case entity.BadRange:
			advice, f.cause = "correct that skipRange", strings.TrimPrefix(defect.Message, "the skipRange of "+defect.Bundle)
		case entity.Duplicate:
			advice = "keep one of the entries"
		case entity.MissingDefaultChannel, entity.BadProperty, entity.UnknownProperty: // a channel never has these
		}
		c.add(f, defect.Message, advice)
	}
	for _, e := range channel.Entries {
		if !e.SkipRange.IsZero() && e.SkipRange.Empty() {
			c.add(Finding{Kind: entity.BadRange, Channel: channel.Name, Bundle: e.Name, cause: "empty"},
				"the skipRange "+e.SkipRange.String()+" of "+e.Name+" contains no version", "correct or remove it")
		}
	}
}

// checkHead finds a head that a cluster cannot reach or cannot stay at, in a
// channel that is otherwise valid.
func (c *packageCheck) checkHead(channel *entity.Channel) {
	head := channel.Head
	if head == nil || head.Bundle == nil {
		return
	}
	if !head.Offered {
		c.add(Finding{Kind: entity.Cycle, Channel: channel.Name, Bundle: head.Name},
			"the head, "+head.Name+", skips itself, so it is never offered", "remove it from its own skips")
		return
	}
	if next := channel.Upgrades(head.Name, head.Bundle.Version); len(next) > 0 && next[0] != head {
		c.add(Finding{Kind: Downgrade, Channel: channel.Name, Bundle: next[0].Name},
			"the skipRange "+next[0].SkipRange.String()+" of "+next[0].Name+" contains the head, "+head.Name+", so a cluster at the head goes back to it",
			"narrow that skipRange")
	}
}
