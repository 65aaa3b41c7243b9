package entity

import "encoding/json"

// A CatalogSpec is the content of a catalog as a source read it. It has the
// shape of a file-based catalog. Order carries no meaning, and an item that is
// given twice counts once.
type CatalogSpec struct {
	Packages []PackageSpec
	Channels []ChannelSpec
	Bundles  []BundleSpec
}

// A PackageSpec declares a package.
type PackageSpec struct {
	Name           string
	DefaultChannel string
	Deprecation    string // the author's notice; empty if not deprecated
}

// A ChannelSpec declares a channel of a package.
type ChannelSpec struct {
	Package     string
	Name        string
	Entries     []EntrySpec
	Deprecation string
}

// An EntrySpec places a bundle in a channel, with its upgrade edges.
type EntrySpec struct {
	Name      string   `json:"name"`
	Replaces  string   `json:"replaces,omitempty"`
	Skips     []string `json:"skips,omitempty"`
	SkipRange string   `json:"skipRange,omitempty"`
}

// A BundleSpec declares one release of a package.
type BundleSpec struct {
	Package string
	Name    string
	Image   string // empty if the bundle's objects are inline

	// Properties say everything else. The version comes from olm.package,
	// inline objects from olm.bundle.object, and platform limits from
	// olm.maxOpenShiftVersion and from olm.csv.metadata or the inline CSV.
	Properties    []Property
	RelatedImages []string
	Deprecation   string

	// RelatedImagesUnknown and MetadataUnknown mark what the source could not
	// carry, so that "unknown" is not taken for "none". Metadata is the
	// minimum Kubernetes version and the install modes.
	RelatedImagesUnknown bool
	MetadataUnknown      bool
}

// A Property is a typed JSON value on a bundle, such as olm.gvk.
type Property struct {
	Type  string          `json:"type"`
	Value json.RawMessage `json:"value"`
}

// Property types that have a meaning in resolution.
const (
	PropertyPackage         = "olm.package"
	PropertyAPI             = "olm.gvk"
	PropertyLabel           = "olm.label"
	PropertyRequiredPackage = "olm.package.required"
	PropertyRequiredAPI     = "olm.gvk.required"
	PropertyRequiredLabel   = "olm.label.required"
	PropertyConstraint      = "olm.constraint"
	PropertyDeprecated      = "olm.deprecated"
	PropertyMaxOpenShift    = "olm.maxOpenShiftVersion"
	PropertyMetadata        = "olm.csv.metadata"
	PropertyObject          = "olm.bundle.object"
)
