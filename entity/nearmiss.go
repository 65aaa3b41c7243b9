package entity

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

var knownPropertyTypes = []string{
	PropertyPackage, PropertyAPI, PropertyLabel,
	PropertyRequiredPackage, PropertyRequiredAPI, PropertyRequiredLabel, PropertyConstraint,
	PropertyDeprecated, PropertyMaxOpenShift, PropertyMetadata, PropertyObject,
}

// intendedPropertyType returns the known property type that an unknown one was
// probably meant to be, such as olm.gvk.required for olm.gvk.requires.
//
// Anyone may invent a type, so the match is strict. Ignoring case, it allows one
// wrong letter in a short type and two in a long one, or a missing "olm." before
// a type that is not a single common word.
func intendedPropertyType(unknown string) (string, bool) {
	if slices.Contains(knownPropertyTypes, unknown) {
		return "", false
	}
	unknown = strings.ToLower(unknown)
	for _, known := range knownPropertyTypes {
		lower := strings.ToLower(known)
		if "olm."+unknown == lower && len(unknown) > len("constraint") {
			return known, true
		}
		allowed := 2
		if len(known) < len(PropertyPackage) {
			allowed = 1
		}
		if max(len(unknown)-len(known), len(known)-len(unknown)) <= allowed && levenshtein.ComputeDistance(unknown, lower) <= allowed {
			return known, true
		}
	}
	return "", false
}
