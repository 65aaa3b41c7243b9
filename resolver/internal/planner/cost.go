package planner

import "slices"

// A cost ranks plans. Its parts are in order of importance, and lower is better.
type cost [parts]int

const (
	switches        = iota
	failures        // Subscriptions that fail on arrival at a version
	approvals       // of InstallPlans
	earlyApprovals  // for each approval, the number of versions still to come
	unlikeNames     // switches to a channel that is not named like the old one
	notDefault      // switches to a channel that is not the default
	distance        // for each switch, how many of the package's heads are lower than the new channel's
	delayedSwitches // for each switch, the number of versions already left
	parts
)

// impossible is the cost of a plan that does not exist.
var impossible = cost{switches: 1 << 30}

func (c cost) plus(other cost) cost {
	if c == impossible || other == impossible {
		return impossible
	}
	for i := range c {
		c[i] += other[i]
	}
	return c
}

func (c cost) compare(other cost) int { return slices.Compare(c[:], other[:]) }

func cheaper(a, b cost) cost {
	if b.compare(a) < 0 {
		return b
	}
	return a
}

// together returns a lower bound for two sets of operators, given one for each.
// Costs add up, except that one approval serves both sets.
func together(a, b cost) cost {
	sum := a.plus(b)
	if sum == impossible {
		return sum
	}
	if slices.Compare(a[approvals:unlikeNames], b[approvals:unlikeNames]) < 0 {
		a = b
	}
	copy(sum[approvals:unlikeNames], a[approvals:unlikeNames])
	return sum
}

func (ns *namespace) approvalCost(version int) cost {
	return cost{approvals: 1, earlyApprovals: ns.last() - version}
}
