package remedy

import (
	"strings"
	"time"

	"github.com/opsolve/opsolve/internal/kubectl"
	"github.com/opsolve/opsolve/resolver/internal/state"
)

// command returns the kubectl command for an edit of an object in ns.
func command(ns state.Namespace, e state.Edit) string {
	subscription := kubectl.Object{Resource: kubectl.Subscriptions, Namespace: ns.Namespace, Name: e.Name}
	patchSpec := func(spec kubectl.Fields) string { return subscription.Patch(kubectl.Fields{"spec": spec}) }
	patchStatus := func(status kubectl.Fields) string {
		if object := ns.Subscriptions[ns.SubscriptionIndex(e.Name)].Object; object.Status.LastUpdated.IsZero() {
			// The API server refuses a status without this field. Any time will do.
			status["lastUpdated"] = time.Unix(max(0, object.CreationTimestamp.Unix()), 0).UTC().Format(time.RFC3339)
		}
		return subscription.PatchStatus(status)
	}

	switch e.Kind {
	case state.LinkCSV:
		return patchStatus(kubectl.Fields{"currentCSV": e.Value, "installedCSV": e.Value})
	case state.SetChannel:
		return patchSpec(kubectl.Fields{"channel": e.Value})
	case state.SetSource:
		namespace, name, _ := strings.Cut(e.Value, "/")
		return patchSpec(kubectl.Fields{"source": name, "sourceNamespace": namespace})
	case state.SetStartingCSV: // fixes only ever clear it
		return patchSpec(kubectl.Fields{"startingCSV": nil})
	case state.RemoveAnnotation:
		return subscription.RemoveAnnotation(e.Value)
	case state.ResetStatus:
		return patchStatus(kubectl.Fields{"state": nil, "currentCSV": nil, "installPlanRef": nil, "installplan": nil})
	case state.DeleteSubscription:
		return subscription.Delete()
	case state.DeleteCSV:
		return kubectl.Object{Resource: kubectl.CSVs, Namespace: ns.Namespace, Name: e.Name}.Delete()
	}
	return ""
}
