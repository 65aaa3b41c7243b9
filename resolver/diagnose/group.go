package diagnose

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/opsolve/opsolve/resolver/internal/csvcheck"
)

// stopsNamespace records that nothing in the namespace can be installed, planned or run.
func (ns *namespace) stopsNamespace(d *draft) {
	d.halts(ns)
	d.affects = append(d.affects, ns.operators()...)
	for _, csv := range ns.csvs {
		if d.explains = append(d.explains, refOf(csv)); csv.Status.Phase == v1alpha1.CSVPhaseFailed {
			d.cite(refOf(csv), csvStatus(csv))
		}
	}
	for _, p := range ns.plans {
		if p.phase != v1alpha1.InstallPlanPhaseFailed && !p.awaitsApproval() {
			d.explains = append(d.explains, p.ref)
		}
	}
}

// reportedByCSV reports whether a CSV has failed for the given reason.
func (ns *namespace) reportedByCSV(reason v1alpha1.ConditionReason) bool {
	return slices.ContainsFunc(ns.csvs, func(csv *v1alpha1.ClusterServiceVersion) bool { return csv.Status.Reason == reason })
}

// reportedByPlan reports whether an unfinished InstallPlan has the given words in its error.
func (ns *namespace) reportedByPlan(words string) bool {
	return slices.ContainsFunc(ns.plans, func(p *plan) bool { return p.isRunning() && strings.Contains(p.message, words) })
}

func findNoGroup(ns *namespace) *draft {
	reported := ns.reportedByCSV(v1alpha1.CSVReasonNoOperatorGroup) || ns.reportedByPlan("no operator group found")
	needsOne := len(notDeleted(ns.subscriptions)) > 0 || slices.ContainsFunc(notDeleted(ns.csvs), func(csv *v1alpha1.ClusterServiceVersion) bool {
		return csv.Status.Phase != v1alpha1.CSVPhaseSucceeded
	})
	if len(ns.groups) > 0 || !needsOne || !reported && !ns.collected(kindOperatorGroup) {
		return nil
	}
	d := newDraft(ns.ref(), "Namespace %s has no OperatorGroup.", ns.name)
	d.because("OLM installs and runs no operator in a namespace without one")
	ns.stopsNamespace(d)

	name := ns.name
	var choices [][]string
	for _, csv := range ns.csvs { // the group that was deleted
		if targets, ok := csv.Annotations[operatorsv1.OperatorGroupTargetsAnnotationKey]; ok {
			name, choices = cmp.Or(csv.Annotations[operatorsv1.OperatorGroupAnnotationKey], name), [][]string{strings.Split(targets, ",")}
		}
	}
	choices = append(choices, []string{ns.name}, []string{metav1.NamespaceAll})
	supported := filtered(choices, ns.allSupport)
	if len(supported) == 0 {
		d.suggest(advice("create an OperatorGroup whose targetNamespaces every operator here supports, or move some operators to another namespace"))
	}
	for i, targets := range supported {
		if !slices.ContainsFunc(supported[:i], func(earlier []string) bool { return slices.Equal(earlier, targets) }) {
			spec := fields{"targetNamespaces": targets}
			if targets[0] == metav1.NamespaceAll {
				spec = fields{}
			}
			d.suggest(newFix(Safe, "create an OperatorGroup that "+describeWatching(ns.name, targets),
				create(ns.refTo(kindOperatorGroup, name), operatorsv1.GroupVersion.String(), spec)))
		}
	}
	return d
}

// describeWatching says what a group with these targets lets its operators do.
func describeWatching(namespace string, targets []string) string {
	switch {
	case slices.Equal(targets, []string{metav1.NamespaceAll}):
		return "watches all namespaces, which widens its operators' rights to the whole cluster"
	case slices.Equal(targets, []string{namespace}):
		return "watches only its own namespace"
	default:
		return "watches " + few(targets)
	}
}

func findTooManyGroups(ns *namespace) *draft {
	groups := notDeleted(ns.groups)
	reported := ns.reportedByCSV(v1alpha1.CSVReasonTooManyOperatorGroups) || ns.reportedByPlan("more than one operator group")
	if len(groups) < 2 && (!reported || ns.collected(kindOperatorGroup)) || ns.mixesFolders() {
		return nil
	}
	d := newDraft(ns.ref(), "Namespace %s has more than one OperatorGroup.", ns.name)
	d.because("OLM installs and runs no operator until exactly one is left")
	if len(groups) < 2 {
		ns.stopsNamespace(d)
		d.suggest(advice("delete all the OperatorGroups but one; none was collected, so diagnose again with them to see which to keep"))
		return d
	}
	d.because("They are %s", few(namesOf(groups)))
	isInUse := func(group *operatorsv1.OperatorGroup) bool {
		return slices.ContainsFunc(ns.csvs, func(csv *v1alpha1.ClusterServiceVersion) bool {
			return csv.Annotations[operatorsv1.OperatorGroupAnnotationKey] == group.Name
		})
	}
	slices.SortFunc(groups, func(a, b *operatorsv1.OperatorGroup) int {
		return cmp.Or(trueFirst(isInUse(a), isInUse(b)), compareAges(a, b))
	})
	for _, group := range groups {
		d.cite(refOf(group), "it "+describeGroup(ns, group))
	}
	ns.stopsNamespace(d)

	keep, extra := groups[0], groups[1:]
	why := "the oldest"
	if isInUse(keep) {
		why = "the one that the CSVs belong to"
	}
	edits := append(mapped(extra, func(group *operatorsv1.OperatorGroup) edit { return remove(group) }), ns.wake())
	d.suggest(newFix(Safe, fmt.Sprintf("delete OperatorGroup %s, and keep %s, %s", few(namesOf(extra)), keep.Name, why), edits...))
	return d
}

// mixesFolders reports whether the namespace "default" has OperatorGroups from
// several folders of a repository. Such manifests usually name no namespace, and
// kustomize gives each folder its own.
func (ns *namespace) mixesFolders() bool {
	if ns.name != metav1.NamespaceDefault || len(ns.groups) < 2 {
		return false
	}
	folders := map[string]bool{}
	for _, group := range ns.groups {
		if place, ok := ns.manifests[refOf(group)]; ok && isManifest(group) {
			folders[filepath.Dir(place.File)] = true
		}
	}
	return len(folders) == len(ns.groups)
}

func describeGroup(ns *namespace, group *operatorsv1.OperatorGroup) string {
	switch targets := ns.checks.Targets(group).Namespaces; {
	case len(targets) == 0:
		return "selects namespaces by label"
	case targets[0] == metav1.NamespaceAll:
		return "targets all namespaces"
	default:
		return "targets " + few(targets)
	}
}

func findInvalidGroup(ns *namespace, group *operatorsv1.OperatorGroup) *draft {
	if ns.halted() && len(ns.groups) > 1 {
		return nil
	}
	defects := filtered(ns.checks.GroupDefects(group), func(defect *csvcheck.GroupDefect) bool { return ns.isCertain(group, defect) })
	if len(defects) == 0 {
		return nil
	}
	d := newDraft(refOf(group), "OperatorGroup %s/%s is invalid.", ns.name, group.Name)
	var messages []string
	var edits []edit
	for _, defect := range defects {
		switch defect.Kind {
		case csvcheck.BadUnpackDuration:
			d.because("Its annotation %s is %q, which is not a duration such as 10m, so OLM silently skips the namespace", defect.Field, defect.Value)
			messages, edits = append(messages, "remove the annotation "+defect.Field+", so that OLM's default applies"), append(edits, removeAnnotation(group, defect.Field))
			d.halts(ns)
		case csvcheck.InvalidSelector:
			d.because("Its %s is not a valid label selector", defect.Field)
			messages, edits = append(messages, "correct "+defect.Field), append(edits, byHand(group, "spec", "selector"))
			ns.stopsNamespace(d)
		case csvcheck.EmptyTarget:
			d.because("Its %s has an empty name, which OLM refuses", defect.Field)
			messages = append(messages, "remove the empty name from "+defect.Field+"; a group with no targets watches all namespaces")
			edits = append(edits, byHand(group, "spec", "targetNamespaces"))
			ns.stopsNamespace(d)
		case csvcheck.NothingSelected:
			d.because("Its %s (%s) matches no namespace, so its operators have nothing to watch", defect.Field, defect.Value)
			messages, edits = append(messages, "label a namespace "+defect.Value+", or correct "+defect.Field), append(edits, byHand(group, "spec", "selector"))
			ns.stopsNamespace(d)
		case csvcheck.GroupAccountMissing:
			d.because("Its %s is %s, and that ServiceAccount does not exist", defect.Field, defect.Value)
			messages = append(messages, "create ServiceAccount "+defect.Value+", and grant it the right to create all that the operators' bundles hold")
			edits = append(edits, create(ns.refTo(kindServiceAccount, defect.Value), "v1", nil))
			ns.stopsNamespace(d)
		}
	}
	d.suggest(newFix(Safe, strings.Join(messages, "; and "), edits...))
	return d
}

// isCertain reports whether a defect of a group stops an operator, and rests on
// more than an object's absence from the input.
func (ns *namespace) isCertain(group *operatorsv1.OperatorGroup, defect *csvcheck.GroupDefect) bool {
	switch defect.Kind {
	case csvcheck.BadUnpackDuration, csvcheck.InvalidSelector, csvcheck.EmptyTarget:
	case csvcheck.NothingSelected:
		// OpenShift ships groups that have no operators, and select nothing yet.
		return len(ns.subscriptions)+len(ns.csvs) > 0
	case csvcheck.GroupAccountMissing:
		return ns.collected(kindServiceAccount) || ns.reportedByPlan("make sure the service account exists") ||
			meta.IsStatusConditionTrue(group.Status.Conditions, operatorsv1.OperatorGroupServiceAccountCondition)
	}
	return true
}
