package manifest

import (
	"hash/maphash"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/opsolve/opsolve/internal/document"
)

// OLM copies the CSV of an operator into every namespace that the operator
// watches. The copies are nearly all of a large cluster's dump, so only a stub of
// each is kept: which operator it is, what it provides and requires, and its phase.

// A selection names the fields to keep of an object, or of each object in a
// list. A field whose own selection is nil is kept whole.
type selection map[string]selection

var (
	apiFields = selection{"name": nil, "group": nil, "version": nil, "kind": nil}
	apiLists  = selection{"owned": apiFields, "required": apiFields}

	stubMetadata = selection{
		"name": nil, "namespace": nil, "uid": nil, "resourceVersion": nil, "labels": nil,
		"creationTimestamp": nil, "deletionTimestamp": nil,
	}
	stubSpec = selection{
		"displayName": nil, "version": nil, "release": nil, "replaces": nil, "skips": nil, "minKubeVersion": nil, "installModes": nil,
		"customresourcedefinitions": apiLists, "apiservicedefinitions": apiLists,
	}
	stubStatus = selection{"phase": nil, "reason": nil, "message": nil, "lastUpdateTime": nil, "lastTransitionTime": nil}
)

// isStubAnnotation reports whether OLM itself reads an annotation.
func isStubAnnotation(name string) bool {
	return strings.HasPrefix(name, "olm.") || strings.HasPrefix(name, "operatorframework.io/")
}

// A stubber makes stubs. Its zero value is ready, and is safe for concurrent use.
type stubber struct {
	// specs holds the stub of each spec by the spec's hash, since all copies of a
	// CSV have the same spec, and hashing it is much faster than scanning it.
	specs sync.Map
}

var specSeed = maphash.MakeSeed()

// of returns the stub of a CSV.
func (s *stubber) of(csv document.Document) document.Document {
	metadata, spec := csv.Field("metadata"), csv.Field("spec")
	hash := maphash.Bytes(specSeed, spec.JSON)
	smallSpec, ok := s.specs.Load(hash)
	if !ok {
		smallSpec, _ = s.specs.LoadOrStore(hash, stubSpec.appendTo(nil, spec))
	}

	stub := []byte(`{"metadata":{"annotations":`)
	stub = append(stub, metadata.Field("annotations").Only(isStubAnnotation)...)
	stub = stubMetadata.appendFields(stub, metadata)
	stub = append(append(stub, `},"spec":`...), smallSpec.([]byte)...)
	stub = stubStatus.appendTo(append(stub, `,"status":`...), csv.Field("status"))
	return document.Document{JSON: append(stub, '}')}
}

// appendTo appends the selected part of a value.
func (s selection) appendTo(out []byte, value document.Document) []byte {
	switch {
	case value.JSON == nil:
		return append(out, "null"...)
	case s != nil && value.IsObject():
		return append(s.appendFields(append(out, '{'), value), '}')
	case s != nil && value.IsList():
		out = append(out, '[')
		for item := range value.Items() {
			if out = appendComma(out); item.IsObject() {
				out = s.appendTo(out, item)
			} else {
				out = append(out, item.JSON...)
			}
		}
		return append(out, ']')
	default:
		return append(out, value.JSON...)
	}
}

// appendFields adds the selected fields of object to the open object in out.
func (s selection) appendFields(out []byte, object document.Document) []byte {
	for name, value := range object.Fields() {
		if inner, ok := s[name]; ok {
			out, _ = jsontext.AppendQuote(appendComma(out), name) // our names are valid UTF-8
			out = inner.appendTo(append(out, ':'), value)
		}
	}
	return out
}

// appendComma appends a comma, unless an object or a list has just been opened.
func appendComma(out []byte) []byte {
	if last := out[len(out)-1]; last == '{' || last == '[' {
		return out
	}
	return append(out, ',')
}
