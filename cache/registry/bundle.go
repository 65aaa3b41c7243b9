package registry

import (
	"slices"

	"github.com/blang/semver/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/operator-framework/operator-registry/pkg/api"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/document"
)

// bundleSpec returns the bundle that a message was made from.
//
// A server of files sends each property as written, and repeats some of them
// in older fields. An older server may send only those fields.
func bundleSpec(b *api.Bundle) entity.BundleSpec {
	properties := make([]entity.Property, 0, len(b.GetProperties()))
	for _, p := range b.GetProperties() {
		properties = append(properties, entity.Property{Type: p.GetType(), Value: []byte(p.GetValue())})
	}
	if len(properties) == 0 {
		properties = apiProperties(entity.PropertyAPI, b.GetProvidedApis())
	}
	properties = addRequirements(properties, legacyRequirements(b))
	if !slices.ContainsFunc(properties, func(p entity.Property) bool { return p.Type == entity.PropertyPackage }) {
		properties = append(properties, packageProperty(b))
	}

	objects := b.GetObject()
	hasCSV := slices.Contains(objects, b.GetCsvJson()) || slices.ContainsFunc(objects, isCSV)
	if !hasCSV && b.GetCsvJson() != "" {
		objects, hasCSV = append([]string{b.GetCsvJson()}, objects...), true
	}
	for _, object := range objects {
		properties = append(properties, property(entity.PropertyObject, inlineObject{[]byte(object)}))
	}

	return entity.BundleSpec{
		Package:              b.GetPackageName(),
		Name:                 b.GetCsvName(),
		Image:                b.GetBundlePath(),
		Properties:           properties,
		Deprecation:          b.GetDeprecation().GetMessage(),
		RelatedImagesUnknown: true,
		MetadataUnknown:      !hasCSV,
	}
}

// The values of properties.
type (
	inlineObject struct {
		Data []byte `json:"data"`
	}
	groupVersionKind struct {
		Group   string `json:"group"`
		Kind    string `json:"kind"`
		Version string `json:"version"`
	}
	packageVersion struct {
		Package string `json:"packageName"`
		Version string `json:"version"`
	}
	packageRange struct {
		Package string `json:"packageName"`
		Range   string `json:"versionRange"`
	}
)

func property[T inlineObject | groupVersionKind | packageVersion | packageRange | csvMetadata](propertyType string, value T) entity.Property {
	text, _ := json.Marshal(value, jsontext.AllowInvalidUTF8(true)) // these types cannot fail otherwise
	return entity.Property{Type: propertyType, Value: text}
}

func decode[T any](text []byte) (value T, ok bool) {
	ok = json.Unmarshal(text, &value, document.FoldNames) == nil
	return value, ok
}

func packageProperty(b *api.Bundle) entity.Property {
	version := b.GetVersion()
	if parsed, err := semver.ParseTolerant(version); err == nil {
		version = parsed.String()
	}
	return property(entity.PropertyPackage, packageVersion{b.GetPackageName(), version})
}

func apiProperties(propertyType string, apis []*api.GroupVersionKind) (properties []entity.Property) {
	for _, a := range apis {
		properties = append(properties, property(propertyType, groupVersionKind{a.GetGroup(), a.GetKind(), a.GetVersion()}))
	}
	return properties
}

// legacyRequirements returns the requirements in a message's older fields. A
// value that does not parse is kept, so that it becomes a defect of its bundle.
func legacyRequirements(b *api.Bundle) (properties []entity.Property) {
	if len(b.GetDependencies()) == 0 {
		return apiProperties(entity.PropertyRequiredAPI, b.GetRequiredApis())
	}
	for _, dependency := range b.GetDependencies() {
		p := entity.Property{Value: []byte(dependency.GetValue())}
		switch dependency.GetType() {
		case entity.PropertyAPI:
			p.Type = entity.PropertyRequiredAPI
		case entity.PropertyLabel:
			p.Type = entity.PropertyRequiredLabel
		case entity.PropertyConstraint:
			p.Type = entity.PropertyConstraint
		case entity.PropertyPackage:
			p.Type = entity.PropertyRequiredPackage
			if required, ok := decode[packageVersion](p.Value); ok {
				p = property(p.Type, packageRange{required.Package, required.Version})
			}
		default:
			continue
		}
		properties = append(properties, p)
	}
	return properties
}

// addRequirements appends the requirements that properties do not state yet.
func addRequirements(properties, requirements []entity.Property) []entity.Property {
	if len(requirements) == 0 {
		return properties
	}
	stated := map[[2]string]bool{}
	for _, p := range properties {
		stated[requirementKey(p)] = true
	}
	for _, p := range requirements {
		if key := requirementKey(p); !stated[key] {
			stated[key] = true
			properties = append(properties, p)
		}
	}
	return properties
}

// requirementKey returns one key for all spellings of a requirement.
func requirementKey(p entity.Property) [2]string {
	switch p.Type {
	case entity.PropertyRequiredAPI:
		if value, ok := decode[groupVersionKind](p.Value); ok {
			p = property(p.Type, value)
		}
	case entity.PropertyRequiredPackage:
		if value, ok := decode[packageRange](p.Value); ok {
			p = property(p.Type, value)
		}
	case entity.PropertyRequiredLabel, entity.PropertyConstraint:
		if value := jsontext.Value(p.Value).Clone(); value.Canonicalize() == nil {
			p.Value = []byte(value)
		}
	default:
		p.Value = nil
	}
	return [2]string{p.Type, string(p.Value)}
}

func isCSV(object string) bool {
	header, _ := decode[struct{ Kind string }]([]byte(object))
	return header.Kind == "ClusterServiceVersion"
}
