package configmap

import (
	"bytes"
	"fmt"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/document"
)

// A crdKey is how a CSV names a CRD that it owns. The name is PLURAL.GROUP.
type crdKey struct{ name, version, kind string }

// A crdIndex holds each CRD as an inline object.
// One that is defined in two different ways has no Value.
type crdIndex map[crdKey]entity.Property

// crdItem is what identifies a CRD, of v1 or of v1beta1.
type crdItem struct {
	Spec struct {
		Group string `json:"group"`
		Names struct {
			Kind   string `json:"kind"`
			Plural string `json:"plural"`
		} `json:"names"`
		Version  string `json:"version"`
		Versions []struct {
			Name string `json:"name"`
		} `json:"versions"`
	} `json:"spec"`
}

func (index crdIndex) add(d document.Document) error {
	crd, _ := document.Decode[crdItem](d, document.FoldNames) // a bad one matches no CSV, and so costs only its owners
	versions := []string{crd.Spec.Version}
	for _, version := range crd.Spec.Versions {
		versions = append(versions, version.Name)
	}
	object := entity.ObjectProperty(d.JSON)
	for _, version := range versions {
		key := crdKey{crd.Spec.Names.Plural + "." + crd.Spec.Group, version, crd.Spec.Names.Kind}
		if earlier, ok := index[key]; !ok {
			index[key] = object
		} else if !bytes.Equal(earlier.Value, object.Value) {
			index[key] = entity.Property{}
		}
	}
	return nil
}

func (index crdIndex) find(owned v1alpha1.CRDDescription) (entity.Property, error) {
	crd, ok := index[crdKey{owned.Name, owned.Version, owned.Kind}]
	if crd.Value != nil {
		return crd, nil
	}
	problem := "is not in the ConfigMap"
	if ok {
		problem = "is defined twice"
	}
	return crd, fmt.Errorf("its CRD %s (%s %s) %s", owned.Name, owned.Kind, owned.Version, problem)
}
