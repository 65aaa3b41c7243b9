package resolver

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/constraints"
	"github.com/opsolve/opsolve/internal/printable"
	"github.com/opsolve/opsolve/resolver/internal/wording"
)

// fix puts edits of ns into words and commands. If after has a solution, the
// message also says what the edited Subscription then gets.
func (ns namespace) fix(edits []Edit, after attempt) Fix {
	l := ns.link()
	fix := Fix{Edits: slices.Clone(edits)}
	var steps []string
	for i, e := range edits {
		fix.Edits[i].Command = ns.command(e)
		steps = append(steps, step(e, i > 0))
	}
	fix.Message = wording.List(steps, 0, "and")

	first := edits[0]
	switch {
	case !isDeletion(first):
		fix.Message += after.outcomeFor(first.Name, "; it then ")
	case slices.ContainsFunc(edits, func(e Edit) bool { return e.Kind == DeleteCSV }):
		fix.Message += ", which stops the running operator"
		if i := ns.csvIndex(first.Name); first.Kind == DeleteCSV && i >= 0 && l.csvs[i].ReplacedBy != "" && l.csvs[i].ReplacementPhase != string(v1alpha1.CSVPhaseFailed) {
			fix.Message = "wait for " + l.csvs[i].ReplacedBy + " to succeed; only if it is stuck, " + fix.Message
		}
		for i, s := range ns.subscriptions {
			if len(edits) == 1 && l.linked[i] != nil && l.installedName(i) == first.Name {
				fix.Message += after.outcomeFor(s.Name, "; Subscription "+s.Name+" then ")
			}
		}
	default:
		i := slices.IndexFunc(ns.subscriptions, func(s subscription) bool { return s.Name == first.Name })
		if name := l.installedName(i); name != "" {
			fix.Message += ", which stops upgrades of " + name + " but leaves it running"
		} else {
			fix.Message += ", which stops nothing that is running"
		}
	}
	fix.Message = printable.Line(fix.Message)
	return fix
}

// step words an edit. A further edit of the same Subscription does not name it again.
func step(e Edit, further bool) string {
	who, whose := "Subscription "+e.Name, "the startingCSV of Subscription "+e.Name
	if further {
		who, whose = "it", "its startingCSV"
	}
	switch e.Kind {
	case LinkCSV:
		return "link " + who + " to " + e.Value
	case SetChannel:
		return "switch " + who + " to channel " + e.Value
	case SetSource:
		return "point " + who + " at catalog " + e.Value
	case SetStartingCSV:
		return "clear " + whose
	case DeleteSubscription:
		return "delete Subscription " + e.Name
	default:
		return "delete the CSV " + e.Name
	}
}

// outcomeFor says, after lead, what the named Subscription gets.
func (a attempt) outcomeFor(name, lead string) string {
	i := slices.IndexFunc(a.model.Subscriptions, func(s *constraints.Subscription) bool { return s.Name == name })
	if i < 0 || a.solution == nil {
		return ""
	}
	switch taken, _ := a.solution.Option(i); {
	case !taken.IsChange():
		return lead + "stays at " + taken.Bundle.Name
	case taken.Replaces != nil:
		return lead + "upgrades to " + taken.Bundle.Name
	default:
		return lead + "installs " + taken.Bundle.Name
	}
}

// command returns the kubectl command for an edit.
func (ns namespace) command(e Edit) string {
	const subscriptions = "subscriptions.operators.coreos.com"
	type fields = map[string]*string // a nil value removes the field
	patch := func(section string, values fields, flags ...string) string {
		body, _ := json.Marshal(map[string]fields{section: values}) // strings always marshal
		return ns.kubectl("patch", subscriptions, e.Name, append(flags, "--type=merge", "-p", printable.JSON(string(body)))...)
	}
	switch e.Kind {
	case LinkCSV:
		status := fields{"currentCSV": &e.Value, "installedCSV": &e.Value}
		if object := ns.subscription(e.Name).object; object.Status.LastUpdated.IsZero() {
			// The API server refuses a status without it.
			status["lastUpdated"] = new(time.Unix(max(0, object.CreationTimestamp.Unix()), 0).UTC().Format(time.RFC3339))
		}
		return patch("status", status, "--subresource=status")
	case SetChannel:
		return patch("spec", fields{"channel": &e.Value})
	case SetSource:
		namespace, name, _ := strings.Cut(e.Value, "/")
		return patch("spec", fields{"source": &name, "sourceNamespace": &namespace})
	case SetStartingCSV:
		return patch("spec", fields{"startingCSV": nil})
	case DeleteSubscription:
		return ns.kubectl("delete", subscriptions, e.Name)
	default:
		return ns.kubectl("delete", "clusterserviceversions.operators.coreos.com", e.Name)
	}
}

func (ns namespace) kubectl(verb, resource, name string, flags ...string) string {
	name = printable.Line(name) // no cluster has a name that this changes
	object := []string{resource, name}
	if strings.HasPrefix(name, "-") {
		object = []string{resource + "/" + name} // so that it cannot pass for a flag
	}
	return shellescape.QuoteCommand(slices.Concat([]string{"kubectl", "-n", printable.Line(ns.name), verb}, object, flags))
}
