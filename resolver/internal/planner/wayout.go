package planner

import (
	"cmp"
	"context"
	"slices"

	"github.com/opsolve/opsolve/resolver"
)

// An openWay gets past an obstacle: at most one switch, and the steps to end.
type openWay struct {
	switches []setChannel
	end      *state
}

// A closedWay is some channels that do not get past an obstacle, for one reason.
type closedWay struct {
	channels []string
	reason   string
}

// waysOut tries each channel of the Subscription of o, which is one of all the state's obstacles.
func (s *state) waysOut(ctx context.Context, o obstacle, all []obstacle, version int) (*openWay, []closedWay, error) {
	i := s.index(o.subscription)
	if i < 0 || !s.manual && s.outcomes[version].moves() {
		return nil, nil, nil
	}
	m := s.members[i]
	var closed []closedWay
	for _, c := range append([]choice{{channel: m.channel}}, m.choices(m.channel, version)...) {
		way, from := &openWay{}, s
		if c.channel != m.channel {
			way.switches, from = []setChannel{{m.name, c.channel}}, s.withChannel(i, c.channel)
		} else if s.outcomes[version].fails() {
			continue // the obstacle says why
		}
		path, end, err := from.follow(ctx, version, plannable)
		if err != nil {
			return nil, nil, err
		}
		if !s.manual {
			path = path[len(path)-1:]
		}
		var left []obstacle
		for _, way.end = range path {
			if left, err = way.end.explainObstacles(ctx, version); err != nil {
				return nil, nil, err
			}
			if way.end != s && isProgress(o, all, left, s.outcomes[version].fails() && !end.fails()) {
				return way, nil, nil
			}
		}
		reason, err := way.end.whyClosed(ctx, m, left, version)
		if err != nil {
			return nil, nil, err
		}
		at := slices.IndexFunc(closed, func(w closedWay) bool { return w.reason == reason })
		if at < 0 {
			at, closed = len(closed), append(closed, closedWay{reason: reason})
		}
		closed[at].channels = append(closed[at].channels, cmp.Or(c.channel, "(none)"))
	}
	return nil, closed, nil
}

// isProgress reports whether a way gets past o without raising another obstacle.
// If the way repairs a failed resolution, the obstacles that the failure hid are not its doing.
func isProgress(o obstacle, before, after []obstacle, repairs bool) bool {
	return !slices.ContainsFunc(after, func(left obstacle) bool {
		switch {
		case repairs:
			return left.subscription == o.subscription && left.kind != MaxOpenShiftVersion
		case left.subscription == o.subscription:
			return true
		}
		return !slices.ContainsFunc(before, func(old obstacle) bool {
			return old.kind == left.kind && old.subscription == left.subscription && (old.subscription != "" || old.csv == left.csv)
		})
	})
}

// whyClosed says what is wrong with s, the end of a way out for m. Left is the obstacles of s.
func (s *state) whyClosed(ctx context.Context, m member, left []obstacle, version int) (string, error) {
	own := slices.IndexFunc(left, func(o obstacle) bool { return o.subscription == m.name })
	switch end := s.outcomes[version]; {
	case end.downgrade != nil:
		return end.downgrade.Bundle + " would be a downgrade", nil
	case end.tooNew != nil && end.subscriberOf(end.tooNew) != m.name:
		return "the next InstallPlan also holds another operator: " + s.cannotRunText(end.tooNew.Entry.Bundle, version), nil
	case end.tooNew != nil:
		return s.cannotRunText(end.tooNew.Entry.Bundle, version), nil
	case end.moves():
		return "the upgrades form a loop", nil
	case end.fails() || own < 0:
		o := left[max(own, 0)]
		return cmp.Or(o.cause, o.text), nil
	}
	result, err := s.resolve(ctx, version)
	if err != nil {
		return "", err
	}
	i := s.index(m.name)
	csv, sub := s.members[i].csv, result.Subscriptions[i]
	switch {
	case sub.State == resolver.HeldBack:
		return "the operator " + sub.Message, nil
	case csv == m.csv && sub.State == resolver.AtHead:
		return csv.name + " is the newest release", nil
	case csv == m.csv:
		return "there is no upgrade from " + csv.name, nil
	case s.holdsCluster(csv, version):
		return "the upgrades end at " + csv.name + ", which " + csv.limitText(), nil
	}
	return "the upgrades end at " + csv.name + ", short of the head", nil
}
