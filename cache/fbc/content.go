package fbc

import (
	"bytes"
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

const (
	maxBlobBytes  = 64 << 20  // many times a large bundle with all its objects inline
	maxBlobCommas = 2_000_000 // since a short entry takes far more memory than text
	batchSize     = 512       // blobs, so that one large file is decoded in parallel too
)

// content is what part of a catalog says.
type content struct {
	entity.CatalogSpec
	notices []notice

	hasBlobs bool
	other    string // describes the first thing that was passed over
	stray    error  // about the first document that says nothing of what it is
}

func join(parts []*content) *content {
	if len(parts) == 1 {
		return parts[0]
	}
	all := &content{}
	bundles := make([][]entity.BundleSpec, len(parts))
	for i, part := range parts {
		all.Packages = append(all.Packages, part.Packages...)
		all.Channels = append(all.Channels, part.Channels...)
		bundles[i] = part.Bundles
		all.notices = append(all.notices, part.notices...)
		all.hasBlobs = all.hasBlobs || part.hasBlobs
		all.other = cmp.Or(all.other, part.other)
		all.stray = cmp.Or(all.stray, part.stray)
	}
	all.Bundles = slices.Concat(bundles...)
	return all
}

func readFile(ctx context.Context, f document.File) (*content, error) {
	// A folder may hold a README or a Dockerfile, but opm asks for no extension
	// either. So such a file is part of the catalog if it opens with a blob.
	onTrial := f.InFolder && !f.HasDataExtension()
	var blobs []document.Document
	for d, err := range f.Documents(ctx) {
		_, malformed := errors.AsType[*document.SyntaxError](err)
		if onTrial && (malformed || err == nil && d.Field("schema").Text() == "") {
			return &content{other: "the file " + f.Name}, nil
		}
		onTrial = false
		if err != nil {
			return nil, err
		}
		items := d.Items()
		if !d.IsList() {
			items = slices.Values([]document.Document{d})
		}
		for blob := range items {
			if blobs = append(blobs, blob); len(blobs) > document.MaxPerFile {
				return nil, fmt.Errorf("%s: %w", blob.Place(), document.ErrTooMany)
			}
		}
	}

	parts, err := document.Map(slices.Collect(slices.Chunk(blobs, batchSize)), func(batch []document.Document) (*content, error) {
		return readBlobs(ctx, batch)
	})
	if err != nil {
		return nil, err
	}
	all := join(parts)
	if all.hasBlobs && all.stray != nil {
		return nil, all.stray
	}
	return all, nil
}

// A reader collects the content of a batch of blobs.
type reader struct {
	content
	properties propertyPool
}

func readBlobs(ctx context.Context, blobs []document.Document) (*content, error) {
	r := &reader{properties: propertyPool{}}
	for _, blob := range blobs {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := r.add(blob); err != nil {
			return nil, fmt.Errorf("%s: %w", blob.Place(), err)
		}
	}
	return &r.content, nil
}

// Sorted YAML puts the schema last, so its lack is the one trace of a cut.
var errNoSchema = errors.New("a blob has no whole schema: is the file cut off?")

func (r *reader) add(d document.Document) error {
	if len(d.JSON) > maxBlobBytes || bytes.Count(d.JSON, []byte{','}) > maxBlobCommas {
		return fmt.Errorf("a blob is past the limit of %d MiB or %d entries", maxBlobBytes>>20, maxBlobCommas)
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
	for _, field := range []string{"defaultChannel", "entries", "package", "properties"} {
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
