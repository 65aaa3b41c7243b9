// Package document turns files, folders and streams into JSON documents,
// whether they were saved as JSON or as YAML, in UTF-8 or in UTF-16.
//
// A scalar keeps its spelling until its type is known, so that an unquoted
// 4.10 never becomes 4.1. Every error names its file, and is the same text on
// every run. Input past one of the limits below is refused, never cut short.
package document

import (
	"bytes"
	"fmt"
	"iter"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// The limits on input. The manual lists them.
const (
	maxFileBytes  = 512 << 20
	maxAliasBytes = 16 << 20  // that the aliases of one YAML file expand to
	maxYAMLBytes  = 128 << 20 // in one document
	maxYAMLMarks  = 2_000_000 // in one document; see meter
	maxDepth      = 10_000    // as in the JSON decoder and the YAML parser
)

// MaxPerFile is how many documents and items of lists a reader takes from one file.
const MaxPerFile = 500_000

// ErrTooMany is the cause when a file has more than [MaxPerFile].
var ErrTooMany = fmt.Errorf("the file is past the limit of %d documents and items", MaxPerFile)

// A Document is one value of a file.
type Document struct {
	File string
	Line int // where it starts, or where the list that holds it does

	// JSON is well formed, and may share the memory of the whole file.
	JSON jsontext.Value
	// FromYAML means that the author did not choose between strings, numbers
	// and booleans in JSON: the spelling of each unquoted scalar did.
	FromYAML bool
}

// Place returns FILE:LINE.
func (d Document) Place() string { return fmt.Sprintf("%s:%d", d.File, d.Line) }

// IsObject reports whether d is an object: not a list, and not a scalar.
func (d Document) IsObject() bool { return d.JSON.Kind() == '{' }

// IsList reports whether d is a list.
func (d Document) IsList() bool { return d.JSON.Kind() == '[' }

// Field returns the value of a field of d, whatever the case of its name, and
// reads no further. If there is no such field, the result has no JSON.
func (d Document) Field(name string) Document {
	if !d.IsObject() {
		return d.with(nil)
	}
	dec := newDecoder(d.JSON)
	for _, err := dec.ReadToken(); err == nil && dec.PeekKind() == '"'; _, err = dec.ReadValue() { // faster than SkipValue
		if key, _ := dec.ReadToken(); strings.EqualFold(key.String(), name) {
			return d.with(next(dec, d.JSON))
		}
	}
	return d.with(nil)
}

// Text returns a string's content, or a number or boolean as it was written.
// It is empty for anything else.
func (d Document) Text() string {
	switch d.JSON.Kind() {
	case '"':
		text, _ := jsontext.AppendUnquote(nil, d.JSON) // it replaces invalid UTF-8, and reports only that
		return string(text)
	case '0', 't', 'f':
		return string(d.JSON)
	default:
		return ""
	}
}

// HasMoreValuesThan reports whether d holds over limit values, at any depth.
// An empty one takes three bytes of text, but may decode to a large struct.
func (d Document) HasMoreValuesThan(limit int) bool {
	if len(d.JSON) <= 2*limit {
		return false
	}
	for dec := newDecoder(d.JSON); limit >= 0; {
		container, length := dec.StackIndex(dec.StackDepth())
		token, err := dec.ReadToken()
		if err != nil {
			return false
		}
		if isName := container == '{' && length%2 == 0; !isName && token.Kind() != ']' {
			limit--
		}
	}
	return true
}

// Items yields the items of a list, and nothing if d is not one.
func (d Document) Items() iter.Seq[Document] {
	return func(yield func(Document) bool) {
		if !d.IsList() {
			return
		}
		dec := newDecoder(d.JSON)
		_, _ = dec.ReadToken() // the bracket
		for value := next(dec, d.JSON); value != nil; value = next(dec, d.JSON) {
			if !yield(d.with(value)) {
				return
			}
		}
	}
}

func (d Document) with(value jsontext.Value) Document {
	d.JSON = value
	return d
}

// newDecoder checks syntax only. What else matters is left to [Decode].
func newDecoder(data []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// next returns the next value of well-formed data, or nil if there is none.
func next(dec *jsontext.Decoder, data []byte) jsontext.Value {
	value, _ := readValue(dec, data)
	return value
}

// readValue returns a slice of data, which stays valid as dec reads on.
func readValue(dec *jsontext.Decoder, data []byte) (jsontext.Value, error) {
	value, err := dec.ReadValue()
	if err != nil {
		return nil, err
	}
	end := int(dec.InputOffset())
	return data[end-len(value) : end : end], nil
}
