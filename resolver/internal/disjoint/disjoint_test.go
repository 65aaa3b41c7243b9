package disjoint

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSets(t *testing.T) {
	for name, test := range map[string]struct {
		edges [][2]int
		want  []int // Find of each node
	}{
		"no edges":         {nil, []int{0, 1, 2}},
		"a loop":           {[][2]int{{1, 1}}, []int{0, 1, 2}},
		"two components":   {[][2]int{{3, 1}, {4, 2}}, []int{0, 1, 2, 1, 2, 5}},
		"joined afterward": {[][2]int{{3, 1}, {4, 2}, {4, 3}}, []int{0, 1, 1, 1, 1, 5}},
		"a chain":          {[][2]int{{4, 3}, {3, 2}, {2, 1}, {1, 0}}, []int{0, 0, 0, 0, 0}},
	} {
		var c Sets
		for _, edge := range test.edges {
			c.Join(edge[0], edge[1])
		}
		for node, want := range test.want {
			assert.Equal(t, want, c.Find(node), "%s: node %d", name, node)
		}
	}
}
