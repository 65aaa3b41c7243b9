package lifecycle

import (
	"fmt"
	"slices"
)

// plansKept is how many of the newest plans are kept whatever their state.
const plansKept = 5

// deletePlans deletes the superseded plans, and old finished plans that nothing refers to.
func (p *subscriptionPass) deletePlans() []Action {
	referred := map[string]bool{}
	for _, s := range p.subs {
		referred[referredPlan(&s.Status)] = true
		referred[referredPlan(s.next)] = true
	}

	var actions []Action
	newer := 0
	for _, plan := range slices.Backward(p.plans) {
		reason := p.superseded[plan]
		if reason == "" {
			if newer++; newer <= plansKept || !planFinished(plan) || referred[plan.Name] || p.blocking[plan] {
				continue
			}
			reason = fmt.Sprintf("it is finished, no Subscription refers to it, and %d newer plans are kept", plansKept)
		}
		actions = append(actions, p.planAction(Delete, plan.DeepCopy(), reason))
	}
	slices.Reverse(actions)
	return actions
}
