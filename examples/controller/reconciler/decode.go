package reconciler

import (
	"context"
	"fmt"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The API server accepts objects of these kinds that their Go types do not, such
// as a CSV of version "latest". One of those would stop a typed informer for the
// whole cluster, so they are watched untyped and decoded one by one.
var (
	csvKind           = v1alpha1.SchemeGroupVersion.WithKind(v1alpha1.ClusterServiceVersionKind)
	catalogSourceKind = v1alpha1.SchemeGroupVersion.WithKind(v1alpha1.CatalogSourceKind)
)

// A decoder lists the objects of a kind, and decodes each version of one once.
type decoder[T any] struct {
	kind  schema.GroupVersionKind
	known *lru.Cache // decoded values, by UID
}

type decoded[T any] struct {
	resourceVersion string
	object          *T
	fault           error
}

func newDecoder[T any](kind schema.GroupVersionKind) *decoder[T] {
	return &decoder[T]{kind, lru.New(4096)}
}

// list returns every object. Those that have a fault come without their spec.
func (d *decoder[T]) list(ctx context.Context, from client.Reader, namespace string) (items []*T, faults map[client.ObjectKey]error, err error) {
	var objects []*unstructured.Unstructured
	if err := list(ctx, from, namespace, untypedList(d.kind), &objects); err != nil {
		return nil, nil, err
	}
	faults = map[client.ObjectKey]error{}
	for _, object := range objects {
		known, _ := d.known.Get(object.GetUID())
		item, _ := known.(decoded[T])
		if item.resourceVersion != object.GetResourceVersion() {
			item.resourceVersion = object.GetResourceVersion()
			if item.object, item.fault = decode[T](object); item.fault != nil {
				bare := object.DeepCopy()
				delete(bare.Object, "spec")
				item.object, _ = decode[T](bare) // the fault is known
			}
			d.known.Add(object.GetUID(), item)
		}
		items = append(items, item.object)
		if item.fault != nil {
			faults[client.ObjectKeyFromObject(object)] = item.fault
		}
	}
	return items, faults, nil
}

func decode[T any](object *unstructured.Unstructured) (*T, error) {
	typed := new(T)
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed)
	if version, found, _ := unstructured.NestedString(object.Object, "spec", "version"); found && err != nil {
		err = fmt.Errorf("with spec.version %.100q: %w", version, err) // the cause names no field
	}
	return typed, err
}
