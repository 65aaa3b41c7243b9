// Package opm judges one blob of a catalog as "opm validate" does.
//
// It calls operator-registry for properties and releases, and opm's own parser
// for image references. It does not call opm's loader, which is several times
// slower than ours, keeps the whole catalog in memory, gives no line numbers and
// stops at the first error. A property test in test/check compares the two.
package opm

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/audit"
	"github.com/opsolve/opsolve/internal/document"
)

// An inspection collects the problems of one blob.
type inspection struct {
	audit.Blob
	json []byte // with YAML's scalars as opm reads them
}

// Inspect returns what a document declares, and what opm would refuse in it.
func Inspect(d document.Document) audit.Blob {
	in := &inspection{json: d.JSON}
	in.Schema, in.Place = d.Field("schema").Text(), audit.Place{File: d.File, Line: d.Line}
	if d.FromYAML && bytes.IndexByte(d.JSON, '\t') >= 0 { // only a tab marks a scalar to resolve
		in.json = document.ResolveScalars(d.JSON)
	}
	pkg, name := d.Field("package").Text(), d.Field("name").Text()
	switch in.Schema {
	case audit.SchemaPackage:
		in.Subject = audit.Subject{Package: name}
		in.inspectPackage()
	case audit.SchemaChannel:
		in.Subject = audit.Subject{Package: pkg, Channel: name}
		in.inspectChannel()
	case audit.SchemaBundle:
		in.Subject = audit.Subject{Package: pkg, Bundle: name}
		in.inspectBundle()
	case audit.SchemaDeprecations:
		in.Subject = audit.Subject{Package: pkg}
		in.inspectDeprecations()
	case "":
		in.refuse("", "a document has no schema", "remove it, or list its file in .indexignore")
		return in.Blob
	default:
		in.decode(&header{}, "")
	}
	in.inspectTopLevel(d)
	return in.Blob
}

func (in *inspection) refuse(sameAs entity.DefectKind, text, advice string) {
	in.Problems = append(in.Problems, audit.Problem{Subject: in.Subject, Place: in.Place, Text: text, Advice: advice, SameAs: sameAs})
}

// inspectTopLevel applies the rules that opm has for the fields of every blob.
func (in *inspection) inspectTopLevel(d document.Document) {
	spellings := map[string]string{}
	for name, value := range d.Fields() {
		folded := strings.ToLower(name)
		if other, seen := spellings[folded]; seen && other != name {
			in.refuse("", fmt.Sprintf("the fields %.100q and %.100q differ only in case", other, name), "keep one of them")
		}
		spellings[folded] = name
		if (folded == "name" || folded == "package") && value.JSON.Kind() == 'n' {
			in.refuse("", fmt.Sprintf("field %q is null", name), "remove it")
		}
	}
}

// header has the fields that must be text in a blob of any schema.
type header struct{ Schema, Package, Name string }

type withProperties struct {
	header
	Properties []property.Property
}

// decode reads the blob as strictly as opm, and reports whether all of it fit.
func (in *inspection) decode(into any, sameAs entity.DefectKind) bool {
	err := jsonv1.Unmarshal(in.json, into)
	if err != nil {
		text, advice := describe(err)
		in.refuse(sameAs, text, advice)
	}
	return err == nil
}

// listIndex matches the 3 of entries.3.name, which would change a message whenever an entry is added.
var listIndex = regexp.MustCompile(`\.\d+\b`)

// describe words a decoder's error without the names of Go types.
func describe(err error) (text, advice string) {
	var field, found string
	if e, ok := errors.AsType[*jsonv1.UnmarshalTypeError](err); ok && e.Err == nil {
		field, found = e.Field, e.Value
	} else if ok {
		return fmt.Sprintf("field %.100q is not valid base64", e.Field), "encode it again, or remove it"
	} else if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field, found = e.Field, e.Value
	} else {
		return "a value does not parse: " + err.Error(), "correct it"
	}
	text = "its value"
	if field != "" {
		text = fmt.Sprintf("field %.100q", listIndex.ReplaceAllString(field, ""))
	}
	if text += " has the wrong type, " + found; strings.HasPrefix(found, "number") || found == "bool" {
		return text, "if it is meant as text, put it in quotes"
	}
	return text, "correct it"
}
