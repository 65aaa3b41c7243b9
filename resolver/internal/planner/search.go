package planner

import (
	"cmp"
	"container/heap"
	"context"
	"encoding/binary"
	"slices"
)

// A node is a point of the search, with the way to it.
//
// Channels are decided for one Subscription at a time, so that a node has a few
// children rather than one for each set of switches. A round begins before the
// first Subscription, and after the last it ends with a step or the next version.
type node struct {
	version int
	states  []*state // as search.goals
	// group and member say which Subscription is to be decided.
	// Group is beginRound before the first, and len(states) after the last.
	group, member int

	parent *node
	action action // from parent
	cost   cost   // so far
	total  cost   // cost, and the estimate for the rest
	serial int
}

const beginRound = -1

type action uint8

const (
	noAction action = iota
	switchChannel
	takeStep
	nextVersion
)

// A search looks for one plan for some groups. There are several only in a Manual
// namespace, where groups share their approvals. Its errors are the resolver's.
type search struct {
	*namespace
	goals []*goal
	queue queue
	best  map[string]cost // the lowest cost with which a node was queued
}

// A finding is the result of a search.
type finding struct {
	end *node // of the plan; nil if none was found
	// proven means that the plan is the best one, or that none exists.
	proven bool
}

// search returns the best plan. If that takes too long, it settles for any plan.
func (ns *namespace) search(ctx context.Context, goals ...*goal) (finding, error) {
	found, err := (&search{namespace: ns, goals: goals, queue: queue{order: bestFirst}}).run(ctx)
	if err != nil || found.proven {
		return found, err
	}
	found, err = (&search{namespace: ns, goals: goals, queue: queue{order: nearestFirst}}).run(ctx)
	found.proven = found.proven && found.end == nil
	return found, err
}

// bestFirst is the order of A*. Among equals it goes deep, which leads straight to the goal when the estimate is exact.
func bestFirst(a, b *node) int {
	return cmp.Or(a.total.compare(b.total), cmp.Compare(b.cost[switches], a.cost[switches]), cmp.Compare(b.serial, a.serial))
}

// nearestFirst prefers the node with the fewest switches to go, whatever it has cost.
func nearestFirst(a, b *node) int {
	return cmp.Or(cmp.Compare(a.total[switches]-a.cost[switches], b.total[switches]-b.cost[switches]), bestFirst(a, b))
}

func (s *search) run(ctx context.Context) (finding, error) {
	s.best = map[string]cost{}
	root, until := node{group: beginRound}, 0
	for _, g := range s.goals {
		root.states, until = append(root.states, g.start), max(until, g.until)
	}
	s.push(root)
	for expanded := 0; s.queue.Len() > 0; {
		n := heap.Pop(&s.queue).(*node)
		switch {
		case n.version == until:
			return finding{end: n, proven: true}, nil
		case s.best[n.key()] != n.cost: // a cheaper way was found meanwhile
			continue
		case expanded == s.Limit:
			return finding{}, nil
		}
		expanded++
		if err := cmp.Or(ctx.Err(), s.expand(ctx, n)); err != nil {
			return finding{}, err
		}
	}
	return finding{proven: true}, nil
}

func (n *node) key() string {
	key := make([]byte, 0, 64)
	for _, number := range [...]int{n.version, n.group, n.member} {
		key = binary.AppendVarint(key, int64(number))
	}
	for _, s := range n.states {
		key = binary.AppendVarint(key, int64(s.id))
	}
	return string(key)
}

func (s *search) push(n node) {
	var rest cost
	for i, g := range s.goals {
		rest = together(rest, g.estimate(n.states[i], n.version))
	}
	if rest == impossible {
		return
	}
	key := n.key()
	if known, seen := s.best[key]; seen && known.compare(n.cost) <= 0 {
		return
	}
	s.best[key], n.total, n.serial = n.cost, n.cost.plus(rest), s.queue.pushed
	heap.Push(&s.queue, &n)
}

// active reports whether the i'th group still takes part on a version.
func (s *search) active(i, version int) bool { return version < s.goals[i].until }

func (s *search) expand(ctx context.Context, n *node) error {
	if n.group == beginRound {
		if !s.manual {
			if o, err := n.states[0].outcome(ctx, n.version); err != nil || o.moves() {
				return cmp.Or(err, s.step(ctx, n)) // OLM leaves no time for a switch
			}
		}
		s.push(s.nextDecision(n, 0, 0))
		return nil
	}
	if n.group == len(n.states) {
		return cmp.Or(s.step(ctx, n), s.advance(ctx, n))
	}

	keep := s.nextDecision(n, n.group, n.member+1)
	m := n.states[n.group].members[n.member]
	for _, c := range slices.Backward(m.choices(m.channel, n.version)) { // of equals, the last one pushed wins
		child := keep
		child.action, child.cost, child.states = switchChannel, n.cost.plus(c.cost), slices.Clone(n.states)
		child.states[n.group] = n.states[n.group].withChannel(n.member, c.channel)
		s.push(child)
	}
	s.push(keep)
	return nil
}

// nextDecision returns the child of n at the first Subscription, from the given one on, that has a choice.
func (s *search) nextDecision(n *node, group, member int) node {
	child := node{version: n.version, states: n.states, group: len(n.states), parent: n, cost: n.cost}
	for ; group < len(n.states); group, member = group+1, 0 {
		for members := n.states[group].members; s.active(group, n.version) && member < len(members); member++ {
			if len(members[member].choices(members[member].channel, n.version)) > 0 {
				child.group, child.member = group, member
				return child
			}
		}
	}
	return child
}

// step queues the child in which OLM's next InstallPlan has run, if a plan may let it run.
func (s *search) step(ctx context.Context, n *node) error {
	child := node{version: n.version, states: slices.Clone(n.states), group: beginRound, parent: n, action: takeStep, cost: n.cost}
	for i, state := range n.states {
		if !s.active(i, n.version) {
			continue
		}
		o, err := state.outcome(ctx, n.version)
		if err != nil || o.fails() || o.refused() {
			return err
		}
		if o.moves() {
			child.states[i] = o.next
		}
	}
	if s.manual {
		child.cost = child.cost.plus(s.approvalCost(n.version))
	}
	if !slices.Equal(child.states, n.states) {
		s.push(child)
	}
	return nil
}

// advance queues the child on the next version, if the cluster may go on.
func (s *search) advance(ctx context.Context, n *node) error {
	child := node{version: n.version + 1, states: n.states, group: beginRound, parent: n, action: nextVersion, cost: n.cost}
	for i, state := range n.states {
		if !s.active(i, n.version) {
			continue
		}
		if s.goals[i].estimate(state, child.version) == impossible {
			return nil
		}
		if obstacles, err := state.obstacles(ctx, n.version); err != nil || len(obstacles) > 0 {
			return err
		}
	}
	for i, state := range n.states {
		if s.active(i, child.version) {
			failing, err := state.failing(ctx, child.version)
			if err != nil {
				return err
			}
			child.cost[failures] += failing
		}
	}
	s.push(child)
	return nil
}

// failing counts the Subscriptions whose channel a version lacks. Any other failure to resolve counts as one.
func (s *state) failing(ctx context.Context, version int) (count int, err error) {
	for _, m := range s.members {
		if len(m.subscribed(m.channel, version)) == 0 {
			count++
		}
	}
	if count > 0 {
		return count, nil
	}
	o, err := s.outcome(ctx, version)
	if err != nil || !o.fails() {
		return 0, err
	}
	return 1, nil
}
