package graph

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestGraph(t *testing.T) {
	g := New("title")
	g.Node(`a"`, Good, "one", "two")
	g.Node("b", Plain, "three")
	g.Node(`a"`, Bad, "again")
	g.Edge("b", `a"`, Dashed, "to")
	assert.Equal(t, `digraph {
  label="title"; labelloc=t; fontname=Helvetica
  node [shape=box, style="rounded,filled", fontname=Helvetica, fontsize=11]
  edge [fontname=Helvetica, fontsize=9]
  n0 [label="one\ntwo", fillcolor="#dcf2dc"]
  n1 [label="three", fillcolor="#f2f2f2"]
  n1 -> n0 [label="to", style=dashed]
}
`, g.String())
}

func TestLabel(t *testing.T) {
	for name, test := range map[string]struct{ text, want string }{
		"a way out":          {`"]; n9 [image="x`, `"\"]; n9 [image=\"x"`},
		"Graphviz's escapes": {`\N\`, `"\\N\\"`},
		"an entity":          {"&#27;", `"&amp;#27;"`},
		"controls":           {"a\nb\x1b", `"a b\\x1b"`},
		"many words":         {strings.Repeat("x", labelWidth-1) + " word", `"` + strings.Repeat("x", labelWidth-1) + `\nword"`},
		"too long":           {strings.Repeat("x", 2*longestLabel), `"` + strings.Repeat("x", longestLabel-3) + `..."`},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, test.want, label(test.text)) })
	}
}
