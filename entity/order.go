package entity

import (
	"fmt"
	"slices"
	"strings"
)

// order finds the channel's head and its offered entries. It returns the
// defects of the upgrade graph, and leaves Head nil if they break the channel.
func (c *Channel) order() []Defect {
	if len(c.Entries) == 0 {
		return []Defect{{Kind: EmptyChannel, Message: "it has no entries"}}
	}
	superseded := make(map[string]bool, len(c.Entries)) // replaced or skipped by another entry
	skipped := map[string]bool{}
	for _, e := range c.Entries {
		superseded[e.Replaces] = superseded[e.Replaces] || e.Replaces != e.Name
		for _, name := range e.Skips {
			skipped[name] = true
			superseded[name] = superseded[name] || name != e.Name
		}
	}
	var heads []string
	for _, e := range c.Entries {
		if !superseded[e.Name] {
			heads = append(heads, e.Name)
		}
	}

	cycles := c.cycles()
	// OLM never notices a cycle if all its entries are skipped and the walk from the head avoids it.
	breaking := slices.IndexFunc(cycles, func(cycle []string) bool {
		return slices.ContainsFunc(cycle, func(name string) bool { return !skipped[name] })
	})
	if len(heads) == 1 && breaking < 0 {
		walk, reentered := c.walkFrom(c.byName[heads[0]])
		if reentered == nil {
			c.setOrder(walk, skipped)
		} else {
			breaking = slices.IndexFunc(cycles, func(cycle []string) bool { return slices.Contains(cycle, reentered.Name) })
		}
	}

	var defects []Defect
	if len(heads) > 1 {
		defects = append(defects, Defect{Kind: MultipleHeads, Message: fmt.Sprintf("it has %d heads: %s", len(heads), strings.Join(heads, ", "))})
	}
	if len(cycles) > 0 {
		defects = append(defects, Defect{Kind: Cycle, Message: "its edges form a cycle: " + strings.Join(cycles[max(breaking, 0)], " replaces ")})
	} else if len(heads) == 0 {
		defects = append(defects, Defect{Kind: Cycle, Message: "it has no head: its skips form a cycle, so every entry is replaced or skipped"})
	}
	return defects
}

// walkFrom returns the entries from head along their replaces edges. If the
// walk runs into a cycle, it also returns the entry that it met twice.
func (c *Channel) walkFrom(head *Entry) (walk []*Entry, reentered *Entry) {
	walk = make([]*Entry, 0, len(c.Entries))
	for e := head; e != nil; e = c.predecessor(e) {
		if len(walk) == len(c.Entries) { // only a cycle makes a walk longer than the channel
			return walk, e
		}
		walk = append(walk, e)
	}
	return walk, nil
}

// setOrder sets the head, marks the offered entries, and moves the walk to the front of Entries.
func (c *Channel) setOrder(walk []*Entry, skipped map[string]bool) {
	c.Head = walk[0]
	walked := make(map[*Entry]bool, len(walk))
	for _, e := range walk {
		walked[e] = true
		if e.Offered = e.Bundle != nil && !skipped[e.Name]; e.Offered {
			c.offered = append(c.offered, e)
		}
	}
	c.Entries = slices.Concat(walk, slices.DeleteFunc(c.Entries, func(e *Entry) bool { return walked[e] }))
}

// predecessor returns the entry that e replaces, or nil.
func (c *Channel) predecessor(e *Entry) *Entry {
	if e.Replaces == "" {
		return nil
	}
	return c.byName[e.Replaces]
}

// cycles returns the cycles of replaces edges. Each is a list of names that
// ends as it starts, such as a, b, a.
func (c *Channel) cycles() [][]string {
	var cycles [][]string
	reachedFrom := make(map[*Entry]*Entry, len(c.Entries))
	for _, start := range c.Entries {
		if reachedFrom[start] != nil {
			continue
		}
		e := start
		for ; e != nil && reachedFrom[e] == nil; e = c.predecessor(e) {
			reachedFrom[e] = start
		}
		if e == nil || reachedFrom[e] != start { // the chain ended, or joined one that was followed earlier
			continue
		}
		names := []string{e.Name}
		for next := c.predecessor(e); next != e; next = c.predecessor(next) {
			names = append(names, next.Name)
		}
		cycles = append(cycles, append(names, e.Name))
	}
	return cycles
}
