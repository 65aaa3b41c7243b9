package installplan

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/opsolve/opsolve/internal/document"
	"github.com/opsolve/opsolve/internal/kubeobject"
)

// A manifest is one object of a bundle.
type manifest struct {
	unstructured.Unstructured
	text []byte // as JSON
	// written is the object's apiVersion and kind before normalize corrects them.
	written schema.GroupVersionKind
}

// parseManifest reads an object that is given as JSON or YAML.
func parseManifest(text []byte) (*manifest, error) {
	var m manifest
	var err error
	if m.text, err = yaml.ToJSON(text); err == nil {
		err = kubejson.Unmarshal(m.text, &m.Object)
	}
	if err != nil {
		return nil, fmt.Errorf("is not a JSON or YAML object: %w", err)
	}
	m.written = m.GroupVersionKind()
	if _, typed := goTypeOf(m.written); m.written.Version == "" && !typed || m.written.Kind == "" || m.name() == "" {
		return nil, errors.New("lacks an apiVersion, a kind or a name")
	}
	return &m, nil
}

// name returns the name of the object's step.
func (m *manifest) name() string { return cmp.Or(m.GetName(), m.GetGenerateName()) }

// A goType is a kind that OLM decodes into a Go type before it creates the object.
type goType struct {
	version schema.GroupVersion // what OLM creates, whatever the manifest's apiVersion
	decode  func(text []byte) (any, error)
}

func goTypeOf(gvk schema.GroupVersionKind) (t goType, ok bool) {
	core, rbac := corev1.SchemeGroupVersion, rbacv1.SchemeGroupVersion
	switch gvk.Kind {
	case v1alpha1.ClusterServiceVersionKind:
		t = goType{v1alpha1.SchemeGroupVersion, decodeAs[v1alpha1.ClusterServiceVersion]}
	case v1alpha1.SubscriptionKind:
		t = goType{v1alpha1.SchemeGroupVersion, decodeAs[v1alpha1.Subscription]}
	case "ConfigMap":
		t = goType{core, decodeAs[corev1.ConfigMap]}
	case "Secret":
		t = goType{core, decodeAs[corev1.Secret]}
	case "Service":
		t = goType{core, decodeAs[corev1.Service]}
	case "ServiceAccount":
		t = goType{core, decodeAs[corev1.ServiceAccount]}
	case "Role":
		t = goType{rbac, decodeAs[rbacv1.Role]}
	case "RoleBinding":
		t = goType{rbac, decodeAs[rbacv1.RoleBinding]}
	case "ClusterRole":
		t = goType{rbac, decodeAs[rbacv1.ClusterRole]}
	case "ClusterRoleBinding":
		t = goType{rbac, decodeAs[rbacv1.ClusterRoleBinding]}
	case "CustomResourceDefinition":
		if gvk.GroupVersion() == apiextensionsv1.SchemeGroupVersion { // v1beta1 has another shape, and is not converted
			t = goType{gvk.GroupVersion(), decodeAs[apiextensionsv1.CustomResourceDefinition]}
		}
	}
	return t, t.decode != nil
}

func decodeAs[T any](text []byte) (any, error) {
	return kubeobject.Decode[T](document.Document{JSON: text}, document.FoldNames)
}

// normalize rewrites the object as OLM would send it to the API server, and
// returns it in its Go type. It returns nil for a kind that OLM sends as it is.
//
// Published bundles rely on the corrections that decoding and encoding make.
// For example, a related image with no name gets the name "", which the CSV's
// schema requires, and "customResourceDefinitions" becomes lower case.
func (m *manifest) normalize() (typed any, err error) {
	t, ok := goTypeOf(m.written)
	if !ok {
		return nil, nil
	}
	if typed, err = t.decode(m.text); err != nil {
		return nil, err
	}
	if csv, ok := typed.(*v1alpha1.ClusterServiceVersion); ok && csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs == nil {
		csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs = []v1alpha1.StrategyDeploymentSpec{} // the schema refuses null
	}
	text, err := json.Marshal(typed)
	if err != nil {
		return nil, err
	}
	var fields map[string]any
	if err := kubejson.Unmarshal(text, &fields); err != nil {
		return nil, err
	}
	restoreUnknown(fields, m.Object)
	delete(fields, "status") // a create ignores it
	m.Object = fields
	m.SetGroupVersionKind(t.version.WithKind(m.written.Kind))
	return typed, nil
}

// restoreUnknown copies into encoded the fields of original that the Go type
// dropped, so that a field newer than our types reaches the API server. Empty
// fields stay out: the type may have omitted one that the schema would refuse.
func restoreUnknown(encoded, original any) {
	switch encoded := encoded.(type) {
	case []any:
		if original, _ := original.([]any); len(original) == len(encoded) {
			for i := range encoded {
				restoreUnknown(encoded[i], original[i])
			}
		}
	case map[string]any:
		known := make(map[string]any, len(encoded)) // by lower-case name
		for name, value := range encoded {
			known[strings.ToLower(name)] = value
		}
		original, _ := original.(map[string]any)
		for name, value := range original {
			if field, ok := encoded[name]; ok {
				restoreUnknown(field, value)
			} else if field, ok := known[strings.ToLower(name)]; ok {
				restoreUnknown(field, value)
			} else if !empty(value) {
				encoded[name] = value
			}
		}
	}
}

func empty(value any) bool {
	switch value := value.(type) {
	case []any:
		return len(value) == 0
	case map[string]any:
		return len(value) == 0
	}
	return value == nil || value == "" || value == int64(0)
}
