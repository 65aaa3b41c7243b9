// Package csvbundle reads a ClusterServiceVersion as a bundle.
package csvbundle

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/document"
)

// PropertiesAnnotation holds, on an installed CSV, the properties of its bundle.
const PropertiesAnnotation = "operatorframework.io/properties"

type annotation struct {
	Properties []entity.Property `json:"properties"`
}

// lenient leaves the judging of each value to entity.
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

// Installed returns what an installed CSV provides and requires. Without a
// readable annotation that comes from its spec, and its package is pkg, which
// may be empty. What does not parse is left out and listed in Defects.
func Installed(csv *v1alpha1.ClusterServiceVersion, pkg string) *entity.Bundle {
	var declared annotation
	var faults []string
	text, annotated := csv.Annotations[PropertiesAnnotation]
	declared.Properties = make([]entity.Property, 0, strings.Count(text, `"type"`)) // spares the decoder growing it
	if annotated && json.Unmarshal([]byte(text), &declared, lenient, document.FoldNames) != nil {
		faults = append(faults, fmt.Sprintf("annotation %s is not a JSON list of properties: %#.100q", PropertiesAnnotation, text))
		annotated = false
	}
	if !annotated {
		var badNames []string
		declared.Properties, badNames = Properties(csv, pkg)
		faults = append(faults, badNames...)
	}

	b := entity.NewBundle(entity.BundleSpec{Name: csv.Name, Properties: declared.Properties})
	b.Version = csv.Spec.Version.Version
	for _, fault := range faults {
		b.Defects = append(b.Defects, entity.Defect{Kind: entity.BadProperty, Bundle: csv.Name, Message: fault})
	}
	return b
}

// Properties returns the properties that a CSV's spec implies: its package if
// pkg is not empty, the APIs that it owns, and those that it requires. Each
// fault describes a CRD that was left out.
func Properties(csv *v1alpha1.ClusterServiceVersion, pkg string) (properties []entity.Property, faults []string) {
	if pkg != "" {
		properties = append(properties, entity.Property{
			Type:  entity.PropertyPackage,
			Value: object("packageName", pkg, "version", csv.Spec.Version.String()),
		})
	}
	add := func(propertyType string, crds []v1alpha1.CRDDescription, services []v1alpha1.APIServiceDescription) {
		apis := make([]entity.API, 0, len(crds)+len(services))
		for _, crd := range crds {
			_, group, ok := strings.Cut(crd.Name, ".")
			if !ok {
				faults = append(faults, fmt.Sprintf("CRD name %q is not of the form PLURAL.GROUP", crd.Name))
				continue
			}
			apis = append(apis, entity.API{Group: group, Version: crd.Version, Kind: crd.Kind})
		}
		for _, service := range services {
			apis = append(apis, entity.API{Group: service.Group, Version: service.Version, Kind: service.Kind})
		}
		slices.SortFunc(apis, entity.API.Compare)
		for _, api := range slices.Compact(apis) {
			value := object("group", api.Group, "kind", api.Kind, "version", api.Version)
			properties = append(properties, entity.Property{Type: propertyType, Value: value})
		}
	}
	add(entity.PropertyAPI, csv.Spec.CustomResourceDefinitions.Owned, csv.Spec.APIServiceDefinitions.Owned)
	add(entity.PropertyRequiredAPI, csv.Spec.CustomResourceDefinitions.Required, csv.Spec.APIServiceDefinitions.Required)
	return properties, faults
}

// object returns a JSON object of names and string values, given in turn.
func object(members ...string) []byte {
	text := make([]byte, 0, 96)
	separators := "{:"
	for i, member := range members {
		text = append(text, separators[i%2])
		text, _ = jsontext.AppendQuote(text, member) // it replaces invalid UTF-8, and reports only that
		separators = ",:"
	}
	return append(text, '}')
}
