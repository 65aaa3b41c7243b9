package entity_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/blang/semver/v4"

	"github.com/opsolve/opsolve/entity"
)

// dice draw from few names and versions, so that they often meet.
type dice struct{ *rand.Rand }

func forSeeds(t *testing.T, seeds uint64, test func(*testing.T, dice)) {
	for seed := range seeds {
		if !t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { test(t, dice{rand.New(rand.NewPCG(seed, 0))}) }) {
			return
		}
	}
}

func (d dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d dice) version() string {
	return fmt.Sprintf("%d.%d.%d%s", d.IntN(3), d.IntN(3), d.IntN(2), d.pick("", "", "", "-0", "-rc.1", "+build"))
}

// grid has a version at, between and beyond all that dice put in a range.
var grid = func() (all []semver.Version) {
	for i := range 4 * 4 * 3 {
		for _, suffix := range []string{"-0", "-0.0", "-rc.1", "-rc.2", ""} {
			all = append(all, semver.MustParse(fmt.Sprintf("%d.%d.%d%s", i/12, i/3%4, i%3, suffix)))
		}
	}
	return all
}()

// versionRange returns a text that blang/semver reads soundly.
func (d dice) versionRange() string {
	var text strings.Builder
	for i := range 1 + d.IntN(4) {
		if i > 0 {
			text.WriteString(d.pick(" ", " ", "  ", " || "))
		}
		operator := d.pick("", "=", "==", ">", ">=", ">= ", "<", "< ", "<=")
		switch d.IntN(8) {
		case 0:
			fmt.Fprintf(&text, "%s%d.x", operator, d.IntN(3))
		case 1:
			fmt.Fprintf(&text, "%s%d.%d.x", operator, d.IntN(3), d.IntN(3))
		case 2:
			text.WriteString(d.pick("!", "!=", "!= ") + d.version())
		default:
			text.WriteString(operator + d.version())
		}
	}
	return text.String()
}

// entries returns a chain of replaces with random skips and skipRanges.
func (d dice) entries(length int) []entity.EntrySpec {
	entries := make([]entity.EntrySpec, length)
	for i := range entries {
		e := &entries[i]
		e.Name = fmt.Sprint("v", i)
		if i > 0 {
			e.Replaces = entries[i-1].Name
		}
		if i > 0 && d.IntN(5) == 0 {
			e.Skips = []string{entries[d.IntN(i)].Name, "gone"}
		}
		if d.IntN(3) > 0 {
			e.SkipRange = d.versionRange()
		}
	}
	return entries
}

func (d dice) catalog() (spec entity.CatalogSpec) {
	for _, pkg := range []string{"a", "b", "c"} {
		spec.Packages = append(spec.Packages, entity.PackageSpec{Name: pkg, DefaultChannel: d.pick("fast", "stable", "absent")})
		for _, channel := range []string{"fast", "stable"} {
			spec.Channels = append(spec.Channels, entity.ChannelSpec{Package: pkg, Name: channel, Entries: d.entries(d.IntN(7))})
		}
		for i := range 5 { // one fewer than the longest channel
			spec.Bundles = append(spec.Bundles, release(pkg, fmt.Sprint("v", i), d.version(),
				property(entity.PropertyAPI, gvk(d.pick("A", "B", "C"))),
				property(entity.PropertyAPI, gvk(d.pick("A", "B", "C"))),
				property(entity.PropertyLabel, fmt.Sprintf(`{"label":%q}`, d.pick("red", "blue")))))
		}
	}
	return spec
}

func (d dice) requirement(depth int) *entity.Requirement {
	switch kind := d.IntN(4 + 3*min(depth, 1)); kind {
	case 0:
		return &entity.Requirement{Kind: entity.RequireAPI, API: api(d.pick("A", "B", "Absent"))}
	case 1:
		return &entity.Requirement{Kind: entity.RequireLabel, Label: d.pick("red", "absent")}
	case 2:
		versions, _ := entity.ParseRange(d.versionRange()) // TestRangeAgreesWithSemver checks that it parses
		return &entity.Requirement{Kind: entity.RequirePackage, Package: d.pick("a", "b", "absent"), Range: versions}
	case 3:
		return &entity.Requirement{Kind: entity.RequireCEL, Rule: d.pick("v0", "v1")}
	default:
		r := &entity.Requirement{Kind: []entity.RequirementKind{entity.RequireAll, entity.RequireAny, entity.RequireNone}[kind-4]}
		for range 1 + d.IntN(3) {
			r.Parts = append(r.Parts, d.requirement(depth-1))
		}
		return r
	}
}

// isNamed stands in for CEL: a rule is true of the bundle whose name it is.
func isNamed(rule string, b *entity.Bundle) bool { return b.Name == rule }
