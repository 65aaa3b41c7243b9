package entity

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// An API is a Kubernetes group, version and kind.
type API struct {
	Group   string `json:"group"`
	Version string `json:"version"`
	Kind    string `json:"kind"`
}

// String returns the API as "Kind (group/version)".
func (a API) String() string {
	if a.Group == "" {
		return quoteIfOdd(a.Kind) + " (" + quoteIfOdd(a.Version) + ")"
	}
	return quoteIfOdd(a.Kind) + " (" + quoteIfOdd(a.Group) + "/" + quoteIfOdd(a.Version) + ")"
}

// Compare orders APIs by group, version, then kind.
func (a API) Compare(other API) int {
	return cmp.Or(cmp.Compare(a.Group, other.Group), cmp.Compare(a.Version, other.Version), cmp.Compare(a.Kind, other.Kind))
}

// A RequirementKind says which fields of a [Requirement] apply.
type RequirementKind string

// The kinds of requirement, and what the provider must do.
const (
	RequireAPI     RequirementKind = "API"     // provide API
	RequirePackage RequirementKind = "Package" // be of Package, with a version in Range
	RequireLabel   RequirementKind = "Label"   // have Label
	RequireAll     RequirementKind = "All"     // satisfy all of Parts
	RequireAny     RequirementKind = "Any"     // satisfy at least one of Parts
	RequireNone    RequirementKind = "None"    // satisfy none of Parts
	RequireCEL     RequirementKind = "CEL"     // make Rule true
)

// A Requirement is a condition that a single provider must satisfy.
type Requirement struct {
	Kind    RequirementKind `json:"kind"`
	API     API             `json:"api,omitzero"`
	Package string          `json:"package,omitempty"`
	Range   Range           `json:"range,omitzero"`
	Label   string          `json:"label,omitempty"`
	Parts   []*Requirement  `json:"parts,omitempty"`
	Rule    string          `json:"rule,omitempty"`

	// FailureMessage is what the author wants said when nothing satisfies the requirement.
	FailureMessage string `json:"failureMessage,omitempty"`

	text string // the result of String, cached because other packages use it as a map key
}

// String describes the requirement, with ranges and rules as they were written.
// Requirements with the same String are satisfied by the same bundles.
func (r *Requirement) String() string {
	if r.text != "" {
		return r.text
	}
	switch r.Kind {
	case RequireAPI:
		return "API " + r.API.String()
	case RequirePackage:
		if strings.ContainsAny(r.Range.text, `[];"`) {
			return "package " + quoteIfOdd(r.Package) + " " + strconv.Quote(r.Range.text)
		}
		return "package " + quoteIfOdd(r.Package) + " " + r.Range.text
	case RequireLabel:
		return "label " + quoteIfOdd(r.Label)
	case RequireCEL:
		if strconv.CanBackquote(r.Rule) {
			return "CEL rule `" + r.Rule + "`"
		}
		return "CEL rule " + strconv.Quote(r.Rule)
	case RequireAll, RequireAny, RequireNone:
		parts := make([]string, len(r.Parts))
		for i, part := range r.Parts {
			parts[i] = part.String()
		}
		return strings.ToLower(string(r.Kind)) + " of [" + strings.Join(parts, "; ") + "]"
	}
	return "requirement of the unknown kind " + strconv.Quote(string(r.Kind))
}

// Passes reports whether b satisfies the requirement. It calls evaluate for each CEL
// rule that it needs, since this package has no interpreter.
func (r *Requirement) Passes(b *Bundle, evaluate func(rule string, b *Bundle) bool) bool {
	passes := func(part *Requirement) bool { return part.Passes(b, evaluate) }
	switch r.Kind {
	case RequireAPI:
		return slices.Contains(b.Provides, r.API)
	case RequirePackage:
		return b.Package == r.Package && b.hasVersionIn(r.Range)
	case RequireLabel:
		return slices.Contains(b.Labels, r.Label)
	case RequireAll:
		return !slices.ContainsFunc(r.Parts, func(part *Requirement) bool { return !passes(part) })
	case RequireAny:
		return slices.ContainsFunc(r.Parts, passes)
	case RequireNone:
		return !slices.ContainsFunc(r.Parts, passes)
	case RequireCEL:
		return evaluate(r.Rule, b)
	}
	return false
}

// quoteIfOdd quotes a name that is empty or has unusual characters, so that the
// name cannot be mistaken for the text around it.
func quoteIfOdd(name string) string {
	odd := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '.' && r != '-' && r != '_'
	}
	if name == "" || strings.ContainsFunc(name, odd) {
		return strconv.Quote(name)
	}
	return name
}
