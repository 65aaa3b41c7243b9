package constraints

import "slices"

// A layout orders the steps of a conflict as a reader would follow them: from a
// Subscription down through what it needs, and from a clash there back up to
// the other side.
type layout struct {
	steps []*step
	// The steps that bear on each item: its requirements and bans; its clashes; and all.
	constraining, clashing, touching map[*Item][]*step
}

func newLayout(steps []*step) layout {
	l := layout{steps, map[*Item][]*step{}, map[*Item][]*step{}, map[*Item][]*step{}}
	for _, s := range steps {
		byKind := l.constraining
		if s.kind == OnePerPackage || s.kind == OnePerAPI {
			byKind = l.clashing
		}
		for _, it := range s.subjects {
			byKind[it] = append(byKind[it], s)
			l.touching[it] = append(l.touching[it], s)
		}
		for _, it := range s.options {
			l.touching[it] = append(l.touching[it], s)
		}
	}
	return l
}

// opening returns the Subscription from which most can be told on the way down,
// or the first step if there is no Subscription.
func (l layout) opening() *step {
	best, most := l.steps[0], 0
	for _, s := range l.steps {
		if s.demand == nil || s.demand.subscription == nil {
			continue
		}
		reached := l.descend(s)
		if len(reached) > most {
			best, most = s, len(reached)
		}
		for _, r := range reached {
			r.placed, r.depth, r.children = false, 0, nil
		}
	}
	return best
}

// arrange gives each step its depth below root, and returns them in reading order.
func (l layout) arrange(root *step) []*step {
	down := l.descend(root)
	slices.Reverse(down) // a clash is told once the reader has met all that leads to it
	clashes := grow(down, optionsOf, l.clashing)[len(down):]
	grow(append(grow(clashes, itemsIn, l.touching), down...), itemsIn, l.touching)

	ordered := make([]*step, 0, len(l.steps))
	var visit func(*step)
	visit = func(s *step) {
		ordered = append(ordered, s)
		for _, child := range s.children {
			visit(child)
		}
	}
	visit(root)
	return ordered
}

// descend places root, and the requirements and bans that its options lead to.
func (l layout) descend(root *step) []*step {
	root.placed = true
	return grow([]*step{root}, optionsOf, l.constraining)
}

// grow hangs on each step of queue the unplaced steps that its items lead to,
// breadth first, and returns the queue with those added.
func grow(queue []*step, items func(*step) []*Item, next map[*Item][]*step) []*step {
	for i := 0; i < len(queue); i++ {
		for _, it := range items(queue[i]) {
			for _, s := range next[it] {
				if !s.placed {
					s.placed, s.depth = true, queue[i].depth+1
					queue[i].children = append(queue[i].children, s)
					queue = append(queue, s)
				}
			}
		}
	}
	return queue
}

func optionsOf(s *step) []*Item { return s.options }

func itemsIn(s *step) []*Item { return slices.Concat(s.subjects, s.options) }
