package document

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/operator-framework/api/pkg/lib/version"
	"go.yaml.in/yaml/v4"
)

// FoldNames matches the names of fields as opm and OLM do: in any case, but
// with no "-" or "_" added.
var FoldNames = json.JoinOptions(json.MatchCaseInsensitiveNames(true), jsonv1.MatchCaseSensitiveDelimiter(true))

// Decode reads d as a T and passes over unknown fields. A number or boolean
// where text belongs is read as it was written. The error names the first
// field that does not fit, but not the file, and the T then holds all that do.
func Decode[T any](d Document, options ...json.Options) (*T, error) {
	options = append(slices.Clip(options), jsontext.AllowInvalidUTF8(true))
	value := new(T)
	if json.Unmarshal(d.JSON, value, options...) == nil {
		return value, nil // nearly always, and at twice the speed of what follows
	}

	given, _ := json.GetOption(json.JoinOptions(options...), json.WithUnmarshalers)
	options = append(options, json.WithUnmarshalers(json.JoinUnmarshalers(given, asWritten)))
	value = new(T)
	err := json.Unmarshal(d.JSON, value, options...)
	if err == nil {
		return value, nil
	}

	value = new(T)
	options = append(options, jsonv1.ReportErrorsWithLegacySemantics(true), jsontext.AllowDuplicateNames(true))
	_ = json.Unmarshal(d.JSON, value, options...) // it goes on past faults, and err tells of the first
	return value, d.describe(err)
}

var asWritten = json.JoinUnmarshalers(
	json.UnmarshalFromFunc(readText),
	json.UnmarshalFromFunc(readVersion),
	json.UnmarshalFromFunc(readSpelled[bool]),
	json.UnmarshalFromFunc(readSpelled[int]),
	json.UnmarshalFromFunc(readSpelled[int32]),
	json.UnmarshalFromFunc(readSpelled[int64]),
)

func isBare(kind jsontext.Kind) bool { return kind == '0' || kind == 't' || kind == 'f' }

func readText(dec *jsontext.Decoder, text *string) error {
	if !isBare(dec.PeekKind()) {
		return errors.ErrUnsupported
	}
	value, err := dec.ReadValue()
	*text = string(value)
	return err
}

func readVersion(dec *jsontext.Decoder, v *version.OperatorVersion) error {
	if dec.PeekKind() == 'n' {
		return dec.SkipValue()
	}
	var text string
	if readText(dec, &text) != nil {
		return errors.ErrUnsupported
	}
	return v.UnmarshalJSON([]byte(strconv.Quote(text)))
}

// readSpelled reads YAML's other spellings, such as yes and 0644.
func readSpelled[T bool | int | int32 | int64](dec *jsontext.Decoder, into *T) error {
	if dec.PeekKind() != '"' {
		return errors.ErrUnsupported
	}
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	return (&yaml.Node{Kind: yaml.ScalarNode, Value: token.String()}).Decode(into)
}

// describe words an error itself: the decoder varies its own wording on purpose.
func (d Document) describe(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("%s is given twice", fieldName(syntax.JSONPointer)) // the rest of the syntax was checked
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	return fmt.Errorf("%s must be %s, not %#.100q", fieldName(semantic.JSONPointer), expected(semantic.GoType), string(d.at(semantic.JSONPointer).JSON))
}

func (d Document) at(pointer jsontext.Pointer) Document {
	for token := range pointer.Tokens() {
		if !d.IsList() {
			d = d.Field(token)
			continue
		}
		before, _ := strconv.Atoi(token)
		for d = range d.Items() {
			if before--; before < 0 {
				break
			}
		}
	}
	return d
}

func fieldName(pointer jsontext.Pointer) string {
	if pointer == "" {
		return "the document"
	}
	return fmt.Sprintf("field %.200q", strings.Join(slices.Collect(pointer.Tokens()), "."))
}

func expected(t reflect.Type) string {
	for t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case t == nil:
		return "of another type"
	case t == reflect.TypeFor[version.OperatorVersion]():
		return "a semantic version such as 1.2.0"
	case t.Name() == "Time":
		return "a time such as 2026-01-05T09:00:00Z"
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		return "a valid " + t.Name()
	}
	switch t.Kind() {
	case reflect.String:
		return "text"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "an object"
	default:
		return "a whole number"
	}
}

// QuoteScalars returns well-formed JSON with each number and boolean in it
// made a string, as it was written.
func QuoteScalars(value []byte) []byte {
	var quoted []byte
	copied := 0
	for dec := newDecoder(value); ; {
		token, err := dec.ReadToken()
		if err != nil {
			return append(quoted, value[copied:]...)
		}
		if isBare(token.Kind()) {
			text, end := token.String(), int(dec.InputOffset())
			quoted = strconv.AppendQuote(append(quoted, value[copied:end-len(text)]...), text)
			copied = end
		}
	}
}
