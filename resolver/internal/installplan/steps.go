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
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/csvbundle"
)

// maxStepBytes limits the size of a plan's steps. With the rest of the plan they
// must fit in one etcd object, which is 1.5 MiB by default.
const maxStepBytes = 1536<<10 - 64<<10

// A Bundle is a bundle that is to be installed in a namespace.
type Bundle struct {
	CSV        string
	Namespace  string
	Catalog    entity.CatalogKey
	Replaces   string // the CSV's spec.replaces
	Properties string // the value of its CSV's properties annotation
}

// Steps returns the steps that install a bundle's objects, which are given as
// JSON or YAML: its CSV, the other objects, and the RBAC that the CSV asks for.
func (b Bundle) Steps(objects [][]byte) ([]*v1alpha1.Step, error) {
	steps, err := b.steps(objects)
	if err != nil {
		return nil, err
	}
	inline := make([]*v1alpha1.Step, len(steps))
	for i, step := range steps {
		inline[i] = step.Step
	}
	return inline, nil
}

// A bundleStep is a step, and the apiVersion that the bundle gave its object.
// The step has the apiVersion to create, which may differ: see [goType].
type bundleStep struct {
	*v1alpha1.Step
	written schema.GroupVersion
}

func (b Bundle) steps(objects [][]byte) ([]bundleStep, error) {
	var csvs []*manifest
	var others []bundleStep
	for i, text := range objects {
		m, err := parseManifest(text)
		if err != nil {
			return nil, fmt.Errorf("object %d %w", i+1, err)
		}
		if m.written.Kind == v1alpha1.ClusterServiceVersionKind {
			csvs = append(csvs, m)
			continue
		}
		if _, err := m.normalize(); err != nil {
			return nil, fmt.Errorf("its %s %s is malformed: %w", m.written.Kind, m.name(), err)
		}
		others = append(others, b.manifestStep(m))
	}

	// As in OLM, further CSVs are skipped.
	i := slices.IndexFunc(csvs, func(m *manifest) bool { return m.GetName() == b.CSV })
	if len(csvs) == 0 {
		return nil, errors.New("it has no ClusterServiceVersion")
	} else if i < 0 {
		// The Subscription would wait for ever for a CSV with the bundle's name.
		return nil, fmt.Errorf("its ClusterServiceVersion is named %q", csvs[0].GetName())
	}
	strategy, err := b.prepareCSV(csvs[i])
	if err != nil {
		return nil, fmt.Errorf("its ClusterServiceVersion is malformed: %w", err)
	}
	return b.appendRBAC(append([]bundleStep{b.manifestStep(csvs[i])}, others...), strategy), nil
}

// prepareCSV gives a bundle's CSV its namespace, its properties annotation and
// its spec.replaces. It returns the CSV's install strategy.
func (b Bundle) prepareCSV(csv *manifest) (strategy v1alpha1.StrategyDetailsDeployment, err error) {
	typed, err := csv.normalize()
	if err != nil {
		return strategy, err
	}
	strategy = typed.(*v1alpha1.ClusterServiceVersion).Spec.InstallStrategy.StrategySpec
	csv.SetNamespace(b.Namespace)
	csv.SetAnnotations(labels.Merge(csv.GetAnnotations(), labels.Set{csvbundle.PropertiesAnnotation: b.Properties}))
	if b.Replaces == "" {
		unstructured.RemoveNestedField(csv.Object, "spec", "replaces")
		return strategy, nil
	}
	return strategy, unstructured.SetNestedField(csv.Object, b.Replaces, "spec", "replaces")
}

func (b Bundle) manifestStep(m *manifest) bundleStep {
	gvk := m.GroupVersionKind()
	if gvk.Kind == "Secret" {
		gvk.Kind = "BundleSecret" // in a plan, "Secret" means a pull secret to copy from OLM's namespace
	}
	return bundleStep{b.step(gvk, m.name(), m.Object), m.written.GroupVersion()}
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
