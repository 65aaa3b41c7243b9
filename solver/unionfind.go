package solver

// A forest is a union-find structure over numbered nodes. It holds each node's
// parent, and a root is its own parent.
type forest []int

// newForest returns a forest in which no nodes are joined.
func newForest(nodes int) forest {
	f := make(forest, nodes)
	for node := range f {
		f[node] = node
	}
	return f
}

func (f forest) join(a, b int) {
	a, b = f.find(a), f.find(b)
	f[max(a, b)] = min(a, b)
}

// find returns the lowest node that is joined with node, which may be node itself.
func (f forest) find(node int) int {
	for f[node] != node {
		f[node] = f[f[node]] // halve the path for later calls
		node = f[node]
	}
	return node
}
