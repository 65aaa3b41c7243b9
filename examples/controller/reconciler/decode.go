package reconciler

import (
	"context"
	"fmt"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The API server accepts objects of these kinds that their Go types do not. One
// of those would stop a typed informer for the whole cluster, so they are
// watched untyped and decoded one by one.
var (
	csvKind           = v1alpha1.SchemeGroupVersion.WithKind(v1alpha1.ClusterServiceVersionKind)
	catalogSourceKind = v1alpha1.SchemeGroupVersion.WithKind(v1alpha1.CatalogSourceKind)
)

// reasonInvalidCSV is also the library's, which takes the CSV over once it decodes.
const reasonInvalidCSV = "InvalidCSV"

// A decoder lists the objects of a kind, and decodes each version of one once.
type decoder[T client.Object] struct {
	kind    schema.GroupVersionKind
	decode  func(*unstructured.Unstructured) (T, error)
	decoded *lru.Cache // by UID
}

type undecodable struct {
	*unstructured.Unstructured
	err error
}

func newDecoder[T client.Object](kind schema.GroupVersionKind, decode func(*unstructured.Unstructured) (T, error)) *decoder[T] {
	return &decoder[T]{kind, decode, lru.New(4096)}
}

func (d *decoder[T]) list(ctx context.Context, from client.Reader, namespace string) (items []T, faulty []undecodable, err error) {
	var objects []*unstructured.Unstructured
	if err := list(ctx, from, namespace, untypedList(d.kind), &objects); err != nil {
		return nil, nil, err
	}
	for _, object := range objects {
		known, _ := d.decoded.Get(object.GetUID())
		item, ok := known.(T)
		if !ok || item.GetResourceVersion() != object.GetResourceVersion() {
			if item, err = d.decode(object); err != nil {
				faulty = append(faulty, undecodable{object, err})
				continue
			}
			d.decoded.Add(object.GetUID(), item)
		}
		items = append(items, item)
	}
	return items, faulty, nil
}

// decodeCSV fails on a version such as "latest".
func decodeCSV(object *unstructured.Unstructured) (*v1alpha1.ClusterServiceVersion, error) {
	csv := &v1alpha1.ClusterServiceVersion{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, csv); err != nil {
		version, _, _ := unstructured.NestedString(object.Object, "spec", "version")
		return nil, fmt.Errorf("CSV %s, of version %.100q, cannot be read: %w", object.GetName(), version, err)
	}
	return csv, nil
}

// placeholderCSV keeps the name of a CSV taken, so that it is not planned again and again.
func placeholderCSV(csv undecodable) *v1alpha1.ClusterServiceVersion {
	return &v1alpha1.ClusterServiceVersion{ObjectMeta: metav1.ObjectMeta{
		Namespace: csv.GetNamespace(), Name: csv.GetName(), Labels: csv.GetLabels(), Annotations: csv.GetAnnotations(),
	}}
}

// decodeCatalogSource leaves out updateStrategy, which is for whoever runs the
// pod: its Go type panics on an empty one.
func decodeCatalogSource(object *unstructured.Unstructured) (*v1alpha1.CatalogSource, error) {
	object = object.DeepCopy()
	unstructured.RemoveNestedField(object.Object, "spec", "updateStrategy")
	source := &v1alpha1.CatalogSource{}
	return source, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, source)
}
