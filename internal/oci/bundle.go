package oci

// The labels of images that are not file-based catalogs. opm tests DatabaseLabel
// first, then [ConfigsLabel], then BundleLabel.
const (
	// DatabaseLabel gives the file of a SQLite index.
	DatabaseLabel = "operators.operatorframework.io.index.database.v1"
	// BundleLabel gives the package of a bundle.
	BundleLabel = "operators.operatorframework.io.bundle.package.v1"
)
