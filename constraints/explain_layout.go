package constraints

import "slices"

// A layout orders the steps of a conflict as a tree that a reader can follow. It
// goes from a Subscription down through its requirements to a clash, and from
// there up the other side:
//
//	Subscription app asks for app 2.0.0
//	  app 2.0.0 requires db 2.x
//	    only one db can run
//	      db 1.0.0 is installed and must stay
type layout struct {
	steps []*step

	// The steps by the items that they mention.
	constraining map[*Item][]*step // the item's requirements and bans
	clashing     map[*Item][]*step // its OnePerPackage and OnePerAPI steps
	touching     map[*Item][]*step // every step that has it as a subject or an option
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

// bestRoot returns the Subscription's step from which requirements and bans lead
// to the most steps, or the first step if the conflict has no Subscription.
func (l layout) bestRoot() *step {
	best, most := l.steps[0], 0
	for _, s := range l.steps {
		if s.demand == nil || s.demand.subscription == nil {
			continue
		}
		reached := l.descend(s)
		if len(reached) > most {
			best, most = s, len(reached)
		}
		for _, r := range reached { // undo the trial
			r.placed, r.depth, r.children = false, 0, nil
		}
	}
	return best
}

// arrange gives each step its depth below root, and returns them in reading order.
func (l layout) arrange(root *step) []*step {
	down := l.descend(root)
	slices.Reverse(down) // attach a clash to the deepest step, after all that leads to it
	clashes := attach(down, optionsOf, l.clashing)[len(down):]
	// Place the remaining steps, below a clash if possible.
	attach(append(attach(clashes, itemsIn, l.touching), down...), itemsIn, l.touching)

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
// It returns the steps that it placed.
func (l layout) descend(root *step) []*step {
	root.placed = true
	return attach([]*step{root}, optionsOf, l.constraining)
}

// attach extends the tree breadth first. For each step in queue, the unplaced
// steps that next lists for its items become its children and join the queue.
// It returns the whole queue.
func attach(queue []*step, items func(*step) []*Item, next map[*Item][]*step) []*step {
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
