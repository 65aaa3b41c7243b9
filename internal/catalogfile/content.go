package catalogfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/audit"
	"github.com/opsolve/opsolve/internal/document"
)

const (
	schemaPackage      = audit.SchemaPackage
	schemaChannel      = audit.SchemaChannel
	schemaBundle       = audit.SchemaBundle
	schemaDeprecations = audit.SchemaDeprecations
)

const (
	maxBlobBytes  = 64 << 20  // many times a large bundle with all its objects inline
	maxBlobCommas = 2_000_000 // since a short entry takes far more memory than text
)

// content is what part of a catalog says.
type content struct {
	entity.CatalogSpec
	notices []notice
	audited []audit.Blob // only with Options.Inspect

	template   *TemplateError // the first
	jsonValues int

	keptBytes     int64 // of the bundles' properties
	hasBlobs      bool
	firstSkipped  string // describes the first thing that is not part of a catalog
	missingSchema error  // about the first document with neither a schema nor a kind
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
		all.audited = append(all.audited, part.audited...)
		all.template = cmp.Or(all.template, part.template)
		all.jsonValues += part.jsonValues
		all.hasBlobs = all.hasBlobs || part.hasBlobs
		all.firstSkipped = cmp.Or(all.firstSkipped, part.firstSkipped)
		all.missingSchema = cmp.Or(all.missingSchema, part.missingSchema)
	}
	all.Bundles = slices.Concat(bundles...)
	return all
}

// A reader collects the content of a batch of blobs.
type reader struct {
	content
	options    Options
	properties propertyPool
}

func decodeBlobs(blobs []document.Document, options Options) (*content, error) {
	r := &reader{options: options, properties: propertyPool{}}
	for _, blob := range blobs {
		if err := r.add(blob); err != nil {
			return nil, fmt.Errorf("%s: %w", blob.Place(), err)
		}
		if options.Inspect != nil {
			r.audited = append(r.audited, options.Inspect(blob))
		}
		if !blob.FromYAML {
			r.jsonValues++
		}
	}
	return new(r.content), nil // a copy, so that the pool is freed
}

// Sorted YAML puts the schema last, so a missing schema is the only sign of a cut.
var errNoSchema = errors.New("a blob has no whole schema: is the file cut off?")

func (r *reader) add(d document.Document) error {
	if len(d.JSON) > maxBlobBytes || len(d.JSON) > maxBlobCommas && bytes.Count(d.JSON, []byte{','}) > maxBlobCommas {
		return fmt.Errorf("a blob exceeds the limit of %d MiB or %d entries", maxBlobBytes>>20, maxBlobCommas)
	}
	schema := schemaOf(d)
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
		return r.skip(d)
	}
	if isCutInSchema(d, schema) {
		return errNoSchema
	}
	if kind, ok := strings.CutPrefix(schema, "olm.template."); ok || schema == "olm.semver" {
		r.template = cmp.Or(r.template, &TemplateError{File: d.File, Line: d.Line, Kind: strings.TrimPrefix(kind, "olm.")})
	}
	return nil
}

func schemaOf(blob document.Document) string { return blob.Field("schema").Text() }

// isCutInSchema reports whether a file ends in the middle of a known schema, as
// in "schema: olm.bun". A custom schema may be spelled the same, but its line ends.
func isCutInSchema(d document.Document, schema string) bool {
	known := []string{schemaPackage, schemaChannel, schemaBundle, schemaDeprecations}
	return d.EndsMidLine && bytes.HasSuffix(d.JSON, []byte(`"`+schema+`"}`)) &&
		slices.ContainsFunc(known, func(whole string) bool { return strings.HasPrefix(whole, schema) })
}

// skip notes a document with no schema, and fails if it is a blob that lost its schema.
func (r *reader) skip(d document.Document) error {
	if kind := d.Field("kind").Text(); kind != "" {
		r.firstSkipped = cmp.Or(r.firstSkipped, fmt.Sprintf("an object of kind %.100q at %s", kind, d.Place()))
		return nil
	}
	for _, field := range []string{"defaultChannel", "entries", "package", "properties"} {
		if d.Field(field).JSON != nil {
			return errNoSchema
		}
	}
	r.firstSkipped = cmp.Or(r.firstSkipped, "a document with no schema at "+d.Place())
	if r.missingSchema == nil {
		r.missingSchema = fmt.Errorf("%s: %w", d.Place(), errNoSchema)
	}
	return nil
}
