package resolver

import (
	"context"
	"slices"

	"github.com/opsolve/opsolve/constraints"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/printable"
	"github.com/opsolve/opsolve/resolver/internal/wording"
)

// waitingStates returns the states of a namespace that cannot read a catalog.
func (ns namespace) waitingStates() []SubscriptionState {
	var keys []entity.CatalogKey
	for _, c := range ns.catalogs {
		if c.Content == nil {
			keys = append(keys, c.Key)
		}
	}
	l, message := ns.link(), waitsFor(keys...)
	var states []SubscriptionState
	for i, s := range ns.subscriptions {
		states = append(states, SubscriptionState{Name: s.Name, State: Failed, Message: message, Installed: l.installedName(i)})
	}
	return states
}

// states says where each Subscription stands after the last attempt.
func (ns namespace) states(ctx context.Context, a attempt, conflicts []Conflict) ([]SubscriptionState, error) {
	if len(ns.subscriptions) == 0 {
		return nil, nil
	}
	var l links
	var blockers string
	summaries := map[string]string{}
	if a.solution == nil || len(a.model.Subscriptions) < len(ns.subscriptions) {
		l, blockers = ns.link(), blockedBy(atFault(conflicts))
		for _, c := range slices.Backward(conflicts) {
			for _, name := range c.Subscriptions {
				summaries[name] = c.Summary
			}
		}
	}

	states := make([]SubscriptionState, len(ns.subscriptions))
	solved := 0 // counts the active Subscriptions, which are the model's
	for i, s := range ns.subscriptions {
		state := &states[i]
		state.Name = s.Name
		if s.standing == active && a.solution != nil {
			if err := a.settle(ctx, solved, state); err != nil {
				return nil, err
			}
			solved++
			continue
		}
		state.Installed = l.installedName(i)
		switch {
		case summaries[s.Name] != "":
			state.State, state.Message = Failed, summaries[s.Name]
		case s.standing == waiting:
			state.State, state.Message = Failed, s.cause
		case s.standing == blocked:
			state.State, state.Message = Blocked, s.cause
		default:
			state.State, state.Message = Blocked, blockers
		}
	}
	return states, nil
}

// settle fills in the state of the model's i'th Subscription from the solution.
func (a attempt) settle(ctx context.Context, i int, state *SubscriptionState) (err error) {
	sub, channels := a.model.Subscriptions[i], a.solution.Channels(i)
	taken, better := a.solution.Option(i)
	state.Bundle = taken.Bundle.Name
	if sub.CSV != nil {
		state.Installed = sub.CSV.Bundle.Name
	}

	home := homeChannel(channels, state.Installed)
	switch {
	case sub.CSV == nil:
		state.State = Install
	case taken.IsChange():
		state.State = Upgrade
	case home != nil && home.Head != nil && home.Head.Name == state.Installed:
		state.State, better = AtHead, nil
	case slices.ContainsFunc(better, (*constraints.Item).IsChange):
		state.State = HeldBack
	default:
		state.State, better = NoPath, nil
	}

	if len(better) > 0 {
		if state.PassedOver, err = a.solution.PassedOver(ctx, i); err != nil {
			return err
		}
		describePassedOver(state.PassedOver)
	}
	state.Message = printable.Line(stateMessage(state, sub, taken, better, home))
	return nil
}

// homeChannel returns the channel whose head a Subscription is measured
// against: the first that lists its CSV, or else the first that it reads.
func homeChannel(channels []*entity.Channel, installed string) *entity.Channel {
	if len(channels) == 0 {
		return nil
	}
	return channels[max(0, slices.IndexFunc(channels, func(c *entity.Channel) bool { return c.Entry(installed) != nil }))]
}

func describePassedOver(facts []constraints.Fact) {
	if wording.Describe(facts); len(facts) > 0 {
		facts[0].Message = wording.Preference(&facts[0])
	}
}
