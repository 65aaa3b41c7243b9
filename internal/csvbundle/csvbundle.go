// Package csvbundle reads a ClusterServiceVersion as a bundle.
package csvbundle

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/entity"
)

// PropertiesAnnotation holds, on an installed CSV, the properties of its bundle.
const PropertiesAnnotation = "operatorframework.io/properties"

type annotation struct {
	Properties []entity.Property `json:"properties"`
}

// foldNames matches field names in any case, as OLM's decoder does.
var foldNames = json.JoinOptions(json.MatchCaseInsensitiveNames(true), jsonv1.MatchCaseSensitiveDelimiter(true))

// lenient accepts any property value, so that entity reports a bad one and the others survive.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Annotation returns the value of [PropertiesAnnotation] for a bundle's properties.
func Annotation(properties []entity.Property) (string, error) {
	for _, p := range properties { // first, since the encoder varies the wording of its errors
		if p.Value != nil && !jsontext.Value(p.Value).IsValid(lenient) {
			return "", fmt.Errorf("the value of property %.100q is not valid JSON", p.Type)
		}
	}
	text, err := json.Marshal(annotation{properties}, lenient)
	return string(text), err
}

// Installed returns what an installed CSV provides and requires, from its
// [PropertiesAnnotation]. If the annotation is missing or unreadable, the
// properties come from the CSV's spec and the package is pkg, which may be empty.
// What does not parse is left out and listed in the bundle's Defects.
func Installed(csv *v1alpha1.ClusterServiceVersion, pkg string) *entity.Bundle {
	b := entity.NewBundle(installedSpec(csv, pkg))
	b.Version = csv.Spec.Version.Version
	return b
}

func installedSpec(csv *v1alpha1.ClusterServiceVersion, pkg string) entity.BundleSpec {
	text, annotated := csv.Annotations[PropertiesAnnotation]
	if !annotated {
		return FromSpec(csv, pkg)
	}
	declared := annotation{make([]entity.Property, 0, strings.Count(text, `"type"`))}
	if json.Unmarshal([]byte(text), &declared, lenient, foldNames) != nil {
		spec := FromSpec(csv, pkg)
		message := fmt.Sprintf("annotation %s is not a JSON list of properties: %#.100q", PropertiesAnnotation, text)
		spec.Defects = slices.Insert(spec.Defects, 0, entity.Defect{Message: message})
		return spec
	}
	return entity.BundleSpec{Name: csv.Name, Properties: declared.Properties}
}

// FromSpec returns a bundle with the properties that a CSV's spec implies: its
// package if pkg is not empty, the APIs that it owns, and those that it requires.
// A CRD with a malformed name is left out and listed in Defects.
func FromSpec(csv *v1alpha1.ClusterServiceVersion, pkg string) entity.BundleSpec {
	bundle := entity.BundleSpec{Name: csv.Name}
	if pkg != "" {
		bundle.Properties = append(bundle.Properties, entity.PackageProperty(pkg, csv.Spec.Version.String()))
	}
	add := func(property func(entity.API) entity.Property, crds []v1alpha1.CRDDescription, services []v1alpha1.APIServiceDescription) {
		apis := make([]entity.API, 0, len(crds)+len(services))
		for _, crd := range crds {
			_, group, ok := strings.Cut(crd.Name, ".")
			if !ok {
				bundle.Defects = append(bundle.Defects, entity.Defect{Message: fmt.Sprintf("CRD name %q is not of the form PLURAL.GROUP", crd.Name)})
				continue
			}
			apis = append(apis, entity.API{Group: group, Version: crd.Version, Kind: crd.Kind})
		}
		for _, service := range services {
			apis = append(apis, entity.API{Group: service.Group, Version: service.Version, Kind: service.Kind})
		}
		slices.SortFunc(apis, entity.API.Compare)
		for _, api := range slices.Compact(apis) {
			bundle.Properties = append(bundle.Properties, property(api))
		}
	}
	add(entity.APIProperty, csv.Spec.CustomResourceDefinitions.Owned, csv.Spec.APIServiceDefinitions.Owned)
	add(entity.RequiredAPIProperty, csv.Spec.CustomResourceDefinitions.Required, csv.Spec.APIServiceDefinitions.Required)
	return bundle
}
