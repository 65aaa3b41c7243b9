package planner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/opsolve/opsolve/constraints"
	"github.com/opsolve/opsolve/resolver"
	"github.com/opsolve/opsolve/resolver/internal/wording"
)

// A Blocker is what stops the plan that gets furthest.
type Blocker struct {
	Kind                                BlockerKind
	Version, Subscription, CSV, Message string
}

// addDropout records what a group does on the version where it is stuck, and why it is stuck.
func (r *Route) addDropout(ctx context.Context, d dropout) error {
	w := walk{route: r, at: d.arrival, version: d.version}
	if d.undecided {
		r.Undecided = true
	} else if err := w.getStuck(ctx); err != nil {
		return err
	}
	r.Installed = append(r.Installed, w.at.csvNames()...)
	return nil
}

// getStuck takes each way out that is open, so that only the obstacles with none become blockers.
func (w *walk) getStuck(ctx context.Context) error {
	if err := w.setChannels(ctx, nil); err != nil {
		return err
	}
	cleared := map[obstacle]bool{}
	for {
		obstacles, err := w.at.explainObstacles(ctx, w.version)
		if err != nil {
			return err
		}
		var blockers []Blocker
		for _, o := range obstacles {
			open, closed, err := w.at.waysOut(ctx, o, obstacles, w.version)
			if err != nil {
				return err
			}
			if open != nil && !cleared[o] {
				cleared[o] = true
				if err := w.setChannels(ctx, open.switches); err != nil {
					return err
				}
				w.takeUntil(open.end)
				break
			}
			blockers = append(blockers, Blocker{o.kind, w.name(), o.subscription, o.csv, w.at.blockerText(o, closed, w.version)})
		}
		if len(blockers) == len(obstacles) {
			w.route.Blockers = append(w.route.Blockers, blockers...)
			// With no obstacle left, the group is here only because the search for a longer plan reached its limit.
			w.route.Undecided = w.route.Undecided || len(blockers) == 0
			return nil
		}
	}
}

// explainObstacles returns the state's obstacles with their texts, and one for each conflict.
func (s *state) explainObstacles(ctx context.Context, version int) ([]obstacle, error) {
	obstacles, err := s.obstacles(ctx, version)
	if err != nil || len(obstacles) == 0 {
		return nil, err
	}
	path, end, err := s.follow(ctx, version, upward)
	if err != nil {
		return nil, err
	}
	if obstacles[0].kind == Conflict {
		return path[len(path)-1].conflicts(ctx, version)
	}
	for i := range obstacles {
		switch o := &obstacles[i]; o.kind {
		case MaxOpenShiftVersion:
			o.text = o.csv + " " + s.releases()[o.csv].limitText()
		case KubeVersion:
			o.text = s.cannotRunText(s.outcomes[version].tooNew.Entry.Bundle, version)
		case NoPath:
			o.text = fmt.Sprintf("no upgrade leads from %s to the head of its channel in the %s catalog", o.csv, s.Versions[version].Name)
			if end.moves() && end.downgrade == nil {
				o.text += ": the upgrades form a loop"
			}
		case PackageMissing, Conflict: // only a failed resolution has these
		}
	}
	return obstacles, nil
}

// conflicts returns the obstacles of a state that does not resolve.
func (s *state) conflicts(ctx context.Context, version int) ([]obstacle, error) {
	result, err := s.resolve(ctx, version)
	if err != nil {
		return nil, err
	}
	if result.Outcome == resolver.Errored {
		return []obstacle{{kind: Conflict, text: result.Error}}, nil
	}
	var obstacles []obstacle
	for _, c := range result.Conflicts {
		o := obstacle{kind: Conflict, text: strings.TrimSuffix(c.Summary, "."), cause: c.Facts[len(c.Facts)-1].Message}
		if i := slices.IndexFunc(c.Facts, func(f constraints.Fact) bool { return f.Kind == constraints.UnlinkedCSV }); i >= 0 {
			o.csv = c.Facts[i].CSV
		}
		if len(c.Subscriptions) > 0 {
			m := s.members[s.index(c.Subscriptions[0])]
			o.subscription, o.csv = m.name, nameOf(m.csv)
			catalog := fmt.Sprintf("the %s catalog %s", s.Versions[version].Name, m.catalog)
			if kind := c.Facts[0].Kind; kind == constraints.PackageNotFound {
				o.kind, o.text = PackageMissing, catalog+" has no package "+m.pkg
			} else if kind == constraints.ChannelNotFound {
				o.kind, o.text = NoPath, catalog+" has no channel "+m.channel+" of package "+m.pkg
			}
		}
		obstacles = append(obstacles, o)
	}
	return obstacles, nil
}

// blockerText says what an obstacle is, and why each way around it is closed.
func (s *state) blockerText(o obstacle, closed []closedWay, version int) string {
	sentences := []string{o.text}
	for _, way := range closed {
		noun := "channel "
		if len(way.channels) > 1 {
			noun = "channels "
		}
		sentences = append(sentences, "In "+noun+wording.Few(way.channels, 2*mostNamed)+", "+way.reason)
	}
	i := s.index(o.subscription)
	pkg := ""
	if csv := s.releases()[o.csv]; i >= 0 {
		pkg = s.members[i].pkg
	} else if csv != nil {
		pkg = csv.bundle().Package
	}
	switch {
	case o.kind == KubeVersion:
		sentences = append(sentences, "Automatic approval would install it all the same. With Manual approval it could wait")
	case o.kind == MaxOpenShiftVersion && o.subscription == "":
		sentences = append(sentences, "It has no Subscription, so nothing upgrades it: subscribe to its package, or remove it")
	case o.kind == MaxOpenShiftVersion && i < 0:
		sentences = append(sentences, "The catalog of its Subscription was not given, so no upgrade could be looked for")
	case o.kind != PackageMissing && i >= 0 && len(s.members[i].choices(s.members[i].channel, version)) == 0:
		sentences = append(sentences, "Its package has no other channel")
	}
	if version > 0 && i >= 0 && o.kind != PackageMissing {
		sentences = append(sentences, "No switch or approval on an earlier version gets the cluster further")
	}
	var elsewhere []string
	for _, source := range s.Versions[version].Catalogs.Sources() {
		if source.Catalog.Package(pkg) != nil && (i < 0 || source.Key != s.members[i].catalog) {
			elsewhere = append(elsewhere, source.Key.String())
		}
	}
	if len(elsewhere) > 0 {
		sentences = append(sentences, fmt.Sprintf("On %s, package %s is in catalog %s", s.Versions[version].Name, pkg, wording.Few(elsewhere, mostNamed)))
	} else if o.kind == PackageMissing {
		sentences = append(sentences, "No other catalog that was given has it")
	}
	return strings.Join(sentences, ". ") + "."
}
