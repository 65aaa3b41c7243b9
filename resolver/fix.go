package resolver

import (
	"cmp"
	"context"
	"slices"

	"github.com/opsolve/opsolve/constraints"
)

// The bounds of the search for one conflict's fixes. They are counts, so the
// answer is the same on every machine. Deletions add at most three solves for
// each party.
const (
	maxFixes         = 4
	maxRepairSolves  = 128
	maxSolvesPerIdea = 64 // more than any published package has channels
)

// A fixSearch tries edits on a namespace, and keeps those after which it resolves.
type fixSearch struct {
	ns    namespace
	facts []constraints.Fact
	want  int
	fixes []Fix
}

// An idea is the ways to make one kind of change, such as to another channel,
// the likeliest first. One way that works is enough.
type idea [][]Edit

func isDeletion(e Edit) bool { return e.Kind == DeleteSubscription || e.Kind == DeleteCSV }

// tryRepairs tries the edits that delete nothing. It leaves room for a deletion,
// so that the reader always sees the way out that needs no other release.
func (s *fixSearch) tryRepairs(ctx context.Context) error {
	solves := 0
	for _, ways := range s.ns.repairs(s.facts) {
		for _, edits := range ways[:min(len(ways), maxSolvesPerIdea)] {
			if len(s.fixes) >= min(s.want, maxFixes-1) || solves == maxRepairSolves {
				return nil
			}
			solves++
			if settled, err := s.try(ctx, edits); err != nil {
				return err
			} else if settled {
				break
			}
		}
	}
	return nil
}

func (s *fixSearch) tryDeletions(ctx context.Context) error {
	if len(s.fixes) >= s.want {
		return nil
	}
	for _, edits := range s.ns.deletions(s.facts) {
		if _, err := s.try(ctx, edits); err != nil || len(s.fixes) >= s.want {
			return err
		}
	}
	return nil
}

// try keeps edits as a fix if the namespace resolves after them. It reports
// whether they work, or need not be tried because a part of them does.
func (s *fixSearch) try(ctx context.Context, edits []Edit) (settled bool, err error) {
	for _, fix := range s.fixes {
		if !slices.ContainsFunc(fix.Edits, func(e Edit) bool { e.Command = ""; return !slices.Contains(edits, e) }) {
			return true, nil
		}
	}
	// Order is kept where the first fix was found before the other conflicts were.
	if len(s.fixes) > 0 && tier(edits) < tier(s.fixes[0].Edits) {
		return false, nil
	}
	a, err := s.ns.apply(edits).solve(ctx)
	if err != nil || a.solution == nil {
		return false, err
	}
	s.fixes = append(s.fixes, s.ns.fix(edits, a))
	return true, nil
}

// tier ranks edits by the most destructive of them.
func tier(edits []Edit) int {
	switch {
	case slices.ContainsFunc(edits, isDeletion):
		return 2
	case len(edits) == 1 && edits[0].Kind == LinkCSV:
		return 0
	default:
		return 1
	}
}

// deletions returns the ways to take one party out of a conflict. Those that
// stop no wanted operator go first.
func (ns namespace) deletions(facts []constraints.Fact) [][]Edit {
	p, l := partiesTo(facts), ns.link()
	var leftovers, unsubscribe, strangers, reinstall, uninstall [][]Edit

	csvs := slices.DeleteFunc(p.csvs, func(name string) bool { return ns.csvIndex(name) < 0 })
	slices.SortFunc(csvs, func(a, b string) int { // the oldest is the likeliest to be stale
		return cmp.Or(ns.csvs[ns.csvIndex(a)].Spec.Version.Compare(ns.csvs[ns.csvIndex(b)].Spec.Version.Version), cmp.Compare(a, b))
	})
	for _, name := range csvs {
		edits := []Edit{{Kind: DeleteCSV, Name: name}}
		if slices.ContainsFunc(p.subscriptions, func(sub string) bool {
			s := ns.subscription(sub)
			return s != nil && ns.belongsTo(&l.csvs[ns.csvIndex(name)], s.Subscription)
		}) {
			leftovers = append(leftovers, edits)
		} else {
			strangers = append(strangers, edits)
		}
	}

	var abandon [][]Edit
	for i, s := range ns.subscriptions {
		if !slices.Contains(p.subscriptions, s.Name) {
			continue
		}
		deleteSubscription := Edit{Kind: DeleteSubscription, Name: s.Name}
		if l.linked[i] == nil {
			unsubscribe = append(unsubscribe, []Edit{deleteSubscription})
			continue
		}
		deleteCSV := Edit{Kind: DeleteCSV, Name: l.installedName(i)}
		abandon = append(abandon, []Edit{deleteSubscription})
		reinstall = append(reinstall, []Edit{deleteCSV})
		uninstall = append(uninstall, []Edit{deleteSubscription, deleteCSV})
	}
	return slices.Concat(leftovers, unsubscribe, abandon, strangers, reinstall, uninstall)
}

// removeAll returns the edits that delete all of p, with the CSVs of its Subscriptions.
func (ns namespace) removeAll(p parties) []Edit {
	var edits []Edit
	l := ns.link()
	for i, s := range ns.subscriptions {
		if slices.Contains(p.subscriptions, s.Name) {
			edits = append(edits, Edit{Kind: DeleteSubscription, Name: s.Name})
			if name := l.installedName(i); name != "" && !slices.Contains(p.csvs, name) {
				p.csvs = append(p.csvs, name)
			}
		}
	}
	for _, name := range p.csvs {
		edits = append(edits, Edit{Kind: DeleteCSV, Name: name})
	}
	return edits
}
