// Package entity holds the data that resolution reads: bundles, their
// requirements, and catalogs that are parsed, ordered and indexed once.
//
// A source describes what it read as a [CatalogSpec] and calls [NewCatalog].
// That never fails. A bad bundle or channel is kept with a [Defect] that says
// what is wrong, so the rest of the catalog stays usable and an explanation can name
// the cause. Functions such as [PackageProperty] build a bundle's properties.
//
// Everything that a constructor returns is immutable and is shared between
// goroutines without locks. Fields are exported for reading only: callers must
// not modify them, nor any slice that a field or method gives.
package entity
