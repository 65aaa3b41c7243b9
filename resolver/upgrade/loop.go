package upgrade

import (
	"fmt"
	"strings"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/printable"
	"github.com/opsolve/opsolve/resolver"
	"github.com/opsolve/opsolve/resolver/internal/wording"
)

// patience is how many steps in a row may only repeat earlier changes. Loops of
// different lengths bring a state back only after their least common multiple.
const patience = 1000

// A move is a change, as far as it tells one upgrade from another.
type move struct {
	catalog       entity.CatalogKey
	pkg, from, to string
}

func moveOf(c resolver.Change) move { return move{c.Catalog, c.Package, c.Replaces, c.Bundle} }

// A loopFinder watches the steps of a path. A step that only repeats earlier
// changes raises a suspicion, which a state that comes back proves. Less will
// not do: an operator can go round once more, and then be held by a requirement.
type loopFinder struct {
	steps   int
	made    map[move]int // the last step that made it, from 0, but for those under suspicion
	suspect *suspicion
}

// A suspicion is a run of steps that only repeat earlier changes.
type suspicion struct {
	step   int              // its first, from 0
	result *resolver.Result // which gave that step
	states map[string]bool
}

// loops takes the result that gives the next step, and reports whether the path never ends.
func (l *loopFinder) loops(next *resolver.Result) bool {
	step := l.steps
	l.steps++
	if !l.onlyRepeats(next.Changes) {
		for _, c := range next.Changes {
			l.made[moveOf(c)] = step
		}
		l.suspect = nil
		return false
	}
	if l.suspect == nil {
		l.suspect = &suspicion{step: step, result: next, states: map[string]bool{}}
	}
	var state strings.Builder
	for _, s := range next.Subscriptions {
		fmt.Fprintf(&state, "%q", s.Installed)
	}
	if l.suspect.states[state.String()] {
		return true
	}
	l.suspect.states[state.String()] = true
	return len(l.suspect.states) > patience
}

func (l *loopFinder) onlyRepeats(changes []resolver.Change) bool {
	for _, c := range changes {
		if _, made := l.made[moveOf(c)]; !made {
			return false
		}
	}
	return true
}

// cut returns the steps before the path began to repeat itself, the result
// after them, and an error that names the bundles of one operator's loop.
func (l *loopFinder) cut(steps []Step) ([]Step, *resolver.Result, error) {
	steps, end := steps[:l.suspect.step], l.suspect.result
	again := moveOf(end.Changes[0])
	var round []string
	for _, step := range steps[l.made[again]:] {
		for _, c := range step.Changes {
			if c.Package == again.pkg {
				round = append(round, printable.Line(c.Bundle))
			}
		}
	}
	const most = 8
	err := fmt.Errorf("%w through %s: step %d would repeat step %d; remove the edge or narrow the skipRange that leads back",
		ErrLoop, wording.Few(round, most), len(steps)+1, l.made[again]+1)
	end.Outcome, end.Error = resolver.Partial, strings.TrimSuffix(err.Error()+"; "+end.Error, "; ")
	return steps, end, err
}
