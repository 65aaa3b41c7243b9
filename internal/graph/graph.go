// Package graph writes Graphviz graphs. It escapes all text, so that a name from a
// catalog cannot change the graph's structure.
package graph

import (
	"fmt"
	"strings"

	"github.com/mitchellh/go-wordwrap"

	"github.com/opsolve/opsolve/internal/printable"
)

// A Look is the attributes of a node or an edge.
type Look string

// The looks of nodes, then of edges.
const (
	Plain Look = `fillcolor="#f2f2f2"`
	Root  Look = `fillcolor="#dbe9fa"`
	Good  Look = `fillcolor="#dcf2dc"`
	Bad   Look = `fillcolor="#fadcdc"`

	Solid  Look = `style=solid`
	Dashed Look = `style=dashed`
	Dotted Look = `style=dotted`
)

const (
	labelWidth   = 44
	longestLabel = 1000 // Graphviz rejects very long strings
)

// A Graph is a directed graph. Its nodes are numbered, so that names appear only in labels.
type Graph struct {
	body  strings.Builder
	nodes map[string]int
}

// New returns an empty graph.
func New(title string) *Graph {
	g := &Graph{nodes: map[string]int{}}
	fmt.Fprintf(&g.body, "digraph {\n  label=%s; labelloc=t; fontname=Helvetica\n", label(title))
	g.body.WriteString("  node [shape=box, style=\"rounded,filled\", fontname=Helvetica, fontsize=11]\n")
	g.body.WriteString("  edge [fontname=Helvetica, fontsize=9]\n")
	return g
}

// Node adds a node, unless there is one with that id.
func (g *Graph) Node(id string, look Look, lines ...string) {
	if _, ok := g.nodes[id]; !ok {
		g.nodes[id] = len(g.nodes)
		fmt.Fprintf(&g.body, "  n%d [label=%s, %s]\n", g.nodes[id], label(lines...), look)
	}
}

// Edge joins two nodes that have been added.
func (g *Graph) Edge(from, to string, look Look, text string) {
	fmt.Fprintf(&g.body, "  n%d -> n%d [label=%s, %s]\n", g.nodes[from], g.nodes[to], label(text), look)
}

func (g *Graph) String() string { return g.body.String() + "}\n" }

// escaper also covers "&", since Graphviz reads character entities in plain labels.
var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\n", `\n`)

func label(lines ...string) string {
	wrapped := make([]string, len(lines))
	for i, line := range lines {
		wrapped[i] = wordwrap.WrapString(printable.Clip(printable.Line(line), longestLabel), labelWidth)
	}
	return `"` + escaper.Replace(strings.Join(wrapped, "\n")) + `"`
}
