package entity

import (
	"errors"
	"fmt"

	"github.com/blang/semver/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// A parser decodes property values. The releases of a package repeat most of
// their properties byte for byte, so it caches the results, which also lets the
// bundles share memory. The zero parser caches nothing.
type parser struct {
	apis         map[string]API
	requirements map[[2]string]*Requirement // by property type and value
}

func newParser() parser {
	return parser{apis: map[string]API{}, requirements: map[[2]string]*Requirement{}}
}

// tolerated collects what is malformed in one property value although OLM
// accepts it, such as an API with no kind. What OLM rejects is an error instead.
type tolerated []string

func (t *tolerated) add(format string, args ...any) { *t = append(*t, fmt.Sprintf(format, args...)) }

func (p parser) api(value []byte, t *tolerated) (API, error) {
	if api, ok := p.apis[string(value)]; ok {
		return api, nil
	}
	api, err := parseAPI(value, t)
	if err == nil && len(*t) == 0 && p.apis != nil {
		p.apis[string(value)] = api
	}
	return api, err
}

func (p parser) requirement(property Property, t *tolerated) (*Requirement, error) {
	key := [2]string{property.Type, string(property.Value)}
	if r, ok := p.requirements[key]; ok {
		return r, nil
	}
	r, err := parseRequirement(property, t)
	if err != nil {
		return nil, err
	}
	r.text = r.String()
	if len(*t) == 0 && p.requirements != nil {
		p.requirements[key] = r
	}
	return r, nil
}

func parseRequirement(property Property, t *tolerated) (*Requirement, error) {
	switch property.Type {
	case PropertyRequiredAPI:
		api, err := parseAPI(property.Value, t)
		return &Requirement{Kind: RequireAPI, API: api}, err
	case PropertyRequiredPackage:
		var required packageRangeValue
		if err := decodeValue(property.Value, &required, t); err != nil {
			return nil, err
		}
		return required.requirement(t)
	case PropertyRequiredLabel:
		label, err := parseLabel(property.Value, t)
		return &Requirement{Kind: RequireLabel, Label: label}, err
	case PropertyConstraint:
		return parseConstraint(property.Value, t)
	}
	return nil, errors.New("it is not a requirement")
}

func parseAPI(value []byte, t *tolerated) (API, error) {
	var api API
	if err := decodeValue(value, &api, t); err != nil {
		return API{}, err
	}
	checkKind(api, t)
	return api, nil
}

func checkKind(api API, t *tolerated) {
	if api.Kind == "" {
		t.add("it has no kind")
	}
}

func parseLabel(value []byte, t *tolerated) (string, error) {
	var v labelValue
	if err := decodeValue(value, &v, t); err != nil {
		return "", err
	}
	if v.Label == "" {
		t.add("it has no label")
	}
	return v.Label, nil
}

// parsePackage returns the name even when the version does not parse.
func parsePackage(value []byte, t *tolerated) (string, semver.Version, error) {
	var v packageValue
	if err := decodeValue(value, &v, t); err != nil {
		return "", semver.Version{}, err
	}
	version, err := semver.Parse(v.Version)
	if err != nil {
		err = fmt.Errorf("version %.100q is not a semantic version such as 1.2.0", v.Version)
	}
	return v.Name, version, err
}

// foldNames matches field names as OLM does: in any case, but with no "-" or "_" added.
var foldNames = json.JoinOptions(json.MatchCaseInsensitiveNames(true), jsonv1.MatchCaseSensitiveDelimiter(true))

// decodeValue decodes a property's value. If a field is given twice the last one wins, as in OLM.
func decodeValue[T any](value []byte, into *T, t *tolerated, options ...json.Options) error {
	err := json.Unmarshal(value, into, append(options, foldNames)...)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok && errors.Is(err, jsontext.ErrDuplicateName) {
		t.add("field %.100q is given twice, and the last one counts", syntax.JSONPointer.LastToken())
		*into = *new(T)
		return decode(value, into, append(options, jsontext.AllowDuplicateNames(true))...)
	}
	return decodeError(value, err)
}

func decode[T any](value []byte, into *T, options ...json.Options) error {
	return decodeError(value, json.Unmarshal(value, into, append(options, foldNames)...))
}

// decodeError rewords an error of the JSON decoder. The decoder varies its own
// wording from run to run on purpose, and our explanations must not.
func decodeError(value []byte, err error) error {
	if err == nil {
		return nil
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return fmt.Errorf("%#.200q is not valid JSON", value)
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("it has the unknown field %.100q", semantic.JSONPointer.LastToken())
	case semantic.JSONPointer == "":
		return fmt.Errorf("%#.200q has the wrong type", value)
	default:
		return fmt.Errorf("field %.100q has the wrong type in %#.200q", semantic.JSONPointer.LastToken(), value)
	}
}
