// Package audit holds what only the files of a catalog can tell: where each blob
// is, and what opm would refuse in them although our own reader accepts it.
//
// A source attaches a [Record] to the catalog that it loads, and package check
// reads that record, so neither has to import the other.
package audit

import "github.com/opsolve/opsolve/entity"

// A Subject is a package, or one of its channels or bundles. With both a channel
// and a bundle it is an entry, and with nothing it is the whole catalog.
type Subject struct{ Package, Channel, Bundle string }

// A Place is a line of a file. Line is 0 for a folder.
type Place struct {
	File string
	Line int
}

// A Problem is a reason for opm to refuse a catalog, unless TooLarge is set.
type Problem struct {
	Subject
	Place
	// Text and Advice name no line and no folder outside the catalog, so that
	// they are the same for two copies of a catalog.
	Text, Advice string
	// SameAs is the kind of defect that entity may find in the subject for the same mistake.
	SameAs entity.DefectKind
	// TooLarge means that opm serves the bundle, but OLM cannot receive it.
	TooLarge bool
}

// A Blob is what is known about one document of a catalog.
type Blob struct {
	Schema string
	Subject
	Place
	Problems []Problem
	// Deprecates lists the subjects of an olm.deprecations blob.
	Deprecates []Subject
}

// A Record describes the files of one catalog.
type Record struct {
	// Spec is what the catalog was built from.
	Spec entity.CatalogSpec
	// Places has the first blob of each subject, and for the zero Subject the catalog's location.
	Places   map[Subject]Place
	Problems map[string][]Problem // by package; under "" those of whole files
}

type slot struct{ record *Record }

// Catalog builds the record's catalog, and attaches the record to it.
func (r *Record) Catalog() *entity.Catalog {
	catalog := entity.NewCatalog(r.Spec)
	entity.Derived[slot](catalog).record = r
	return catalog
}

// Of returns the record of a catalog, or nil if its files were not audited.
func Of(catalog *entity.Catalog) *Record { return entity.Derived[slot](catalog).record }
