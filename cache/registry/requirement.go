package registry

import (
	"github.com/go-json-experiment/json/jsontext"
	"github.com/operator-framework/operator-registry/pkg/api"

	"github.com/opsolve/opsolve/entity"
)

// addLegacyRequirements adds the requirements in a message's legacy fields that
// the properties of spec do not state yet.
func addLegacyRequirements(spec *entity.BundleSpec, b *api.Bundle) {
	var requirements []entity.Property
	if len(b.GetDependencies()) == 0 {
		requirements = apiProperties(entity.RequiredAPIProperty, b.GetRequiredApis())
	}
	for _, dependency := range b.GetDependencies() {
		switch p, ok := requirementOf(dependency); {
		case !ok:
			addDefect(spec, "field dependencies: the value %.100q of type %s is malformed", dependency.GetValue(), dependency.GetType())
		case p.Type != "":
			requirements = append(requirements, p)
		}
	}
	if len(requirements) == 0 {
		return
	}

	stated := map[requirementKey]bool{}
	for _, p := range spec.Properties {
		stated[keyOf(p)] = true
	}
	for _, p := range requirements {
		if key := keyOf(p); !stated[key] {
			stated[key] = true
			spec.Properties = append(spec.Properties, p)
		}
	}
}

// requirementOf returns the property that a dependency stands for, and whether
// its value is well formed. The property is zero for a type that OLM ignores.
func requirementOf(dependency *api.Dependency) (p entity.Property, ok bool) {
	value := []byte(dependency.GetValue())
	switch dependency.GetType() {
	case entity.PropertyAPI:
		required, ok := decode[entity.API](value)
		return entity.RequiredAPIProperty(required), ok
	case entity.PropertyPackage:
		required, ok := decode[struct{ PackageName, Version string }](value)
		return entity.RequiredPackageProperty(required.PackageName, required.Version), ok
	case entity.PropertyLabel:
		required, ok := decode[struct{ Label string }](value)
		return entity.RequiredLabelProperty(required.Label), ok
	case entity.PropertyConstraint:
		_, ok := decode[struct{}](value)
		return entity.Property{Type: entity.PropertyConstraint, Value: value}, ok
	}
	return entity.Property{}, true
}

// A requirementKey is the same for all spellings of one requirement.
type requirementKey struct{ propertyType, value string }

func keyOf(p entity.Property) requirementKey {
	switch p.Type {
	case entity.PropertyRequiredAPI:
		if required, ok := decode[entity.API](p.Value); ok {
			p = entity.RequiredAPIProperty(required)
		}
	case entity.PropertyRequiredPackage:
		if required, ok := decode[struct{ PackageName, VersionRange string }](p.Value); ok {
			p = entity.RequiredPackageProperty(required.PackageName, required.VersionRange)
		}
	case entity.PropertyRequiredLabel, entity.PropertyConstraint:
		if value := jsontext.Value(p.Value).Clone(); value.Canonicalize() == nil {
			p.Value = []byte(value)
		}
	default: // not a requirement
		return requirementKey{}
	}
	return requirementKey{p.Type, string(p.Value)}
}
