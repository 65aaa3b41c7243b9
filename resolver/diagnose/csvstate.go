package diagnose

import (
	"slices"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
)

// aboutCSV records what a CSV that has not succeeded stops and explains. In an
// upgrade that is the whole namespace, because OLM's resolver finds the old and
// the new CSV in conflict until the new one succeeds.
func (ns *namespace) aboutCSV(d *draft, csv *v1alpha1.ClusterServiceVersion) {
	predecessors := ns.chains.Predecessors(csv)
	d.affects = append(d.affects, ns.operatorOf(csv)...)
	d.explains = append(append(d.explains, refOf(csv)), refsOf(predecessors)...)
	if len(predecessors) > 0 || ns.failure.mentions(csv.Name) && ns.failure.mentions(csv.Spec.Replaces) {
		d.halts(ns)
	}
}

// newCSVDraft starts a finding about a CSV, with its status as evidence.
func (ns *namespace) newCSVDraft(csv *v1alpha1.ClusterServiceVersion, trouble string) *draft {
	d := newDraft(refOf(csv), "%s %s.", refOf(csv), trouble)
	d.cite(d.object, csvStatus(csv))
	if old := ns.checks.Predecessor(csv); old != nil {
		d.cite(refOf(old), "it is being replaced, and goes by itself once "+csv.Name+" succeeds; deleting it would mend nothing")
	}
	ns.aboutCSV(d, csv)
	return d
}

func csvStatus(csv *v1alpha1.ClusterServiceVersion) string {
	return joined(string(csv.Status.Phase), string(csv.Status.Reason), csv.Status.Message)
}

// isUnexplained reports whether a CSV is on its way to Succeeded, and no earlier finding says why it is not there.
func (ns *namespace) isUnexplained(csv *v1alpha1.ClusterServiceVersion) bool {
	return !hasSucceeded(csv) && !ns.explained[refOf(csv)]
}

// hasSucceeded reports whether a CSV is Succeeded, or was until its replacement came.
func hasSucceeded(csv *v1alpha1.ClusterServiceVersion) bool {
	return slices.Contains([]v1alpha1.ClusterServiceVersionPhase{
		v1alpha1.CSVPhaseSucceeded, v1alpha1.CSVPhaseReplacing, v1alpha1.CSVPhaseDeleting,
	}, csv.Status.Phase)
}

func hasReason(csv *v1alpha1.ClusterServiceVersion, reasons ...v1alpha1.ConditionReason) bool {
	return slices.Contains(reasons, csv.Status.Reason)
}

type csvCondition = v1alpha1.ClusterServiceVersionCondition

// shortSuccess is the longest that a CSV can be Succeeded between two failures of one
// trouble. An operator that crashes at start-up is available for a moment each time.
const shortSuccess = 2 * time.Minute

// troubleHistory returns the states that a CSV has been through since it last
// worked, ending with the present one. A failing CSV may loop through Pending,
// InstallReady, Installing and Failed, so its present state alone always looks young.
func (ns *namespace) troubleHistory(csv *v1alpha1.ClusterServiceVersion) []csvCondition {
	status := csv.Status
	history := slices.Clone(status.Conditions)
	if n := len(history); n == 0 || history[n-1].Phase != status.Phase || history[n-1].Reason != status.Reason {
		history = append(history, csvCondition{Phase: status.Phase, Reason: status.Reason, LastTransitionTime: status.LastTransitionTime})
	}
	history[len(history)-1].Message = status.Message

	end := ns.now
	for i, state := range slices.Backward(history) {
		start := timeOf(state.LastTransitionTime)
		if state.Phase == v1alpha1.CSVPhaseSucceeded && (start.IsZero() || end.Sub(start) > shortSuccess) {
			return history[i+1:]
		}
		if state.Phase != v1alpha1.CSVPhaseSucceeded {
			end = start
		}
	}
	return history
}

// troubleSince returns when the first state of the trouble that matches began.
func (ns *namespace) troubleSince(csv *v1alpha1.ClusterServiceVersion, matches func(csvCondition) bool) time.Time {
	history := ns.troubleHistory(csv)
	i := slices.IndexFunc(history, matches)
	// OLM keeps only the last conditions, so a fast loop pushes out its own start.
	const loopLength = 4
	if len(history) >= v1alpha1.ConditionsLengthLimit && i >= 0 && i < loopLength {
		return csv.CreationTimestamp.Time
	}
	if i < 0 {
		return firstSet(timeOf(csv.Status.LastTransitionTime), csv.CreationTimestamp.Time)
	}
	return firstSet(timeOf(history[i].LastTransitionTime), csv.CreationTimestamp.Time)
}

// allowCSV gives a state of a CSV the usual time. A manifest is never late, but it can have Failed.
func (ns *namespace) allowCSV(d *draft, csv *v1alpha1.ClusterServiceVersion, state string, matches func(csvCondition) bool) {
	if !isManifest(csv) {
		d.allow(ns.troubleSince(csv, matches), state)
	} else if csv.Status.Phase != v1alpha1.CSVPhaseFailed {
		d.allow(time.Time{}, state)
	}
}

// reinstall returns the fix that deletes a CSV which never ran, so that OLM installs from today's catalog.
func (ns *namespace) reinstall(csv *v1alpha1.ClusterServiceVersion, when string) Fix {
	edits := []edit{remove(csv)}
	subs := ns.linkedBy[csv.Name]
	for _, sub := range subs {
		edits = append(edits, ns.forgetPlan(sub)...)
	}
	message := when + " delete the CSV, and reset its Subscription so that OLM plans again"
	if len(subs) == 0 {
		message, edits = when+" delete the CSV", append(edits, ns.wake())
	}
	risk := Safe
	if slices.ContainsFunc(csv.Status.Conditions, func(c csvCondition) bool { return c.Phase == v1alpha1.CSVPhaseInstalling }) {
		risk, message = Disruptive, message+"; its Deployments go with it"
	}
	return newFix(risk, message, edits...)
}
