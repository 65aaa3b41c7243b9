package fbc

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/document"
)

// A propertyPool holds the tidied properties of one file. The releases of a
// package repeat most of theirs, which then share the work and the memory.
type propertyPool map[[2]string]entity.Property

// tidy gives a property the same value however its file was laid out, and
// drops the parts of it that nothing reads.
func (pool propertyPool) tidy(p entity.Property, fromYAML bool) entity.Property {
	switch p.Type {
	case entity.PropertyMetadata:
		p.Value = platformOnly(p.Value)
		return p
	case entity.PropertyObject, entity.PropertyPackage: // these do not repeat
		return normalize(p, fromYAML)
	}
	tidied, ok := pool[[2]string{p.Type, string(p.Value)}]
	if !ok {
		tidied = normalize(p, fromYAML)
		pool[[2]string{p.Type, string(p.Value)}] = tidied
	}
	return tidied
}

func normalize(p entity.Property, fromYAML bool) entity.Property {
	switch {
	case p.Value == nil:
		p.Value = []byte("null")
	case !fromYAML:
		_ = (*jsontext.Value)(&p.Value).Compact() // it is well formed
	case holdsOnlyText(p.Type):
		p.Value = document.QuoteScalars(p.Value)
	}
	return p
}

func holdsOnlyText(propertyType string) bool {
	switch propertyType {
	case entity.PropertyPackage, entity.PropertyAPI, entity.PropertyLabel, entity.PropertyConstraint,
		entity.PropertyRequiredPackage, entity.PropertyRequiredAPI, entity.PropertyRequiredLabel:
		return true
	default:
		return false
	}
}

// platformFields is the part of olm.csv.metadata that entity reads. The rest,
// descriptions above all, is most of a published catalog.
type platformFields struct {
	InstallModes []struct {
		Supported bool   `json:"supported"`
		Type      string `json:"type"`
	} `json:"installModes,omitempty"`
	MinKubeVersion string `json:"minKubeVersion,omitempty"`
}

func platformOnly(metadata []byte) []byte {
	fields, err := document.Decode[platformFields](document.Document{JSON: metadata}, foldNames, jsontext.AllowDuplicateNames(true))
	if err != nil {
		return metadata // for entity to report, if a policy ever asks
	}
	kept, err := json.Marshal(fields)
	if err != nil {
		return metadata
	}
	return kept
}
