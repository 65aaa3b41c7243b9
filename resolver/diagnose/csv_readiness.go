package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/opsolve/opsolve/internal/kubectl"
)

// awaitsDeployment reports whether a state is one in which OLM waits for, or has lost, the operator's pods.
func awaitsDeployment(state csvCondition) bool {
	return state.Phase == v1alpha1.CSVPhaseInstalling || slices.Contains([]v1alpha1.ConditionReason{
		v1alpha1.CSVReasonInstallCheckFailed, v1alpha1.CSVReasonComponentUnhealthy, v1alpha1.CSVReasonNeedsReinstall,
		v1alpha1.CSVReasonAPIServiceResourceIssue, v1alpha1.CSVReasonAPIServiceResourcesNeedReinstall, v1alpha1.CSVReasonAPIServiceInstallFailed,
	}, state.Reason)
}

func findOperatorNotReady(ns *namespace, csv *v1alpha1.ClusterServiceVersion) *draft {
	if ns.explained[refOf(csv)] || !ns.isNotReady(csv) {
		return nil
	}
	d := ns.newCSVDraft(csv, "does not become ready")
	w := ns.failingWorkload(d, csv)
	if !w.pastDeadline {
		ns.allowCSV(d, csv, "waits for its operator to become ready", awaitsDeployment)
	}
	service, serviceTrouble := ns.unavailableAPIService(csv)
	d.cite(service, serviceTrouble)

	replicaFailure := deploymentCondition(w.object, appsv1.DeploymentReplicaFailure)
	switch {
	case w.trouble != nil:
		w.trouble.report(d)
		d.suggest(ns.podFix(d, csv, w))
	case replicaFailure.Status == corev1.ConditionTrue:
		d.because("Deployment %s cannot create its pods: %s", w.ref.Name, replicaFailure.Message)
		d.suggest(ns.afterPodsMended(w, "mend what refuses the pods, such as a quota, Pod Security or a missing ServiceAccount"))
	case serviceTrouble != "":
		d.because("APIService %s is not available: %s", service.Name, serviceTrouble)
		d.suggest(advice("let the API server reach the operator's Service, which a firewall, a NetworkPolicy or a certificate may prevent"))
	default:
		d.because("OLM says: %s", cmp.Or(csv.Status.Message, csvStatus(csv)))
		if !ns.collected(kindPod) {
			d.cite(w.ref, "no failing pod is in the input, which may lack the Pods of namespace "+ns.name)
		}
		d.suggest(advice("find why the operator's pods fail, and mend that; OLM goes on once they are ready").inspecting(kubectl.Line("-n", ns.name, "get", "pods")))
		if w.pastDeadline {
			d.suggest(ns.afterPodsMended(w, "mend what stops the pods"))
		}
	}
	return d
}

// isNotReady reports whether OLM has installed a CSV's components, and they do not stay available.
func (ns *namespace) isNotReady(csv *v1alpha1.ClusterServiceVersion) bool {
	history := ns.troubleHistory(csv)
	if csv.Status.Phase == v1alpha1.CSVPhaseSucceeded {
		const flaps = 3
		return len(filtered(history, func(c csvCondition) bool { return c.Reason == v1alpha1.CSVReasonComponentUnhealthy })) >= flaps
	}
	return !hasSucceeded(csv) && slices.ContainsFunc(history, awaitsDeployment)
}

// podFix returns the fix for the trouble of an operator's pod.
func (ns *namespace) podFix(d *draft, csv *v1alpha1.ClusterServiceVersion, w workload) Fix {
	switch w.trouble.kind {
	case pullDenied, pullFailed:
		return ns.afterPodsMended(w, ns.pullAdvice(d, w.trouble))
	case outOfMemory:
		return ns.raiseMemory(csv, w)
	case unschedulable:
		return ns.afterPodsMended(w, "make room on a node, or set nodeSelector, tolerations or resources in the Subscription's spec.config")
	case crashing, cannotStart, notReady:
	}
	return advice("read why the pod fails, and mend that; OLM goes on once it is ready").inspecting(w.trouble.inspectCommand())
}

// afterPodsMended returns the fix for pods that can run once a person has done what mend says.
func (ns *namespace) afterPodsMended(w workload, mend string) Fix {
	if !w.pastDeadline {
		return advice("%s; Kubernetes keeps retrying", mend)
	}
	if deploymentCondition(w.object, appsv1.DeploymentAvailable).Status == corev1.ConditionTrue {
		return advice("%s; the old pods keep running until the new ones are ready", mend)
	}
	return newFix(Disruptive, "first "+mend+"; then delete the Deployment, which is past its deadline, so that OLM creates it again", removeRef(w.ref))
}

// raiseMemory doubles the memory limit. OLM gives a Subscription's resources to every
// container in place of its own, so the patch repeats the container's other settings.
func (ns *namespace) raiseMemory(csv *v1alpha1.ClusterServiceVersion, w workload) Fix {
	subs := ns.subscribers(csv)
	if len(subs) == 0 || w.trouble.container == nil {
		return ns.afterPodsMended(w, "raise the memory limit of Deployment "+w.ref.Name+" in the CSV")
	}
	resources := w.trouble.container.Resources.DeepCopy()
	old := resources.Limits.Memory()
	if old.IsZero() {
		return advice("the container has no memory limit, so its node ran out: request more memory in the Subscription's spec.config.resources, or free some on the node")
	}
	limit := resource.NewQuantity(2*old.Value(), resource.BinarySI)
	resources.Limits[corev1.ResourceMemory] = *limit

	message := fmt.Sprintf("raise the operator's memory limit from %s to %s, which restarts it", old, limit)
	edits := []edit{patchSpec(subs[0], fields{"config": fields{"resources": resources}})}
	if w.pastDeadline {
		message += ", and delete the Deployment, since OLM does not update one that is past its deadline"
		edits = append(edits, removeRef(w.ref))
	}
	return newFix(Disruptive, message, edits...)
}
