package diagnose

import (
	"fmt"
	"slices"
	"strings"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/resolver/internal/csvcheck"
)

func findAPIConflict(ns *namespace, csv *v1alpha1.ClusterServiceVersion) *draft {
	if !ns.isUnexplained(csv) || !csvcheck.AwaitsChecks(csv) {
		return nil
	}
	reported := hasReason(csv, v1alpha1.CSVReasonInterOperatorGroupOwnerConflict, v1alpha1.CSVReasonCannotModifyStaticOperatorGroupProvidedAPIs, v1alpha1.CSVReasonOwnerConflict)
	claim, owner := ns.checks.Claim(csv), ns.checks.OwnerConflict(csv)
	// OLM may yet settle a claim in this CSV's favour, so only its verdict counts. It never sees a manifest.
	if !reported && (!isManifest(csv) || !claim.Refused() && owner == nil) {
		return nil
	}

	d := ns.newCSVDraft(csv, "is not allowed to provide its APIs")
	switch {
	case claim.Refused() && claim.Kind == csvcheck.StaticGroupLacks:
		key := operatorsv1.OperatorGroupProvidedAPIsAnnotationKey
		d.because("OperatorGroup %s has staticProvidedAPIs, and its annotation %s does not list %s", claim.Group.Name, key, few(claim.Unlisted))
		listed := strings.Trim(strings.Join(slices.Concat([]string{claim.Group.Annotations[key]}, claim.Unlisted), ","), ",")
		d.suggest(newFix(Safe, "add the APIs to the group's list, if the operator is meant to run there", annotate(claim.Group, key, listed)))
	case claim.Refused():
		ns.explainOverlap(d, csv, claim.Overlap)
	case owner != nil:
		d.because("%s already owns %s", refOf(owner.Owner), owner.Name)
		d.cite(refOf(owner.Owner), "it owns "+owner.Name)
		d.explainsConflictsOf = []Ref{d.object}
		d.suggest(ns.giveUp(csv, "keep "+owner.Owner.Name+", and"))
	default:
		d.because("OLM says: %s", csv.Status.Message)
		d.because("It owns %s, and the other owner is not in the input", few(mapped(csv.Spec.CustomResourceDefinitions.Owned, func(crd v1alpha1.CRDDescription) string { return crd.Name })))
		d.suggest(advice("diagnose again with the CSVs and OperatorGroups of all namespaces, to find the other owner; then keep only one of the two operators"))
	}
	return d
}

// explainOverlap words a CSV whose APIs an overlapping OperatorGroup has listed.
func (ns *namespace) explainOverlap(d *draft, csv *v1alpha1.ClusterServiceVersion, overlap csvcheck.Overlap) {
	other := overlap.Group
	d.cite(refOf(ns.group()), "it "+describeGroup(ns, ns.group()))
	d.cite(refOf(other), fmt.Sprintf("it %s, and lists %s", describeGroup(ns, other), few(overlap.APIs)))
	if len(overlap.Owners) == 0 {
		d.because("%s overlaps its own group, and lists %s", refOf(other), few(overlap.APIs))
		d.suggest(newFix(Safe, fmt.Sprintf("if no operator of namespace %s provides those APIs, remove them from the annotation %s of %s",
			other.Namespace, operatorsv1.OperatorGroupProvidedAPIsAnnotationKey, refOf(other)), byHand(other, "metadata", "annotations")))
	} else {
		d.because("%s provides %s already, in an OperatorGroup that watches some of the same namespaces", refOf(overlap.Owners[0]), few(overlap.APIs))
		d.suggest(advice("change the targets of %s or of %s so that they share no namespace; %s then recovers by itself. "+
			"That affects every operator of the changed group, and a group's own namespace counts as one of its targets", refOf(ns.group()), refOf(other), csv.Name))
	}
	d.suggest(ns.giveUp(csv, "if the operator in namespace "+other.Namespace+" is enough,"))
}

// giveUp returns the fix that uninstalls an operator which does not run. Its CRDs stay.
func (ns *namespace) giveUp(csv *v1alpha1.ClusterServiceVersion, when string) Fix {
	if old := ns.checks.Predecessor(csv); old != nil {
		return advice("%s move off the channel that leads to %s, since deleting it would leave %s being replaced by nothing", when, csv.Name, old.Name)
	}
	subs := ns.linkedBy[csv.Name]
	edits := append(mapped(subs, func(sub *v1alpha1.Subscription) edit { return remove(sub) }), remove(csv), ns.wake(subs...))
	return newFix(Safe, when+" uninstall "+csv.Name+", which is not running; its CRDs and their objects stay", edits...)
}
