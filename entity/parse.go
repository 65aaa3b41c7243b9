package entity

import (
	"errors"
	"fmt"

	"github.com/blang/semver/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

var errNoKind = errors.New("it has no kind")

// A parser decodes property values. The releases of a package repeat most of
// their properties to the byte, so it remembers what it has decoded; they then
// share the memory too. The zero parser remembers nothing.
type parser struct {
	apis         map[string]API
	requirements map[[2]string]*Requirement
}

func newParser() parser {
	return parser{apis: map[string]API{}, requirements: map[[2]string]*Requirement{}}
}

func (p parser) api(value []byte) (API, error) {
	if api, ok := p.apis[string(value)]; ok {
		return api, nil
	}
	var api API
	if err := decode(value, &api); err != nil {
		return API{}, err
	}
	if api.Kind == "" {
		return API{}, errNoKind
	}
	if p.apis != nil {
		p.apis[string(value)] = api
	}
	return api, nil
}

func (p parser) requirement(property Property) (*Requirement, error) {
	key := [2]string{property.Type, string(property.Value)}
	if r, ok := p.requirements[key]; ok {
		return r, nil
	}
	r, err := parseRequirement(property)
	if err != nil {
		return nil, err
	}
	r.text = r.String()
	if p.requirements != nil {
		p.requirements[key] = r
	}
	return r, nil
}

func parseRequirement(property Property) (*Requirement, error) {
	switch property.Type {
	case PropertyRequiredAPI:
		var api API
		if err := decode(property.Value, &api); err != nil {
			return nil, err
		}
		return apiRequirement(api)
	case PropertyRequiredPackage:
		var required packageRangeValue
		if err := decode(property.Value, &required); err != nil {
			return nil, err
		}
		return required.requirement()
	case PropertyRequiredLabel:
		label, err := parseLabel(property.Value)
		return &Requirement{Kind: RequireLabel, Label: label}, err
	default:
		return parseConstraint(property.Value)
	}
}

func parseLabel(value []byte) (string, error) {
	var v labelValue
	if err := decode(value, &v); err != nil {
		return "", err
	}
	if v.Label == "" {
		return "", errors.New("it has no label")
	}
	return v.Label, nil
}

// parsePackage returns the name even when the version does not parse.
func parsePackage(value []byte) (string, semver.Version, error) {
	var v packageValue
	if err := decode(value, &v); err != nil {
		return "", semver.Version{}, err
	}
	version, err := semver.Parse(v.Version)
	if err != nil {
		err = fmt.Errorf("version %.100q is not a semantic version such as 1.2.0", v.Version)
	}
	return v.Name, version, err
}

// foldNames matches names as OLM does: in any case, but with no "-" or "_" added.
var foldNames = json.JoinOptions(json.MatchCaseInsensitiveNames(true), jsonv1.MatchCaseSensitiveDelimiter(true))

// decode words its errors itself, because they reach explanations and the
// decoder varies its own wording from run to run on purpose.
func decode[T any](value []byte, into *T, options ...json.Options) error {
	err := json.Unmarshal(value, into, append(options, foldNames)...)
	if err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok && errors.Is(err, jsontext.ErrDuplicateName) {
		return fmt.Errorf("field %.100q is given twice", syntax.JSONPointer.LastToken())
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
