package wording

import (
	"github.com/opsolve/opsolve/constraints"
	"github.com/opsolve/opsolve/internal/printable"
)

// Preference words the fact that opens the reason for options being passed over.
func Preference(f *constraints.Fact) string {
	return printable.Line("Subscription " + f.Subscription + " would rather take " + releases(f.Package, f.Versions, f.CSV, "or"))
}

// CannotTake says which options were passed over, as the first fact lists them, and why.
func CannotTake(facts []constraints.Fact) string {
	f := &facts[0]
	return "it cannot take " + releases(f.Package, f.Versions, f.CSV, "or") + ": " + Summary(facts[1:])
}
