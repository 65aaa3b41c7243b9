package catalogfile

import (
	"bytes"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/document"
)

// kindCSV is spelled out, since the package of the constant links a Kubernetes client.
const kindCSV = "ClusterServiceVersion"

// ObjectAsJSON converts an inline object that is YAML to JSON, as entity reads
// only JSON. It returns JSON, and what is not a YAML object, unchanged.
func ObjectAsJSON(object []byte) []byte {
	if startsAsJSON(object) {
		return object
	}
	if d, err := document.ParseYAML(object); err == nil && d.IsObject() {
		return document.ResolveScalars(d.JSON)
	}
	return object
}

func startsAsJSON(object []byte) bool { return jsontext.Value(object).Kind() == '{' }

// An inlineObject is the base64 text of an olm.bundle.object. It is most of a
// large catalog, so only its start is decoded unless more is needed.
type inlineObject []byte

func inlineObjectOf(propertyValue []byte) inlineObject {
	return document.Document{JSON: propertyValue}.Field("data").Bytes()
}

// start returns the first few hundred bytes of the object.
func (o inlineObject) start() []byte {
	start, _ := base64.StdEncoding.AppendDecode(nil, o[:min(len(o), 256)]) // what did decode is enough
	return start
}

func (o inlineObject) decode() (object []byte, ok bool) {
	object, err := base64.StdEncoding.AppendDecode(nil, o)
	return object, err == nil && len(object) > 0
}

// leadingKind matches the kind of a JSON object that has it first, or after its apiVersion.
var leadingKind = regexp.MustCompile(`^\s*\{\s*(?:"apiVersion"\s*:\s*"[^"\\]*"\s*,\s*)?"kind"\s*:\s*"(\w+)"`)

// csvSpec returns the object's spec if it is a CSV, and else nil.
func (o inlineObject) csvSpec() (spec []byte, isReadable bool) {
	if kind := leadingKind.FindSubmatch(o.start()); kind != nil && string(kind[1]) != kindCSV {
		return nil, true
	}
	object, ok := o.decode()
	if object = ObjectAsJSON(object); !ok || !jsontext.Value(object).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
		return nil, false
	}
	d := document.Document{JSON: object}
	if d.Field("kind").Text() != kindCSV {
		return nil, true
	}
	return d.Field("spec").JSON, true
}

// takeOutObjects returns a large bundle without the values of its inline objects,
// and those values by their index among the properties. The decoder then need
// not check their syntax again, which would be a third of the time of a load.
func takeOutObjects(bundle document.Document) (rest document.Document, objects map[int][]byte) {
	const minBytes = 16 << 10
	properties := bundle.Field("properties")
	if len(properties.JSON) < minBytes || bundle.FromYAML || !properties.IsList() { // YAML's time goes to its parser
		return bundle, nil
	}
	objects = map[int][]byte{}
	var kept [][]byte
	for property := range properties.Items() {
		if property.Field("type").Text() == entity.PropertyObject {
			objects[len(kept)] = property.Field("value").JSON
			property.JSON = []byte(`{"type":"` + entity.PropertyObject + `"}`)
		}
		kept = append(kept, property.JSON)
	}
	if len(objects) == 0 {
		return bundle, nil
	}
	others := bundle.Only(func(name string) bool { return !strings.EqualFold(name, "properties") }) // its schema, at least
	text := slices.Concat([]byte(`{"properties":[`), bytes.Join(kept, []byte{','}), []byte("],"), others[1:])
	return document.Document{File: bundle.File, Line: bundle.Line, JSON: text}, objects
}

// addObject keeps an inline object, as JSON.
func addObject(bundle *entity.BundleSpec, value []byte) {
	if inline := inlineObjectOf(value); !startsAsJSON(inline.start()) {
		if object, ok := inline.decode(); ok {
			bundle.Properties = append(bundle.Properties, entity.ObjectProperty(ObjectAsJSON(object)))
			return
		}
	}
	bundle.Properties = append(bundle.Properties, entity.Property{Type: entity.PropertyObject, Value: compact(value)})
}

// skipObjects gives a bundle what its inline objects say about platforms, in
// place of the objects.
func skipObjects(bundle *entity.BundleSpec, values [][]byte) {
	bundle.ObjectsUnknown = true
	if slices.ContainsFunc(bundle.Properties, func(p entity.Property) bool { return p.Type == entity.PropertyMetadata }) {
		return
	}
	var unreadable []byte
	for _, value := range values {
		spec, isReadable := inlineObjectOf(value).csvSpec()
		if spec != nil {
			bundle.Properties = append(bundle.Properties, entity.Property{Type: entity.PropertyMetadata, Value: platformOnly(spec)})
			return
		}
		if !isReadable && unreadable == nil {
			unreadable = value
		}
	}
	if unreadable != nil { // it may be the CSV, so entity must report it if a policy asks
		addObject(bundle, unreadable)
	}
}
