package main

import (
	"fmt"
	"strings"

	"github.com/opsolve/opsolve/internal/printable"
)

// plansText lists each namespace's writes, each with its reason below it.
func plansText(plans []*namespacePlan) string {
	if len(plans) == 0 {
		return "Nothing to plan: there is no Subscription and no CSV.\n"
	}
	texts := make([]string, len(plans))
	for i, plan := range plans {
		texts[i] = plan.text()
	}
	return strings.Join(texts, "\n")
}

func (n *namespacePlan) text() string {
	var text strings.Builder
	line := func(indent int, format string, args ...any) {
		fmt.Fprintf(&text, "%*s%s\n", indent, "", printable.Line(fmt.Sprintf(format, args...)))
	}
	switch len(n.Actions) {
	case 0:
		line(0, "%s: nothing to write", n.Namespace)
	case 1:
		line(0, "%s: 1 write", n.Namespace)
	default:
		line(0, "%s: %d writes", n.Namespace, len(n.Actions))
	}
	for _, action := range n.Actions {
		line(2, "%s %s %s", action.Verb, action.Object.GetObjectKind().GroupVersionKind().Kind, action.Object.GetName())
		line(6, "%s", action.Reason)
	}
	if len(n.Failing) > 0 {
		line(2, "ResolutionFailed stands on Subscription %s", strings.Join(n.Failing, ", "))
	}
	return text.String()
}
