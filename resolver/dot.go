package resolver

import (
	"fmt"

	"github.com/opsolve/opsolve/constraints"
	"github.com/opsolve/opsolve/internal/graph"
)

// DOT returns the result as a Graphviz graph: which Subscription takes and
// which bundle requires each new bundle, and each conflict as a tree that ends
// in its first fix.
func (r *Result) DOT() string {
	g := graph.New(r.Namespace + ": " + string(r.Outcome))
	if r.Error != "" {
		g.Node("error", graph.Bad, r.Error)
	}
	r.drawSolution(g)
	for i, c := range r.Conflicts {
		c.draw(g, i)
	}
	return g.String()
}

func (r *Result) drawSolution(g *graph.Graph) {
	for _, c := range r.Changes {
		g.Node("bundle "+c.Bundle, graph.Good, c.Bundle, c.Catalog.String()+", channel "+c.Channel)
	}
	installed := func(name string) string {
		g.Node("bundle "+name, graph.Plain, name, "installed")
		return "bundle " + name
	}
	for _, s := range r.Subscriptions {
		if s.State == Failed && r.Error == "" {
			continue // a conflict shows it
		}
		g.Node("subscription "+s.Name, graph.Root, "Subscription "+s.Name, string(s.State))
		if s.Bundle != "" {
			g.Edge("subscription "+s.Name, installed(s.Bundle), graph.Solid, "")
		}
	}
	for _, c := range r.Changes {
		if c.Replaces != "" {
			g.Edge("bundle "+c.Bundle, installed(c.Replaces), graph.Dashed, "replaces")
		}
		for _, d := range c.RequiredBy {
			g.Edge(installed(d.Bundle), "bundle "+c.Bundle, graph.Solid, d.Requirement)
		}
	}
}

func (c Conflict) draw(g *graph.Graph, number int) {
	var ancestors []string
	for i, f := range c.Facts {
		id := fmt.Sprint("fact ", number, " ", i)
		look := graph.Bad
		switch {
		case f.Kind == constraints.Subscribed:
			look = graph.Root
		case f.Kind == constraints.UnlinkedCSV, f.Kind == constraints.IsolatedCSV, f.Kind == constraints.Requires && len(f.Providers) > 0:
			look = graph.Plain
		}
		g.Node(id, look, f.Message)
		if ancestors = ancestors[:min(max(f.Depth, 0), len(ancestors))]; len(ancestors) > 0 {
			g.Edge(ancestors[len(ancestors)-1], id, graph.Solid, "")
		}
		ancestors = append(ancestors, id)
	}
	if len(c.Fixes) > 0 && len(ancestors) > 0 {
		id, lines := fmt.Sprint("fix ", number), []string{"Fix: " + c.Fixes[0].Message}
		if c.Hint != "" && c.Fixes[0].deletes() {
			lines = []string{"Hint: " + c.Hint, "Or: " + c.Fixes[0].Message}
		}
		g.Node(id, graph.Good, lines...)
		g.Edge(ancestors[len(ancestors)-1], id, graph.Dashed, "")
	}
}
