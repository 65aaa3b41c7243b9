package diagnose

import (
	"fmt"
	"maps"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/opsolve/opsolve/resolver"
	"github.com/opsolve/opsolve/resolver/internal/csvcheck"
)

func findUnsupportedModes(ns *namespace) (drafts []*draft) {
	group := ns.group()
	for _, csv := range notDeleted(ns.csvs) {
		// A manifest that changes the group can break a CSV that has succeeded.
		if ns.isUnexplained(csv) || group != nil && ns.changed[refOf(group)] && !ns.explained[refOf(csv)] && len(csv.Spec.InstallModes) > 0 {
			drafts = appendDraft(drafts, ns.unsupportedMode(csv, ns.operatorOf(csv)))
		}
	}
	// A Subscription that OLM has not seen yet has no CSV to fail.
	for _, change := range ns.resolution().Changes {
		sub := ns.subscriberOfChange(change, ns.resolution().Changes)
		if csv := ns.futureCSV(change); group != nil && csv != nil && sub != nil && (isManifest(sub) || ns.changed[refOf(sub)]) {
			drafts = appendDraft(drafts, ns.unsupportedMode(csv, []Ref{refOf(sub)}))
		}
	}
	return drafts
}

func (ns *namespace) unsupportedMode(csv *v1alpha1.ClusterServiceVersion, operator []Ref) *draft {
	var mismatch *csvcheck.ModeMismatch
	group := ns.group()
	if group != nil {
		if targets := ns.checks.Targets(group).Namespaces; len(targets) > 0 {
			mismatch = csvcheck.CheckModes(csv, targets)
		}
	} else if hasReason(csv, v1alpha1.CSVReasonUnsupportedOperatorGroup) {
		mismatch = csvcheck.CheckModes(csv, nil) // only for the modes that it supports
	}
	if mismatch == nil {
		return nil
	}

	d := newDraft(refOf(csv), "%s cannot watch the namespaces that its OperatorGroup targets.", refOf(csv))
	d.cite(d.object, csvStatus(csv))
	if d.affects = operator; ns.chains.Exists(csv.Name) {
		ns.aboutCSV(d, csv)
	}
	if group != nil {
		d.because("OperatorGroup %s %s, which needs the install mode %s", group.Name, describeGroup(ns, group), few(mismatch.Missing))
		d.cite(refOf(group), "it "+describeGroup(ns, group))
	}
	d.because("The modes that the CSV supports: %s", few(mismatch.Supported))
	if len(mismatch.Supported) == 0 {
		d.suggest(advice("ask the operator's author for a bundle whose spec.installModes supports the mode that is needed"))
		return d
	}
	for _, targets := range [][]string{{ns.name}, {metav1.NamespaceAll}} {
		if group != nil && csvcheck.CheckModes(csv, targets) == nil && ns.allSupport(targets) {
			d.suggest(ns.retarget(csv, targets))
		}
	}
	d.suggest(advice("move the operator to a namespace whose OperatorGroup has a mode that the CSV supports"))
	return d
}

// retarget returns the fix that changes the targets of the namespace's OperatorGroup for the sake of csv.
func (ns *namespace) retarget(csv *v1alpha1.ClusterServiceVersion, targets []string) Fix {
	spec := fields{"selector": nil, "targetNamespaces": targets}
	if targets[0] == metav1.NamespaceAll {
		spec["targetNamespaces"] = nil
	}
	risk, message := Safe, fmt.Sprintf("change OperatorGroup %s so that it %s", ns.group().Name, describeWatching(ns.name, targets))
	running := filtered(ns.csvs, func(other *v1alpha1.ClusterServiceVersion) bool { return other != csv && hasSucceeded(other) })
	if len(running) > 0 {
		risk, message = Disruptive, message+"; that also changes what "+few(namesOf(running))+" watch, and restarts them"
	}
	return newFix(risk, message, patchSpec(ns.group(), spec))
}

// allSupport reports whether every operator of the namespace can watch targets,
// including those that are yet to be installed, as far as their modes are known.
func (ns *namespace) allSupport(targets []string) bool {
	csvs := notDeleted(ns.csvs)
	for _, change := range ns.resolution().Changes {
		if csv := ns.futureCSV(change); csv != nil {
			csvs = append(csvs, csv)
		}
	}
	return !slices.ContainsFunc(csvs, func(csv *v1alpha1.ClusterServiceVersion) bool {
		return len(csv.Spec.InstallModes) > 0 && csvcheck.CheckModes(csv, targets) != nil
	})
}

// futureCSV returns the name and the install modes of the CSV that a change would
// create. It returns nil if the catalog does not give the modes.
func (ns *namespace) futureCSV(change resolver.Change) *v1alpha1.ClusterServiceVersion {
	platform, _ := change.Entry.Bundle.Platform() // the modes are usable even if a version limit is not
	if len(platform.InstallModes) == 0 {
		return nil
	}
	csv := &v1alpha1.ClusterServiceVersion{ObjectMeta: metav1.ObjectMeta{Namespace: ns.name, Name: change.Bundle}}
	for _, mode := range slices.Sorted(maps.Keys(platform.InstallModes)) {
		csv.Spec.InstallModes = append(csv.Spec.InstallModes, v1alpha1.InstallMode{Type: v1alpha1.InstallModeType(mode), Supported: platform.InstallModes[mode]})
	}
	return csv
}
