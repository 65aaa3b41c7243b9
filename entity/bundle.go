package entity

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/blang/semver/v4"
)

// A Bundle is one release of a package, from a catalog or installed as a CSV.
type Bundle struct {
	Name    string
	Package string
	Version semver.Version
	Image   string // empty if its objects are inline

	// Properties are all but olm.bundle.object and olm.csv.metadata: those
	// that a CEL rule sees and that an installed CSV is annotated with.
	Properties []Property
	Provides   []API // each once
	Labels     []string
	Requires   []*Requirement // in the order of the properties

	// Withdrawn reports the property olm.deprecated, which forbids choosing
	// the bundle. Deprecation is a notice that only warns.
	Withdrawn   bool
	Deprecation string

	RelatedImages        []string
	RelatedImagesUnknown bool

	// Defects lists what did not parse. The other fields hold what did.
	Defects []Defect

	metadata        []byte
	metadataUnknown bool
	objects         [][]byte // values of olm.bundle.object
	objectsUnknown  bool

	platformOnce sync.Once
	platform     Platform
	platformErr  error
}

// NewBundle parses a bundle that is in no catalog. If spec names no package,
// its olm.package property does. The bundle keeps the slices in spec.
func NewBundle(spec BundleSpec) *Bundle { return parser{}.bundle(spec) }

func (p parser) bundle(spec BundleSpec) *Bundle {
	b := &Bundle{
		Name:                 spec.Name,
		Package:              spec.Package,
		Image:                spec.Image,
		Properties:           make([]Property, 0, len(spec.Properties)),
		Provides:             make([]API, 0, countOfType(spec.Properties, PropertyAPI)),
		Deprecation:          spec.Deprecation,
		RelatedImages:        spec.RelatedImages,
		RelatedImagesUnknown: spec.RelatedImagesUnknown,
		metadataUnknown:      spec.MetadataUnknown,
		objectsUnknown:       spec.ObjectsUnknown,
	}
	for _, defect := range spec.Defects {
		b.addDefect(cmp.Or(defect.Kind, BadProperty), "%s", defect.Message)
	}
	for _, property := range spec.Properties {
		if err := b.add(property, p); err != nil {
			kind := BadProperty
			if _, ok := errors.AsType[*rangeError](err); ok {
				kind = BadRange
			}
			b.addDefect(kind, "property %s: %v", property.Type, err)
		}
	}
	if n := countOfType(spec.Properties, PropertyPackage); spec.Package != "" && n != 1 {
		b.addDefect(BadProperty, "it needs one property %s to give its version, and has %d", PropertyPackage, n)
	}
	b.Provides = distinct(b.Provides)
	b.Labels = distinct(b.Labels)
	return b
}

func (b *Bundle) add(property Property, p parser) error {
	switch property.Type {
	case PropertyMetadata:
		b.metadata = property.Value
		return nil
	case PropertyObject:
		b.objects = append(b.objects, property.Value)
		return nil
	}
	b.Properties = append(b.Properties, property)

	switch property.Type {
	case PropertyPackage:
		name, version, err := parsePackage(property.Value)
		b.Version = version
		if b.Package == "" {
			b.Package = name
		}
		if err == nil && name != b.Package {
			err = fmt.Errorf("it names package %s, not %s", word(name), word(b.Package))
		}
		return err
	case PropertyAPI:
		api, err := p.api(property.Value)
		if err != nil {
			return err
		}
		b.Provides = append(b.Provides, api)
	case PropertyLabel:
		label, err := parseLabel(property.Value)
		if err != nil {
			return err
		}
		b.Labels = append(b.Labels, label)
	case PropertyRequiredAPI, PropertyRequiredPackage, PropertyRequiredLabel, PropertyConstraint:
		r, err := p.requirement(property)
		if err != nil {
			return err
		}
		b.Requires = append(b.Requires, r)
	case PropertyDeprecated:
		b.Withdrawn = true
	}
	return nil
}

func (b *Bundle) addDefect(kind DefectKind, format string, args ...any) {
	b.Defects = append(b.Defects, Defect{Kind: kind, Bundle: b.Name, Message: fmt.Sprintf(format, args...)})
}

// Objects decodes the bundle's inline objects, its CSV among them, as JSON.
// It returns an error if one does not decode, or if the source left them out.
func (b *Bundle) Objects() ([][]byte, error) {
	if b.objectsUnknown {
		return nil, errors.New("the catalog was loaded without its inline objects")
	}
	return b.decodeObjects()
}

func (b *Bundle) decodeObjects() ([][]byte, error) {
	objects := make([][]byte, len(b.objects))
	for i, value := range b.objects {
		var object struct {
			Data []byte `json:"data"`
		}
		if err := decode(value, &object); err != nil || len(object.Data) == 0 {
			return nil, fmt.Errorf("property %s number %d has no base64 data", PropertyObject, i+1)
		}
		objects[i] = object.Data
	}
	return objects, nil
}

func countOfType(properties []Property, propertyType string) int {
	n := 0
	for _, property := range properties {
		if property.Type == propertyType {
			n++
		}
	}
	return n
}

// distinct removes repeats from items in place, and keeps their order.
func distinct[T comparable](items []T) []T {
	if len(items) < 2 {
		return items
	}
	seen := make(map[T]bool, len(items))
	return slices.DeleteFunc(items, func(item T) bool {
		repeat := seen[item]
		seen[item] = true
		return repeat
	})
}
