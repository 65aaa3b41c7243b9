package configmap

import (
	"cmp"
	jsonv1 "encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/csvbundle"
	"github.com/opsolve/opsolve/internal/document"
	"github.com/opsolve/opsolve/internal/kubeobject"
)

// A release is a CSV, which becomes a bundle of each package whose channels include it.
type release struct {
	csv *v1alpha1.ClusterServiceVersion
	// extra holds the properties that do not follow from the spec: those of the
	// annotation olm.properties, the inline objects, and the other versions of its CRDs.
	extra   []entity.Property
	defects []entity.Defect
}

func (b *builder) addCSV(d document.Document) error {
	if err := kubeobject.CheckSize(d); err != nil {
		return err
	}
	csv, decodeErr := kubeobject.Decode[v1alpha1.ClusterServiceVersion](d, document.FoldNames)
	if csv.Name == "" {
		return cmp.Or(decodeErr, errors.New("it has no metadata.name"))
	}
	r := &release{csv: csv}
	r.addDefect(decodeErr)
	r.addDefect(r.addAnnotated())
	r.addDefect(r.addObjects(b.crds))
	b.releases[csv.Name] = append(b.releases[csv.Name], r)
	return nil
}

func (r *release) addDefect(err error) {
	if err != nil {
		r.defects = append(r.defects, entity.Defect{Message: err.Error()})
	}
}

// addAnnotated adds the properties in the annotation olm.properties.
func (r *release) addAnnotated() error {
	text := r.csv.Annotations["olm.properties"]
	if text == "" {
		return nil
	}
	var properties []entity.Property
	if json.Unmarshal([]byte(text), &properties, document.FoldNames) != nil {
		return errors.New("annotation olm.properties is not a JSON list of properties")
	}
	r.extra = append(r.extra, slices.DeleteFunc(properties, func(p entity.Property) bool {
		return p.Type == entity.PropertyPackage // the ConfigMap's list of packages decides the package
	})...)
	return nil
}

// addObjects adds the CSV and the CRDs that it owns as inline objects.
func (r *release) addObjects(crds crdIndex) error {
	// Encode the typed CSV, so that an unquoted value such as 1.30 becomes the string that its field needs.
	r.csv.SetGroupVersionKind(v1alpha1.SchemeGroupVersion.WithKind(v1alpha1.ClusterServiceVersionKind))
	object, err := jsonv1.Marshal(r.csv)
	if err != nil {
		return fmt.Errorf("encoding the CSV: %w", err)
	}
	r.extra = append(r.extra, entity.ObjectProperty(object))

	owned := r.csv.Spec.CustomResourceDefinitions.Owned
	listed := map[crdKey]bool{}
	for _, description := range owned {
		listed[crdKey{description.Name, description.Version, description.Kind}] = true
	}
	added := map[string]bool{}
	for _, description := range owned {
		crd, err := crds.find(description)
		if err != nil {
			return err
		}
		if added[description.Name] {
			continue
		}
		added[description.Name] = true
		r.extra = append(r.extra, crd.object)
		// As in OLM, the owner provides even the versions that its CSV does not list.
		for _, api := range crd.apis {
			if key := (crdKey{description.Name, api.Version, api.Kind}); !listed[key] {
				listed[key] = true
				r.extra = append(r.extra, entity.APIProperty(api))
			}
		}
	}
	return nil
}

func (r *release) bundle(pkg string) entity.BundleSpec {
	bundle := csvbundle.FromSpec(r.csv, pkg)
	bundle.Package = pkg
	bundle.Properties = append(bundle.Properties, r.extra...)
	bundle.Defects = append(bundle.Defects, r.defects...)
	for _, related := range r.csv.Spec.RelatedImages {
		if related.Image != "" {
			bundle.RelatedImages = append(bundle.RelatedImages, related.Image)
		}
	}
	return bundle
}

func (r *release) entry() entity.EntrySpec {
	return entity.EntrySpec{
		Name:      r.csv.Name,
		Replaces:  r.csv.Spec.Replaces,
		Skips:     r.csv.Spec.Skips,
		SkipRange: r.csv.Annotations[v1alpha1.SkipRangeAnnotationKey],
	}
}
