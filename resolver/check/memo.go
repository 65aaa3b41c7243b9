package check

import (
	"slices"

	"github.com/opsolve/opsolve/constraints"
	"github.com/opsolve/opsolve/entity"
)

// A precedent is what solving for earlier releases of a package has shown.
// Where a first choice fails, solving costs as much as the providers' channels
// are long. Most releases fare as their neighbours do, so this keeps a check
// close to linear.
type precedent struct {
	// providers were installable together. All are offered, none is of this package.
	providers []*entity.Bundle

	// conflict ruled out failed, and owes nothing to its version.
	failed   *entity.Bundle
	conflict []constraints.Fact
}

func (p *precedent) noteSolution(b *entity.Bundle, solution *constraints.Solution) {
	p.providers = p.providers[:0]
	for _, it := range solution.Chosen {
		if it.Bundle != nil && it.Bundle.Package != b.Package {
			p.providers = append(p.providers, it.Bundle)
		}
	}
}

// admits reports whether b is a solution alone, or together with the providers.
func (p *precedent) admits(b *entity.Bundle) bool {
	if refused(b) {
		return false
	}
	if len(b.Requires) == 0 {
		return true
	}
	chosen := append(slices.Clip(p.providers), b)
	for _, member := range chosen {
		if member != b && slices.ContainsFunc(member.Provides, func(api entity.API) bool { return slices.Contains(b.Provides, api) }) {
			return false
		}
		for _, r := range member.Requires {
			// Only the solver runs CEL, since it is also to find the rules that are bad.
			if hasCEL(r) || !slices.ContainsFunc(chosen, func(provider *entity.Bundle) bool { return r.Passes(provider, nil) }) {
				return false
			}
		}
	}
	return true
}

func (p *precedent) noteConflict(b *entity.Bundle, facts []constraints.Fact) {
	own := func(r constraints.Releases) bool { return r.Package == b.Package }
	for _, f := range facts {
		mayProvide := f.OtherProviders > 0 || slices.ContainsFunc(f.Providers, own)
		if mayProvide || f.Package == b.Package && (f.Kind != constraints.Requires || len(f.Unmet) > 0) {
			return
		}
	}
	p.failed, p.conflict = b, facts
}

// conflictFor returns the last conflict in terms of b, if it holds for b too.
// It does if b has the same requirements, since those are all that it says of the package.
func (p *precedent) conflictFor(b *entity.Bundle) []constraints.Fact {
	if p.failed == nil || refused(b) || !slices.Equal(b.Requires, p.failed.Requires) {
		return nil
	}
	facts := slices.Clone(p.conflict)
	for i := range facts {
		if facts[i].Package == b.Package {
			facts[i].Versions = []string{b.Version.String()}
		}
	}
	return facts
}

func refused(b *entity.Bundle) bool { return b.Withdrawn || len(b.Defects) > 0 }

func hasCEL(r *entity.Requirement) bool {
	return r.Kind == entity.RequireCEL || slices.ContainsFunc(r.Parts, hasCEL)
}
