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

// A release is a CSV, which becomes a bundle of each package that reaches it.
type release struct {
	csv *v1alpha1.ClusterServiceVersion
	// extra holds the properties that do not follow from the spec: those of the
	// annotation olm.properties, and the inline objects.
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
		return p.Type == entity.PropertyPackage // the list of packages decides that
	})...)
	return nil
}

func (r *release) addObjects(crds crdIndex) error {
	// Encoding it again gives each scalar its right type, as in minKubeVersion: 1.30.
	r.csv.SetGroupVersionKind(v1alpha1.SchemeGroupVersion.WithKind(v1alpha1.ClusterServiceVersionKind))
	object, err := jsonv1.Marshal(r.csv)
	if err != nil {
		return fmt.Errorf("encoding the CSV: %w", err)
	}
	r.extra = append(r.extra, entity.ObjectProperty(object))

	added := map[string]bool{}
	for _, owned := range r.csv.Spec.CustomResourceDefinitions.Owned {
		crd, err := crds.find(owned)
		if err != nil {
			return err
		}
		if !added[owned.Name] {
			added[owned.Name] = true
			r.extra = append(r.extra, crd)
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
