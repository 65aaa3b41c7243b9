package reconciler

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const crdKind = "CustomResourceDefinition"

// errInvalidStep fails a plan at once, since no retry can help.
var errInvalidStep = errors.New("the InstallPlan contains invalid data")

// installable lists, by API group, the kinds that OLM lets a bundle have.
// rbac.yaml grants the same.
var installable = map[string][]string{
	"":                          {"BundleSecret", "ConfigMap", "Service", "ServiceAccount"},
	"apiextensions.k8s.io":      {crdKind},
	"autoscaling.k8s.io":        {"VerticalPodAutoscaler"},
	"console.openshift.io":      {"ConsoleCLIDownload", "ConsoleLink", "ConsolePlugin", "ConsoleQuickStart", "ConsoleYAMLSample"},
	"monitoring.coreos.com":     {"PrometheusRule", "ServiceMonitor"},
	"networking.k8s.io":         {"NetworkPolicy"},
	"operators.coreos.com":      {"ClusterServiceVersion", "Subscription"},
	"policy":                    {"PodDisruptionBudget"},
	"rbac.authorization.k8s.io": {"ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"},
	"scheduling.k8s.io":         {"PriorityClass"},
}

// An installer applies one plan. Every step can be applied again, so a crash loses nothing.
type installer struct {
	plan   *v1alpha1.InstallPlan
	own    client.Client // for CRDs, as in OLM
	scoped client.Client // for all else
}

// run decodes every step before it applies any, so that a bad bundle changes nothing.
func (in installer) run(ctx context.Context) error {
	steps := in.plan.Status.Plan
	objects := make([]*unstructured.Unstructured, len(steps))
	for i, step := range steps {
		var err error
		if objects[i], err = decodeStep(step); err != nil {
			return fmt.Errorf("%w: %s %s: %w", errInvalidStep, step.Resource.Kind, step.Resource.Name, err)
		}
	}
	csvs := map[string]*unstructured.Unstructured{}
	for i, step := range steps {
		if err := in.apply(ctx, step, objects[i], csvs[step.Resolving]); err != nil {
			return fmt.Errorf("%s %s: %w", step.Resource.Kind, step.Resource.Name, err)
		}
		if step.Resource.Kind == csvKind.Kind {
			csvs[step.Resolving] = objects[i]
		}
	}
	return nil
}

func decodeStep(step *v1alpha1.Step) (*unstructured.Unstructured, error) {
	resource := step.Resource
	if !slices.Contains(installable[resource.Group], resource.Kind) {
		step.Status = v1alpha1.StepStatusUnsupportedResource
		return nil, errors.New("a bundle may not have this kind")
	}
	object := &unstructured.Unstructured{}
	if err := json.Unmarshal([]byte(resource.Manifest), &object.Object); err != nil || object.GetName() != resource.Name {
		return nil, errors.New("the step does not hold its manifest")
	}
	if resource.Kind == "BundleSecret" {
		resource.Kind = "Secret"
	}
	object.SetGroupVersionKind(schema.GroupVersionKind{Group: resource.Group, Version: resource.Version, Kind: resource.Kind})
	object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{"olm.managed": "true"})) // the olm-operator watches no others
	object.SetOwnerReferences(nil)
	if resource.Kind == csvKind.Kind {
		if _, err := decode[v1alpha1.ClusterServiceVersion](object); err != nil {
			return nil, err
		}
	}
	return object, nil
}

// apply creates or patches object, and leaves in it what the API server has.
// The CSV that the object came with is nil for that CSV itself.
func (in installer) apply(ctx context.Context, step *v1alpha1.Step, object, csv *unstructured.Unstructured) error {
	c, kind := in.scoped, object.GetKind()
	switch kind {
	case crdKind:
		// Until its CRD has this annotation, an upgrade's CSV stays Pending.
		c = in.own
		with := in.plan.Namespace + "/" + step.Resolving
		annotate(object, fmt.Sprintf("operatorframework.io/installed-alongside-%.8x", sha256.Sum256([]byte(with))), with)
	case v1alpha1.SubscriptionKind:
		annotate(object, "olm.generated-by", in.plan.Name)
	}
	namespaced, err := c.IsObjectNamespaced(object)
	if err != nil {
		return err
	}
	object.SetNamespace(metav1.NamespaceNone)
	if namespaced {
		object.SetNamespace(in.plan.Namespace)
	}

	existing := untyped(object.GroupVersionKind())
	err = c.Get(ctx, client.ObjectKeyFromObject(object), existing)
	absent := apierrors.IsNotFound(err)
	switch {
	case err != nil && !absent:
		return err
	case !absent && step.Resource.Group == v1alpha1.GroupName: // a CSV or Subscription is never overwritten
		object.Object = existing.Object
		setApplied(step, v1alpha1.StepStatusPresent)
		return nil
	}
	if namespaced && csv != nil && kind != v1alpha1.SubscriptionKind {
		object.SetOwnerReferences(existing.GetOwnerReferences()) // during an upgrade, two CSVs share it
		if err := controllerutil.SetOwnerReference(csv, object, c.Scheme()); err != nil {
			return err
		}
	}

	status := v1alpha1.StepStatusCreated
	if absent {
		err = c.Create(ctx, object)
	} else {
		status, err = v1alpha1.StepStatusPresent, c.Patch(ctx, object, client.Merge)
	}
	if err != nil {
		return err
	}
	setApplied(step, status)
	if kind == crdKind {
		return awaitEstablished(ctx, c, object)
	}
	return nil
}

func annotate(object client.Object, key, value string) {
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{key: value}))
}

// setApplied keeps Created on a step that an earlier attempt applied.
func setApplied(step *v1alpha1.Step, status v1alpha1.StepStatus) {
	if step.Status != v1alpha1.StepStatusCreated {
		step.Status = status
	}
}

// awaitEstablished waits for a CRD's API, which later steps may use.
func awaitEstablished(ctx context.Context, c client.Client, object *unstructured.Unstructured) error {
	err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 5*time.Second, true, func(ctx context.Context) (bool, error) {
		crd, err := decode[apiextensionsv1.CustomResourceDefinition](object)
		if err != nil {
			return false, err
		}
		if apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
			return true, nil
		}
		return false, c.Get(ctx, client.ObjectKeyFromObject(object), object)
	})
	if wait.Interrupted(err) {
		return errors.New("it is not established")
	}
	return err
}
