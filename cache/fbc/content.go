package fbc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/document"
)

const (
	schemaPackage      = "olm.package"
	schemaChannel      = "olm.channel"
	schemaBundle       = "olm.bundle"
	schemaDeprecations = "olm.deprecations"
)

// maxBlobBytes is some ten times a large bundle with all its objects inline.
const maxBlobBytes = 64 << 20

// content is what some of a catalog's files say.
type content struct {
	entity.CatalogSpec
	notices []notice
	other   string // describes the first thing that was passed over
}

func join(parts []*content) *content {
	all := &content{}
	for _, part := range parts {
		all.Packages = append(all.Packages, part.Packages...)
		all.Channels = append(all.Channels, part.Channels...)
		all.Bundles = append(all.Bundles, part.Bundles...)
		all.notices = append(all.notices, part.notices...)
		all.other = cmp.Or(all.other, part.other)
	}
	return all
}

// A reader collects the content of one file.
type reader struct {
	content
	properties propertyPool

	hasBlobs bool
	stray    error // about the first document that says nothing of what it is
}

func readFile(ctx context.Context, f document.File) (*content, error) {
	// A folder may hold a README or a Dockerfile, but opm asks for no extension
	// either. So such a file is part of the catalog if it opens with a blob.
	onTrial := f.InFolder && !f.HasDataExtension()
	r := &reader{properties: propertyPool{}}
	for d, err := range f.Documents(ctx) {
		_, malformed := errors.AsType[*document.SyntaxError](err)
		if onTrial && (malformed || err == nil && d.Field("schema").Text() == "") {
			return &content{other: "the file " + f.Name}, nil
		}
		onTrial = false
		if err != nil {
			return nil, err
		}
		blobs, isList := d.Items()
		if !isList {
			blobs = []document.Document{d}
		}
		for _, blob := range blobs {
			if err := r.add(blob); err != nil {
				return nil, fmt.Errorf("%s: %w", blob.Place(), err)
			}
		}
	}
	if r.hasBlobs && r.stray != nil {
		return nil, r.stray
	}
	return &r.content, nil
}

// Sorted YAML puts the schema last, so its lack is the one trace of a cut.
var errNoSchema = errors.New("a blob has no whole schema: is the file cut off?")

func (r *reader) add(d document.Document) error {
	if len(d.JSON) > maxBlobBytes {
		return fmt.Errorf("a blob is past the limit of %d MiB", maxBlobBytes>>20)
	}
	schema := d.Field("schema").Text()
	r.hasBlobs = r.hasBlobs || schema != ""
	switch schema {
	case schemaPackage:
		return r.addPackage(d)
	case schemaChannel:
		return r.addChannel(d)
	case schemaBundle:
		return r.addBundle(d)
	case schemaDeprecations:
		r.addNotices(d)
		return nil
	case "":
		return r.passOver(d)
	}
	known := []string{schemaPackage, schemaChannel, schemaBundle, schemaDeprecations}
	if slices.ContainsFunc(known, func(whole string) bool { return strings.HasPrefix(whole, schema) }) {
		return errNoSchema
	}
	if strings.HasPrefix(schema, "olm.template.") || schema == "olm.semver" {
		r.other = cmp.Or(r.other, fmt.Sprintf("a template at %s, which opm must render first", d.Place()))
	}
	return nil
}

// passOver takes a document with no schema, unless it is a blob that lost it.
func (r *reader) passOver(d document.Document) error {
	if kind := d.Field("kind").Text(); kind != "" {
		r.other = cmp.Or(r.other, fmt.Sprintf("an object of kind %.100q at %s", kind, d.Place()))
		return nil
	}
	for _, field := range []string{"defaultChannel", "entries", "properties"} {
		if d.Field(field).JSON != nil {
			return errNoSchema
		}
	}
	r.other = cmp.Or(r.other, "a document with no schema at "+d.Place())
	if r.stray == nil {
		r.stray = fmt.Errorf("%s: %w", d.Place(), errNoSchema)
	}
	return nil
}
