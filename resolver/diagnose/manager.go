package diagnose

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// cautionOnEdit says what will undo an edit of the field at path, or returns "".
func cautionOnEdit(object metav1.Object, path ...string) string {
	field := strings.Join(path, ".")
	manager := objectManager(object)
	if writer := fieldManager(object, path); writer != "" && manager != "" {
		manager += ", as " + writer + ","
	} else if writer != "" {
		manager = "field manager " + writer
	}
	if manager == "" {
		return ""
	}
	return fmt.Sprintf("Note that %s manages %s of %s and may undo this, so make the change there too", manager, field, refOf(object))
}

// cautionOnDelete says what will create an object again, or returns "".
func cautionOnDelete(object metav1.Object) string {
	manager := objectManager(object)
	if writer := fieldManager(object, []string{"spec"}); manager == "" && writer != "" {
		manager = "field manager " + writer
	}
	if manager == "" {
		return ""
	}
	return fmt.Sprintf("Note that %s manages %s and may create it again, so remove it there too", manager, refOf(object))
}

// objectManager names the deployment tool or the owner of an object, or returns "".
func objectManager(object metav1.Object) string {
	labels, annotations := object.GetLabels(), object.GetAnnotations()
	argoApplication, _, _ := strings.Cut(annotations["argocd.argoproj.io/tracking-id"], ":")
	for _, mark := range []struct{ value, manager string }{
		{argoApplication, "Argo CD (application %s)"},
		{labels["argocd.argoproj.io/instance"], "Argo CD (application %s)"},
		{labels["kustomize.toolkit.fluxcd.io/name"], "Flux (Kustomization %s)"},
		{labels["helm.toolkit.fluxcd.io/name"], "Flux (HelmRelease %s)"},
		{annotations["meta.helm.sh/release-name"], "Helm (release %s)"},
		{annotations["operatorframework.io/managed-by"], "%s"}, // OpenShift's default catalogs
	} {
		if mark.value != "" {
			return fmt.Sprintf(mark.manager, mark.value)
		}
	}
	if labels["app.kubernetes.io/managed-by"] == "Helm" {
		return "Helm"
	}
	for _, owner := range object.GetOwnerReferences() {
		// OLM's own objects own each other, and a ConfigMap owns each unpack Job.
		if !strings.HasPrefix(owner.APIVersion, v1alpha1.GroupName+"/") && owner.Kind != kindConfigMap {
			return "its owner " + owner.Kind + " " + owner.Name
		}
	}
	// Argo CD sets this label by default, but so do many manifests.
	if instance := labels["app.kubernetes.io/instance"]; instance != "" && refOf(object).Kind != kindDeployment {
		return "whatever set the label app.kubernetes.io/instance=" + instance + ", such as Argo CD,"
	}
	return ""
}

// fieldManager returns the program that managedFields gives for the field at path, or "".
func fieldManager(object metav1.Object, path []string) string {
	for _, entry := range object.GetManagedFields() {
		if entry.FieldsV1 != nil && !writesOnce(entry.Manager) && hasField(entry.FieldsV1.GetRawBytes(), path) {
			return entry.Manager
		}
	}
	return ""
}

// writesOnce reports whether a field manager is a person's tool, a part of OLM or
// of Kubernetes. None of these restores a field that someone else has changed.
func writesOnce(manager string) bool {
	return strings.HasPrefix(manager, "kubectl") || slices.Contains([]string{
		"", "oc", "Mozilla", "operator-sdk", "unknown", "before-first-apply", // Mozilla is the web console
		"olm", "catalog", "kube-controller-manager", "kube-apiserver",
	}, manager)
}

// hasField reports whether a set of managed fields, such as {"f:spec":{"f:source":{}}}, holds path.
func hasField(set json.RawMessage, path []string) bool {
	for _, name := range path {
		var members map[string]json.RawMessage
		if json.Unmarshal(set, &members) != nil || members["f:"+name] == nil {
			return false
		}
		set = members["f:"+name]
	}
	return true
}
