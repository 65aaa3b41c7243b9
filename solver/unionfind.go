package solver

// Components finds the connected components of a graph whose nodes are numbered
// from 0. The solver uses it to search independent pieces of a problem
// separately, and callers can split their own work in the same way.
//
// In the zero Components, every node is a component of its own. Its methods
// panic on a negative node, and are not safe for concurrent use.
type Components struct {
	parent []int // a union-find forest; a root is its own parent
}

// Join adds an edge between the nodes a and b.
func (c *Components) Join(a, b int) {
	for node := len(c.parent); node <= max(a, b); node++ {
		c.parent = append(c.parent, node)
	}
	a, b = c.Find(a), c.Find(b)
	c.parent[max(a, b)] = min(a, b)
}

// Find returns the lowest node that is connected to node, which may be node
// itself. Two nodes are connected exactly when Find returns the same for both.
func (c *Components) Find(node int) int {
	for node < len(c.parent) && c.parent[node] != node {
		c.parent[node] = c.parent[c.parent[node]] // halve the path for later calls
		node = c.parent[node]
	}
	return node
}
