package entity

// A Defect is something wrong with a catalog's data.
type Defect struct {
	Kind DefectKind
	// Bundle names the bundle or entry that has the defect, if a single one does.
	Bundle string
	// Message says what is wrong, quoting the data as it was written.
	Message string
}

// A DefectKind says what kind of thing is wrong.
type DefectKind string

// The kinds of defect.
const (
	MultipleHeads         DefectKind = "MultipleHeads"         // a channel has several heads
	Cycle                 DefectKind = "Cycle"                 // a channel's edges form a cycle
	EmptyChannel          DefectKind = "EmptyChannel"          // a channel has no entries
	Duplicate             DefectKind = "Duplicate"             // two different things share a name
	MissingBundle         DefectKind = "MissingBundle"         // an entry has no bundle
	MissingDefaultChannel DefectKind = "MissingDefaultChannel" // a package's default channel is unset or absent
	BadProperty           DefectKind = "BadProperty"           // a property, or another field of a bundle, does not parse
	BadRange              DefectKind = "BadRange"              // a skipRange or required range does not parse
	UnknownProperty       DefectKind = "UnknownProperty"       // a property's type looks like a misspelling of a known one
)
