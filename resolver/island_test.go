package resolver_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/resolver"
	"github.com/opsolve/opsolve/resolver/resolvertest"
)

// TestIslandsChangeNoExplanation puts two unrelated worlds in one namespace.
// A requirement for a label then makes the resolver explain it as a whole.
func TestIslandsChangeNoExplanation(t *testing.T) {
	const whole = `csv zzz 1.0.0 property='olm.label {"label":"z"}' property='olm.label.required {"label":"z"}'`
	rename := strings.NewReplacer("ash", "bay", "Ash", "Bay", "elm", "box", "Elm", "Box", "fir", "fig", "Fir", "Fig", "oak", "gum", "Oak", "Gum",
		"yew", "ivy", "Yew", "Ivy", "/main", "/main2", "/extra", "/extra2", "/own", "/own2")
	several := 0
	for seed := range uint64(*worlds / 2) {
		text := withPlainDemands(newWorld(seed)).String() + rename.Replace(withPlainDemands(newWorld(^seed)).String()) + "\n"
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			conflicts := func(text string) []resolver.Conflict {
				found := resolve(t, resolvertest.New(t, text)).Conflicts
				slices.SortFunc(found, func(a, b resolver.Conflict) int { return cmp.Compare(a.Summary, b.Summary) })
				return found
			}
			apart := conflicts(text)
			require.Equal(t, marshal(t, conflicts(text+whole)), marshal(t, apart), text)
			if len(apart) > 1 {
				several++
			}
		})
	}
	require.Greater(t, several, *worlds/10)
}

// withPlainDemands makes each requirement of w one for a package or for one API.
func withPlainDemands(w world) world {
	releases := slices.Clone(w.csvs)
	for _, c := range w.catalogs {
		releases = append(releases, c.releases...)
	}
	for _, r := range releases {
		for i, d := range r.requires {
			r.requires[i].apis = d.apis[:min(len(d.apis), 1)]
		}
	}
	return w
}
