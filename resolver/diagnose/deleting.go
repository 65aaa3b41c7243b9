package diagnose

import (
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/opsolve/opsolve/internal/kubectl"
)

// csvCleanup is the finalizer under which OLM deletes a CSV's cluster-wide objects.
const csvCleanup = "operators.coreos.com/csv-cleanup"

func findStuckDeleting(c *cluster) (drafts []*draft) {
	for _, object := range olmObjects(c.objects) {
		if ns := c.namespace(object.GetNamespace()); ns != nil && object.GetDeletionTimestamp() != nil {
			drafts = append(drafts, stuckDeleting(ns, object))
		}
	}
	return drafts
}

func stuckDeleting(ns *namespace, object metav1.Object) *draft {
	ref, finalizers := refOf(object), object.GetFinalizers()
	d := newDraft(ref, "%s was deleted and does not go away.", ref)
	d.explains, d.explainsConflictsOf = []Ref{ref}, []Ref{ref}
	d.allow(object.GetDeletionTimestamp().Time, "is being deleted")
	switch object := object.(type) {
	case *v1alpha1.ClusterServiceVersion:
		ns.aboutCSV(d, object)
		d.affects = append(d.affects, refsOf(ns.subscribersToPackageOf(object))...)
	case *v1alpha1.Subscription:
		d.affects = []Ref{ref}
	}
	if len(finalizers) == 0 {
		d.because("No finalizer holds it")
		d.suggest(newFix(Safe, "delete it again", removeRef(ref)))
		return d
	}

	d.because("The finalizer %s holds it", few(finalizers))
	if ns.terminating {
		d.because("That keeps namespace %s Terminating", ns.name)
	}
	message := "if the controller that set the finalizer is gone for good, remove the finalizer; whatever it would have cleaned up stays behind"
	var leftovers string
	if slices.Contains(finalizers, csvCleanup) {
		d.suggest(ns.letOLMCleanUp(d)...)
		message = "if OLM's olm-operator cannot remove the finalizer, remove it yourself. Then delete what the first command lists, " +
			"since a webhook that has lost its operator can block API requests"
		leftovers = kubectl.Line("get", "clusterroles,clusterrolebindings,mutatingwebhookconfigurations,validatingwebhookconfigurations",
			"--selector=olm.owner="+ref.Name+",olm.owner.namespace="+ref.Namespace)
	}
	// The test makes the patch fail if the finalizers have changed since they were read.
	path := kubectl.Pointer("metadata", "finalizers")
	command := kubectlObject(ref).PatchJSON(kubectl.Operation{Op: "test", Path: path, Value: finalizers}, kubectl.Operation{Op: "remove", Path: path})
	risk := Safe
	if ref.Kind == kindCSV {
		risk = Disruptive // its Deployments go with it
	}
	edits := []edit{{Step: Step{Patch, ref, command}}}
	if sub, _ := object.(*v1alpha1.Subscription); !ns.terminating {
		edits = append(edits, ns.wake(sub))
	}
	d.suggest(newFix(risk, message, edits...).inspecting(leftovers))
	return d
}

// letOLMCleanUp returns the fix of getting OLM to remove its own finalizer, unless OLM is known to be running.
func (c *cluster) letOLMCleanUp(d *draft) []Fix {
	if down := c.olmDeploymentsDown(d); len(down) > 0 {
		return []Fix{advice("get OLM's Deployment %s running again; it then removes the finalizer", few(namesOf(down)))}
	}
	if len(c.olmDeployments()) > 0 {
		return nil
	}
	return []Fix{advice("check that OLM's olm-operator is running, and start it if it is not; it then removes the finalizer").
		inspecting(kubectl.Line("get", "deployments", "--all-namespaces", "--field-selector=metadata.name=olm-operator"))}
}
