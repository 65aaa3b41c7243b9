package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/internal/printable"
)

var (
	storedVersionError = regexp.MustCompile(`risk of data loss updating "?([^":\s]+)"?: new CRD removes version (\S+) that is listed as a stored version`)
	schemaError        = regexp.MustCompile(`error validating existing CRs against new CRD's schema(?: for "?([^":\s]+)"?|: (\S+?):)?`)
	rejectedResource   = regexp.MustCompile(`Kind=(\w+) "([^"]+)"`)
	conversionError    = regexp.MustCompile(`conversion webhook for (\S+), Kind=(\w+) failed`)
	unservedKindError  = regexp.MustCompile(`api-server resource not found|no matches for kind|could not find the requested resource`)
	forbiddenError     = regexp.MustCompile(`is forbidden: (?:[Uu]ser|attempt)|attempting to grant RBAC permissions`)
	webhookError       = regexp.MustCompile(`(?:failed calling|admission) webhook "([^"]+)"`)
)

func findPlanFailed(ns *namespace, p *plan) *draft {
	unreferenced := len(p.subscriptions) == 0 && ns.collected(kindSubscription)
	failed := p.phase == v1alpha1.InstallPlanPhaseFailed
	if unreferenced || ns.explained[p.ref] || !failed && (!p.isRunning() || p.phase == v1alpha1.InstallPlanPhaseNone) {
		return nil
	}
	d := newDraft(p.ref, "%s failed", p.ref)
	if !failed {
		d.summary = fmt.Sprintf("%s is still %s", p.ref, p.phase)
		d.allow(p.runningSince(), "is installing "+few(p.csvs))
	}
	if step := p.failedStep(); step != nil {
		d.summary += fmt.Sprintf(" at %s %s", step.Resource.Kind, printable.Clip(step.Resource.Name, 100))
	}
	d.summary += "."
	d.cite(p.ref, p.message)
	if p.object == nil {
		d.cite(p.ref, "InstallPlans were not collected, so this rests on the conditions of its Subscription")
	}
	ns.aboutPlan(d, p)
	ns.explainPlanError(d, p)
	if running := filtered(ns.csvs, func(csv *v1alpha1.ClusterServiceVersion) bool {
		return csv.Status.Phase == v1alpha1.CSVPhaseSucceeded && slices.Contains(p.csvs, csv.Name)
	}); len(running) > 0 {
		d.cite(p.ref, "it has already started "+few(namesOf(running))+", whose install is incomplete")
	}
	return d
}

// failedStep returns the first step that was not applied, or nil.
func (p *plan) failedStep() *v1alpha1.Step {
	if p.object == nil {
		return nil
	}
	pending := filtered(p.object.Status.Plan, func(step *v1alpha1.Step) bool { return step != nil && !isApplied(step) })
	// Steps that were applied in the last attempt may not have been recorded, so the error's words come first.
	return cmp.Or(
		first(pending, func(step *v1alpha1.Step) bool { return step.Status == v1alpha1.StepStatusUnsupportedResource }),
		first(pending, func(step *v1alpha1.Step) bool { return mentionsName(p.message, step.Resource.Name) }),
		first(pending, func(*v1alpha1.Step) bool { return true }),
	)
}

// mentionsName reports whether a message has name as a whole word.
func mentionsName(message, name string) bool {
	return slices.Contains(strings.FieldsFunc(message, func(r rune) bool { return strings.ContainsRune(` "':,`, r) }), name)
}

// explainPlanError says in plain words why a plan failed, and what to mend before it runs again.
func (ns *namespace) explainPlanError(d *draft, p *plan) {
	step := p.failedStep()
	if m := storedVersionError.FindStringSubmatch(p.message); m != nil {
		ns.explainStoredVersion(d, p, m[1], m[2])
		return
	}
	if m := conversionError.FindStringSubmatch(p.message); m != nil {
		d.because("OLM cannot list the existing %s objects to check them, because their conversion webhook fails", m[2])
		d.suggest(ns.afterMending(p, "get the operator that serves the conversion webhook of "+m[2]+" running again")...)
		return
	}
	if schemaError.MatchString(p.message) {
		resource := "a custom resource"
		if m := rejectedResource.FindStringSubmatch(p.message); m != nil {
			resource = m[1] + " " + m[2]
		}
		d.because("The new schema of the CRD rejects %s, which exists", resource)
		d.suggest(ns.afterMending(p, "edit "+resource+", and any like it, to fit the new schema")...)
		return
	}

	switch webhook := webhookError.FindStringSubmatch(p.message); {
	case step != nil && step.Status == v1alpha1.StepStatusUnsupportedResource:
		d.because("OLM does not install the kind %s, which bundle %s holds", step.Resource.Kind, step.Resolving)
		d.suggest(ns.forAuthor(p, "ask the operator's author for a bundle without the "+step.Resource.Kind)...)
	case unservedKindError.MatchString(p.message):
		d.because("The cluster does not serve that kind or version: %s", p.message)
		d.suggest(ns.afterMending(p, "install the CRD that provides the kind or, if Kubernetes has removed that API, switch to a channel with a newer bundle")...)
	case forbiddenError.MatchString(p.message):
		d.because("OLM lacks a permission: %s", p.message)
		d.suggest(ns.afterMending(p, "grant that permission to "+ns.installer())...)
	case webhook != nil:
		d.because("Admission webhook %s refused the step, or did not answer: %s", webhook[1], p.message)
		d.suggest(ns.afterMending(p, "mend admission webhook "+webhook[1]+", or exempt the object from it")...)
	case step != nil && step.Resource.Kind == kindSubscription && strings.Contains(p.message, "metadata.name: Invalid value"):
		d.because("OLM names a dependency's Subscription after its channel, and Kubernetes refuses that name")
		d.suggest(ns.forAuthor(p, "ask the catalog's author to name the dependency's channel with lower-case letters, digits, dots and dashes; until then, "+step.Resolving+" gets no upgrades")...)
	case p.message == "":
		d.because("Its status gives no error")
		ns.olmDeploymentsDown(d)
		d.suggest(ns.afterMending(p, "check that OLM's catalog-operator is running, and read its log")...)
	default:
		d.because("OLM says: %s", p.message)
		d.suggest(ns.afterMending(p, "mend what the error names, unless it was a passing one")...)
	}
}

// installer names the identity under which OLM applies a plan's steps.
func (ns *namespace) installer() string {
	if group := ns.group(); group != nil && group.Spec.ServiceAccountName != "" {
		return "ServiceAccount " + group.Spec.ServiceAccountName + ", which OperatorGroup " + group.Name + " names"
	}
	return "the ServiceAccount that the error names"
}
