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

// A crdIndex finds the CRDs of the ConfigMap under each of their versions.
// The value is nil if the ConfigMap defines the CRD in two different ways.
type crdIndex map[crdKey]*crd

type crd struct {
	object entity.Property // as an inline object
	apis   []entity.API    // one for each version
}

// A crdItem has the fields that identify a CRD, in apiextensions v1 or v1beta1.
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
	item, _ := document.Decode[crdItem](d, document.FoldNames) // a bad CRD matches no CSV, so its owners get the defect
	spec := item.Spec
	c := &crd{object: entity.ObjectProperty(d.JSON)}
	if spec.Version != "" {
		c.apis = append(c.apis, entity.API{Group: spec.Group, Version: spec.Version, Kind: spec.Names.Kind})
	}
	for _, version := range spec.Versions {
		c.apis = append(c.apis, entity.API{Group: spec.Group, Version: version.Name, Kind: spec.Names.Kind})
	}
	for _, api := range c.apis {
		key := crdKey{spec.Names.Plural + "." + spec.Group, api.Version, api.Kind}
		if earlier, ok := index[key]; !ok {
			index[key] = c
		} else if earlier != nil && !bytes.Equal(earlier.object.Value, c.object.Value) {
			index[key] = nil
		}
	}
	return nil
}

func (index crdIndex) find(owned v1alpha1.CRDDescription) (*crd, error) {
	c, ok := index[crdKey{owned.Name, owned.Version, owned.Kind}]
	if c != nil {
		return c, nil
	}
	problem := "is not in the ConfigMap"
	if ok {
		problem = "is defined twice"
	}
	return nil, fmt.Errorf("its CRD %s (%s %s) %s", owned.Name, owned.Kind, owned.Version, problem)
}
