package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
)

// A workload is one Deployment of a CSV.
type workload struct {
	ref     Ref
	object  *appsv1.Deployment // nil if it was not collected
	trouble *podTrouble
	// pastDeadline means that Kubernetes has given up on the rollout. OLM does not update such a Deployment.
	pastDeadline bool
}

// failingWorkload returns the Deployment of a CSV that shows most of the cause, and cites what each shows.
func (ns *namespace) failingWorkload(d *draft, csv *v1alpha1.ClusterServiceVersion) workload {
	workloads := mapped(csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs, func(spec v1alpha1.StrategyDeploymentSpec) workload {
		return ns.workloadOf(csv, spec)
	})
	for _, w := range workloads {
		for _, c := range failingConditions(w.object) {
			d.cite(w.ref, joined(fmt.Sprintf("%s is %s", c.Type, c.Status), c.Reason, c.Message))
		}
	}
	if len(workloads) == 0 {
		return workload{ref: refOf(csv)}
	}
	return slices.MinFunc(workloads, func(a, b workload) int {
		return cmp.Or(
			trueFirst(a.trouble != nil, b.trouble != nil),
			trueFirst(a.pastDeadline, b.pastDeadline),
			trueFirst(len(failingConditions(a.object)) > 0, len(failingConditions(b.object)) > 0),
		)
	})
}

func (ns *namespace) workloadOf(csv *v1alpha1.ClusterServiceVersion, spec v1alpha1.StrategyDeploymentSpec) workload {
	w := workload{ref: ns.refTo(kindDeployment, spec.Name), object: named(in(ns.name, ns.objects.Deployments), spec.Name)}
	w.pastDeadline = strings.Contains(csv.Status.Message, fmt.Sprintf("%q exceeded its progress deadline", spec.Name))
	if w.object != nil {
		w.pastDeadline = deploymentCondition(w.object, appsv1.DeploymentProgressing).Reason == "ProgressDeadlineExceeded"
	}
	// Many operators use the same labels, so a pod must also be named after the Deployment.
	const longestPrefix = 47 // what is left of a long name in the name of a pod
	prefix := (spec.Name + "-")[:min(len(spec.Name)+1, longestPrefix)]
	selector, err := metav1.LabelSelectorAsSelector(cmp.Or(spec.Spec.Selector, &metav1.LabelSelector{}))
	pods := filtered(in(ns.name, ns.objects.Pods), func(pod *corev1.Pod) bool {
		return err == nil && selector.Matches(labels.Set(pod.Labels)) && strings.HasPrefix(pod.Name, prefix)
	})
	if w.trouble = ns.worstTrouble(ns.name, pods, ""); len(pods) == 0 {
		w.trouble = ns.pullTroubleInEvents(ns.name, func(pod string) bool { return strings.HasPrefix(pod, prefix) })
	}
	return w
}

// deploymentCondition returns the zero condition if the Deployment is nil or lacks it.
func deploymentCondition(deployment *appsv1.Deployment, conditionType appsv1.DeploymentConditionType) appsv1.DeploymentCondition {
	if deployment == nil {
		return appsv1.DeploymentCondition{}
	}
	return first(deployment.Status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Type == conditionType })
}

func failingConditions(deployment *appsv1.Deployment) []appsv1.DeploymentCondition {
	if deployment == nil {
		return nil
	}
	return filtered(deployment.Status.Conditions, func(c appsv1.DeploymentCondition) bool {
		return (c.Status == corev1.ConditionTrue) == (c.Type == appsv1.DeploymentReplicaFailure)
	})
}

// unavailableAPIService returns an APIService of the CSV that is not available, and why. The reason is empty if there is none.
func (ns *namespace) unavailableAPIService(csv *v1alpha1.ClusterServiceVersion) (Ref, string) {
	for _, owned := range csv.GetOwnedAPIServiceDescriptions() {
		service := named(ns.objects.APIServices, owned.GetName())
		if service == nil {
			continue
		}
		conditions, _, _ := unstructured.NestedFieldNoCopy(service.Object, "status", "conditions")
		list, _ := conditions.([]any)
		for _, item := range list {
			if c, _ := item.(map[string]any); c["type"] == "Available" && c["status"] != "True" {
				reason, _ := c["reason"].(string)
				message, _ := c["message"].(string)
				return Ref{Kind: kindAPIService, Name: service.GetName()}, cmp.Or(joined(reason, message), "it gives no reason")
			}
		}
	}
	return Ref{}, ""
}
