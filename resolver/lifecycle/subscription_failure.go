package lifecycle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/resolver"
)

// The reasons of the condition ResolutionFailed.
const (
	reasonUnsatisfiable   = "ConstraintsNotSatisfiable"
	reasonResolutionError = "ErrorPreventedResolution"
)

// setResolutionFailed says why s cannot be resolved. While replacing, an old
// CSV and its successor conflict as a matter of course, which is no failure.
func (p *subscriptionPass) setResolutionFailed(s *subscription, replacing bool) {
	switch {
	case replacing || p.resolves(s):
		s.next.RemoveConditions(v1alpha1.SubscriptionResolutionFailed)
	case !p.relinked:
		reason, message := p.failure(s)
		p.setCondition(s, v1alpha1.SubscriptionResolutionFailed, reason, message)
	}
}

// replacementUnderWay reports whether some CSV is being replaced, by way of any
// number of others, by one that has not failed.
func (p *subscriptionPass) replacementUnderWay() bool {
	for _, csv := range p.csvs {
		old := p.chains.CSV(csv.Spec.Replaces)
		if old != nil && old != csv && csv.Status.Phase != v1alpha1.CSVPhaseFailed && p.chains.Successor(csv.Name) == nil {
			return true
		}
	}
	return false
}

// failure returns the reason and message of ResolutionFailed for s.
func (p *subscriptionPass) failure(s *subscription) (reason, message string) {
	if p.soleGroup() == nil {
		return reasonResolutionError, p.groupCountMessage()
	}
	result := p.Result
	own := slices.DeleteFunc(slices.Clone(result.Conflicts), func(c resolver.Conflict) bool {
		return !slices.Contains(c.Subscriptions, s.Name)
	})
	switch {
	case len(own) > 0:
		return reasonUnsatisfiable, conflictsMessage(own, false)
	case result.Outcome == resolver.Errored:
		return reasonResolutionError, cmp.Or(result.Error, s.resolution.Message)
	case result.Outcome == resolver.Partial && s.resolution.State == resolver.Blocked: // a CSV that was set aside blocks it
		return reasonUnsatisfiable, "constraints not satisfiable: " + s.resolution.Message
	case len(result.Conflicts) > 0 && s.resolution.State != resolver.Failed:
		return reasonUnsatisfiable, conflictsMessage(result.Conflicts, true)
	case strings.Contains(s.resolution.Message, result.Error): // the message already names the unreadable catalog
		return reasonResolutionError, s.resolution.Message
	default:
		return reasonResolutionError, s.resolution.Message + ": " + result.Error
	}
}

func (p *subscriptionPass) groupCountMessage() string {
	var names []string
	for _, group := range p.Request.OperatorGroups {
		if group != nil {
			names = append(names, group.Name)
		}
	}
	if len(names) == 0 {
		return fmt.Sprintf("namespace %s has no OperatorGroup, and needs exactly one", p.Request.Namespace)
	}
	slices.Sort(names)
	return fmt.Sprintf("namespace %s has %d OperatorGroups (%s), and needs exactly one", p.Request.Namespace, len(names), strings.Join(names, ", "))
}

// conflictsMessage gives each conflict's summary and first fix. A bystander is a
// Subscription that is in none of the conflicts, so its message also says whose
// conflict blocks it.
func conflictsMessage(conflicts []resolver.Conflict, bystander bool) string {
	var sentences []string
	add := func(text string) { sentences = append(sentences, strings.TrimSuffix(text, ".")+".") }
	for _, c := range conflicts {
		switch {
		case !bystander:
			add(c.Summary)
		case len(c.Subscriptions) == 0:
			add("blocked by the installed CSVs: " + c.Summary)
		default:
			add("blocked by the failure of Subscription " + strings.Join(c.Subscriptions, ", ") + ": " + c.Summary)
		}
		if len(c.Fixes) > 0 {
			add("Fix: " + c.Fixes[0].Message)
		}
	}
	return "constraints not satisfiable: " + strings.Join(sentences, " ")
}
