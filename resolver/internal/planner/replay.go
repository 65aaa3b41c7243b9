package planner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/internal/olmrules/versions"
	"github.com/opsolve/opsolve/resolver"
)

var errStuck = errors.New("the plan is stuck")

// A walk takes one group through the versions, and records what happens.
type walk struct {
	route   *Route
	at      *state
	version int
}

// replay runs a script on the whole namespace, with nothing from the search but
// the script itself. The error wraps errStuck if the script is not a plan.
func (ns *namespace) replay(ctx context.Context, s script, dropouts []dropout) (*Route, error) {
	route := &Route{Manual: ns.manual, Legs: make([]Leg, len(ns.Versions)), Notes: slices.Clone(ns.notes)}
	w := walk{route: route, at: ns.newGroup(ns.request, ns.installed)}
	route.Operators = len(w.at.members) + len(w.at.unlinked) + ns.notPlanned
	for w.version = range ns.Versions {
		leg := &route.Legs[w.version]
		leg.Arrival = w.at.requestOn(w.version)
		var leaving []dropout
		for _, d := range dropouts {
			if d.version == w.version {
				leaving, w.at = append(leaving, d), w.at.without(d.arrival)
			}
		}
		if err := w.perform(ctx, s[w.version]); err != nil {
			return nil, err
		}
		leg.Departure = w.at.requestOn(w.version)
		for _, d := range leaving {
			if err := route.addDropout(ctx, d); err != nil {
				return nil, err
			}
		}
	}
	route.Installed = append(route.Installed, w.at.csvNames()...)
	slices.Sort(route.Installed)
	return route, w.finish(ctx)
}

// without returns the first state of a group that lacks the operators of other.
func (s *state) without(other *state) *state {
	objects, gone := s.requestOn(0), other.releases()
	objects.Subscriptions = slices.DeleteFunc(slices.Clone(objects.Subscriptions), func(sub *v1alpha1.Subscription) bool { return other.index(sub.Name) >= 0 })
	objects.CSVs = slices.DeleteFunc(slices.Clone(objects.CSVs), func(csv *v1alpha1.ClusterServiceVersion) bool { return gone[csv.Name] != nil })
	return s.newGroup(objects, s.releases())
}

// perform does the acts of one version, and checks that the cluster may go on.
func (w *walk) perform(ctx context.Context, a acts) error {
	if err := w.setChannels(ctx, a.repairs); err != nil {
		return err
	}
	for _, r := range a.rounds {
		if err := w.setChannels(ctx, r.switches); err != nil {
			return err
		}
		if !r.approves {
			continue
		}
		o, err := w.at.outcome(ctx, w.version)
		if err != nil {
			return err
		}
		if !o.moves() || o.refused() {
			return fmt.Errorf("%w on %s: there is no InstallPlan that it may approve", errStuck, w.name())
		}
		w.take(o)
	}
	obstacles, err := w.at.obstacles(ctx, w.version)
	if err != nil {
		return err
	}
	if len(obstacles) > 0 {
		return fmt.Errorf("%w on %s: %s %s", errStuck, w.name(), obstacles[0].kind, obstacles[0].csv)
	}
	w.noteWarnings(w.at.outcomes[w.version])
	return nil
}

func (w *walk) name() string { return w.at.Versions[w.version].Name }

func (w *walk) record(e Event) {
	leg := &w.route.Legs[w.version]
	leg.Events = append(leg.Events, e)
}

// setChannels makes switches, if there are any, and then lets Automatic approval do what it will.
func (w *walk) setChannels(ctx context.Context, switches []setChannel) error {
	var e Event
	for _, c := range switches {
		i := w.at.index(c.subscription)
		if i < 0 {
			return fmt.Errorf("%w on %s: Subscription %s does not exist", errStuck, w.name(), c.subscription)
		}
		m := w.at.members[i]
		e.Switches = append(e.Switches, Switch{m.name, m.channel, c.channel, nameOf(m.csv), w.at.whySwitch(m, w.version)})
		w.at = w.at.withChannel(i, c.channel)
	}
	if len(switches) > 0 {
		w.record(e)
	}
	if w.at.manual {
		return nil
	}
	path, _, err := w.at.follow(ctx, w.version, plannable)
	if err != nil {
		return err
	}
	w.takeUntil(path[len(path)-1])
	return nil
}

// takeUntil takes the steps to a state that follow has reached.
func (w *walk) takeUntil(end *state) {
	for w.at != end {
		w.take(w.at.outcomes[w.version])
	}
}

func (w *walk) take(o *outcome) {
	var e Event
	for i, c := range o.Changes {
		subscription := o.subscriberOf(&o.Changes[i])
		e.Changes = append(e.Changes, Change{c, subscription, w.at.whyChange(c, subscription, w.version)})
		w.noteKubernetes(c, subscription)
	}
	w.record(e)
	w.noteWarnings(o)
	w.at = o.next
}

func (w *walk) note(kind resolver.WarningKind, subscription, message string) {
	if !slices.ContainsFunc(w.route.Notes, func(n Note) bool { return n.Kind == kind && n.Message == message }) {
		w.route.Notes = append(w.route.Notes, Note{kind, w.name(), subscription, message})
	}
}

func (w *walk) noteWarnings(o *outcome) {
	for _, warning := range o.Warnings {
		w.note(warning.Kind, "", warning.Message)
	}
}

// noteKubernetes warns if it is not certain that the bundle of a change can run.
func (w *walk) noteKubernetes(c resolver.Change, subscription string) {
	platform, _ := c.Entry.Bundle.Platform()
	kubernetes := w.at.Versions[w.version].Kubernetes
	switch {
	case platform.MetadataUnknown:
		w.note(KubeUnchecked, subscription, fmt.Sprintf("catalog %s does not say which Kubernetes version %s needs", c.Catalog, c.Bundle))
	case platform.MinKube != nil && platform.MinKube.GT(kubernetes):
		w.note(KubeUnchecked, subscription, fmt.Sprintf("%s needs Kubernetes %s: check that the cluster's patch release of %s is no older",
			c.Bundle, platform.MinKube, versions.MajorMinor(kubernetes)))
	}
}

// finish records what is left to do on the last version.
func (w *walk) finish(ctx context.Context) error {
	path, end, err := w.at.follow(ctx, w.version, upward)
	if err != nil {
		return err
	}
	leg := &w.route.Legs[w.version]
	for _, s := range path[:len(path)-1] {
		o := s.outcomes[w.version]
		leg.Remaining = append(leg.Remaining, o.Changes)
		if o.tooNew != nil {
			w.note(DoNotApprove, o.subscriberOf(o.tooNew), s.cannotRunText(o.tooNew.Entry.Bundle, w.version)+": do not approve its InstallPlan")
		}
	}
	if !slices.ContainsFunc(end.Subscriptions, func(s resolver.SubscriptionState) bool { return s.State == resolver.HeldBack }) {
		return nil
	}
	result, err := path[len(path)-1].resolve(ctx, w.version)
	if err != nil {
		return err
	}
	for _, s := range result.Subscriptions {
		if s.State == resolver.HeldBack {
			w.note(HeldBack, s.Name, "Subscription "+s.Name+" "+s.Message)
		}
	}
	return nil
}
