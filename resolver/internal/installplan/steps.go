// Package installplan turns a bundle into the steps of an InstallPlan.
package installplan

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/csvbundle"
)

// maxStepBytes is what a plan's steps may take. With the rest of the plan they
// must fit in the 1.5 MiB to which etcd limits an object by default.
const maxStepBytes = 1536<<10 - 64<<10

// A Bundle is a bundle that is to be installed in a namespace.
type Bundle struct {
	CSV        string
	Namespace  string
	Catalog    entity.CatalogKey
	Replaces   string // the CSV's spec.replaces
	Properties string // the value of its CSV's properties annotation
}

// Steps returns the steps that install the bundle's objects, given as JSON:
// its CSV, the others, and the RBAC that the CSV asks for.
func (b Bundle) Steps(objects [][]byte) ([]*v1alpha1.Step, error) {
	var csv *v1alpha1.Step
	var others []*v1alpha1.Step
	var strategy v1alpha1.StrategyDetailsDeployment
	for i, text := range objects {
		var object unstructured.Unstructured
		if err := kubejson.Unmarshal(text, &object.Object); err != nil {
			return nil, fmt.Errorf("object %d is not a JSON object: %w", i+1, err)
		}
		gvk := object.GroupVersionKind()
		if gvk.Version == "" || gvk.Kind == "" || object.GetName() == "" {
			return nil, fmt.Errorf("object %d lacks an apiVersion, a kind or a name", i+1)
		}

		switch {
		case gvk.Kind == v1alpha1.ClusterServiceVersionKind:
			if csv != nil {
				return nil, errors.New("it has more than one ClusterServiceVersion")
			}
			var err error
			if strategy, err = b.prepareCSV(&object, text); err != nil {
				return nil, err
			}
			// Bundles are lax about a CSV's apiVersion, and only one is served.
			object.SetGroupVersionKind(v1alpha1.SchemeGroupVersion.WithKind(gvk.Kind))
			csv = b.step(object.GroupVersionKind(), b.CSV, object.Object)
		case gvk.Group == "" && gvk.Kind == "Secret":
			// In a plan, a Secret is one to copy from the catalog's namespace.
			others = append(others, b.step(gvk.GroupVersion().WithKind("BundleSecret"), object.GetName(), object.Object))
		default:
			others = append(others, b.step(gvk, object.GetName(), object.Object))
		}
	}
	if csv == nil {
		return nil, errors.New("it has no ClusterServiceVersion")
	}
	return b.appendRBAC(append([]*v1alpha1.Step{csv}, others...), strategy), nil
}

// prepareCSV edits a bundle's CSV for the namespace, and returns its install
// strategy. The edit is untyped so that fields newer than our types survive.
func (b Bundle) prepareCSV(csv *unstructured.Unstructured, text []byte) (v1alpha1.StrategyDetailsDeployment, error) {
	var typed struct {
		Spec struct {
			Install v1alpha1.NamedInstallStrategy `json:"install"`
		} `json:"spec"`
	}
	if csv.GetName() != b.CSV {
		// The Subscription would wait for ever for a CSV of the bundle's name.
		return v1alpha1.StrategyDetailsDeployment{}, fmt.Errorf("its ClusterServiceVersion is named %q", csv.GetName())
	}
	err := kubejson.Unmarshal(text, &typed)

	csv.SetNamespace(b.Namespace)
	if annotations, _, _ := unstructured.NestedFieldNoCopy(csv.Object, "metadata", "annotations"); annotations == nil {
		csv.SetAnnotations(nil) // removes a null
	}
	err = cmp.Or(err, unstructured.SetNestedField(csv.Object, b.Properties, "metadata", "annotations", csvbundle.PropertiesAnnotation))
	if b.Replaces == "" {
		unstructured.RemoveNestedField(csv.Object, "spec", "replaces")
	} else {
		err = cmp.Or(err, unstructured.SetNestedField(csv.Object, b.Replaces, "spec", "replaces"))
	}
	if err != nil {
		err = fmt.Errorf("its ClusterServiceVersion is malformed: %w", err)
	}
	return typed.Spec.Install.StrategySpec, err
}

func (b Bundle) step(gvk schema.GroupVersionKind, name string, object any) *v1alpha1.Step {
	return &v1alpha1.Step{
		Resolving: b.CSV,
		Status:    v1alpha1.StepStatusUnknown,
		Resource: v1alpha1.StepResource{
			CatalogSource:          b.Catalog.Name,
			CatalogSourceNamespace: b.Catalog.Namespace,
			Group:                  gvk.Group,
			Version:                gvk.Version,
			Kind:                   gvk.Kind,
			Name:                   name,
			Manifest:               string(compactJSON(object)),
		},
	}
}

// SubscriptionStep returns the step that creates the Subscription of a dependency.
func (b Bundle) SubscriptionStep(sub *v1alpha1.Subscription) *v1alpha1.Step {
	return b.step(v1alpha1.SchemeGroupVersion.WithKind(v1alpha1.SubscriptionKind), sub.Name, sub)
}

// compactJSON encodes API types and decoded JSON, which cannot fail.
func compactJSON(value any) []byte {
	text, _ := json.Marshal(value)
	return text
}

// Sort puts all CSVs first, then all CRDs, then the rest bundle by bundle,
// each bundle's generated Subscription last.
func Sort(plan *v1alpha1.InstallPlan) {
	bundle := func(step *v1alpha1.Step) int {
		return slices.Index(plan.Spec.ClusterServiceVersionNames, step.Resolving)
	}
	last := func(step *v1alpha1.Step) int {
		if step.Resource.Kind == v1alpha1.SubscriptionKind {
			return 1
		}
		return 0
	}
	steps := slices.DeleteFunc(plan.Status.Plan, func(step *v1alpha1.Step) bool { return step == nil })
	slices.SortStableFunc(steps, func(a, b *v1alpha1.Step) int {
		return cmp.Or(bundle(a)-bundle(b), last(a)-last(b))
	})
	plan.Status.Plan = v1alpha1.OrderSteps(steps)
}

// CheckSize returns an error if the steps do not fit in an InstallPlan.
func CheckSize(steps []*v1alpha1.Step) error {
	if size := len(compactJSON(steps)); size > maxStepBytes {
		return fmt.Errorf("the plan's steps take %d bytes, and an InstallPlan has room for %d", size, maxStepBytes)
	}
	return nil
}
