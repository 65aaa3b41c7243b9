package planner

// A queue is a priority queue of nodes, for container/heap.
type queue struct {
	nodes  []*node
	order  func(a, b *node) int
	pushed int
}

func (q *queue) Len() int           { return len(q.nodes) }
func (q *queue) Less(i, j int) bool { return q.order(q.nodes[i], q.nodes[j]) < 0 }
func (q *queue) Swap(i, j int)      { q.nodes[i], q.nodes[j] = q.nodes[j], q.nodes[i] }

func (q *queue) Push(n any) {
	q.nodes = append(q.nodes, n.(*node))
	q.pushed++
}

func (q *queue) Pop() any {
	last := q.nodes[len(q.nodes)-1]
	q.nodes = q.nodes[:len(q.nodes)-1]
	return last
}
