package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/opsolve/opsolve/internal/kubectl"
)

type fields = kubectl.Fields

// An edit is a step of a fix, and a warning if something else will undo the step.
type edit struct {
	Step
	caution string
	// wakes is set, and Step is not, for an edit that only makes OLM look again.
	wakes *v1alpha1.Subscription
}

// newFix returns a fix whose message ends with the cautions of its edits.
func newFix(risk Risk, message string, edits ...edit) Fix {
	fix := Fix{Message: message, Risk: risk, Steps: []Step{}}
	var cautions []string
	var lastEdited string
	for _, e := range edits {
		if sub := e.wakes; sub != nil {
			e.Step = Step{Patch, refOf(sub), kubectl.Wake(sub.Namespace, sub, lastEdited)}
		} else {
			lastEdited = e.Object.Name
		}
		if e.Command != "" {
			fix.Steps = append(fix.Steps, e.Step)
		}
		if e.caution != "" {
			cautions = append(cautions, e.caution)
		}
	}
	const mostCautions = 3
	cautions = distinct(cautions)
	fix.Message = strings.Join(append([]string{fix.Message}, cautions[:min(len(cautions), mostCautions)]...), ". ")
	return fix
}

// advice returns a fix that a person must make, since no command can.
func advice(format string, args ...any) Fix { return newFix(Safe, fmt.Sprintf(format, args...)) }

// inspecting returns the fix with a read-only command.
func (fix Fix) inspecting(command string) Fix {
	fix.Inspect = command
	return fix
}

// byHand stands for a change to a field that the fix's message describes. It adds
// no step, only the caution.
func byHand(object metav1.Object, path ...string) edit {
	return edit{caution: cautionOnEdit(object, path...)}
}

// patchSpec merges values into an object's spec.
func patchSpec(object metav1.Object, values fields) edit {
	ref := refOf(object)
	e := edit{Step: Step{Patch, ref, kubectlObject(ref).Patch(fields{"spec": values})}}
	for _, field := range slices.Sorted(maps.Keys(values)) {
		e.caution = cmp.Or(e.caution, cautionOnEdit(object, "spec", field))
	}
	return e
}

func patchStatus(ref Ref, values fields) edit {
	return edit{Step: Step{Patch, ref, kubectlObject(ref).PatchStatus(values)}}
}

func annotate(object metav1.Object, key, value string) edit {
	ref := refOf(object)
	return edit{Step: Step{Patch, ref, kubectlObject(ref).Annotate(key, value)}, caution: cautionOnEdit(object, "metadata", "annotations", key)}
}

func removeAnnotation(object metav1.Object, key string) edit {
	ref := refOf(object)
	return edit{Step: Step{Patch, ref, kubectlObject(ref).RemoveAnnotation(key)}, caution: cautionOnEdit(object, "metadata", "annotations", key)}
}

func remove(object metav1.Object) edit {
	e := removeRef(refOf(object))
	e.caution = cautionOnDelete(object)
	return e
}

// removeRef deletes an object that may not have been collected.
func removeRef(ref Ref) edit { return edit{Step: Step{Delete, ref, kubectlObject(ref).Delete()}} }

// create creates an object that has no more than a name and a spec.
func create(ref Ref, apiVersion string, spec fields) edit {
	manifest := fields{"apiVersion": apiVersion, "kind": ref.Kind, "metadata": fields{"namespace": ref.Namespace, "name": ref.Name}}
	if spec != nil {
		manifest["spec"] = spec
	}
	return edit{Step: Step{Create, ref, kubectl.Create(manifest)}}
}

// wake returns the edit that makes OLM resolve the namespace again: an annotation
// on a Subscription other than those being deleted. OLM does not wake by itself when
// a Subscription, an OperatorGroup or a global catalog is deleted. The edit is
// empty if no Subscription of the cluster remains.
func (ns *namespace) wake(deleted ...*v1alpha1.Subscription) edit {
	return edit{wakes: first(notDeleted(ns.subscriptions), func(sub *v1alpha1.Subscription) bool {
		return !isManifest(sub) && !slices.Contains(deleted, sub)
	})}
}

// touch changes an annotation of any object, so that its controller looks at it again.
func touch(object metav1.Object) edit {
	ref := refOf(object)
	return edit{Step: Step{Patch, ref, kubectlObject(ref).Touch(object.GetResourceVersion())}}
}
