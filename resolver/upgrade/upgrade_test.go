package upgrade_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/resolver"
	"github.com/opsolve/opsolve/resolver/resolvertest"
	"github.com/opsolve/opsolve/resolver/upgrade"
)

const (
	atFirstOak = `
		csv oak 1.0.0
		subscription oak installed=1.0.0
	`
	threeOaks = `
		bundle oak 1.0.0
		bundle oak 2.0.0 replaces=1.0.0
		bundle oak 3.0.0 replaces=2.0.0
	`
	loopingOaks = `
		bundle oak 1.0.0 skipRange=>1.0.0
		bundle oak 2.0.0 replaces=1.0.0
	`
)

func follow(t *testing.T, f *resolvertest.Fixture) (*upgrade.Path, error) {
	t.Helper()
	path, err := upgrade.Follow(t.Context(), f.Resolver, f.Request)
	require.NotNil(t, path, err)
	return path, err
}

// stepsOf gives each step as its bundles, joined by spaces.
func stepsOf(path *upgrade.Path) (steps []string) {
	for _, step := range path.Steps {
		var bundles []string
		for _, c := range step.Changes {
			bundles = append(bundles, c.Bundle)
		}
		steps = append(steps, strings.Join(bundles, " "))
	}
	return steps
}

func statesOf(path *upgrade.Path) string {
	var states []string
	for _, s := range path.Subscriptions {
		states = append(states, s.Name+" "+string(s.State))
	}
	return strings.Join(states, ", ")
}

func TestFollow(t *testing.T) {
	for name, test := range map[string]struct {
		fixture string
		policy  resolver.Policy
		steps   []string
		states  string
		outcome resolver.Outcome
	}{
		"at the head": {
			fixture: "bundle oak 1.0.0" + atFirstOak,
			states:  "oak AtHead", outcome: resolver.Resolved,
		},
		"one edge a step": {
			fixture: threeOaks + atFirstOak,
			steps:   []string{"oak.v2.0.0", "oak.v3.0.0"}, states: "oak AtHead", outcome: resolver.Resolved,
		},
		"a skipRange, which holds its own version too": {
			fixture: threeOaks + "bundle oak 4.0.0 replaces=3.0.0 skipRange=>=1.0.0" + atFirstOak,
			steps:   []string{"oak.v4.0.0"}, states: "oak AtHead", outcome: resolver.Resolved,
		},
		"from a startingCSV": {
			fixture: threeOaks + "subscription oak start=1.0.0",
			steps:   []string{"oak.v1.0.0", "oak.v2.0.0", "oak.v3.0.0"}, states: "oak AtHead", outcome: resolver.Resolved,
		},
		"a dependency goes on by its generated Subscription": {
			fixture: atFirstOak + `
				bundle oak 2.0.0 replaces=1.0.0 requires='elm <2.0.0'
				bundle oak 3.0.0 replaces=2.0.0
				bundle elm 1.0.0
				bundle elm 2.0.0 replaces=1.0.0
				bundle elm 3.0.0 replaces=2.0.0`,
			steps:  []string{"elm.v1.0.0 oak.v2.0.0", "elm.v2.0.0 oak.v3.0.0", "elm.v3.0.0"},
			states: "elm-stable-main-olm AtHead, oak AtHead", outcome: resolver.Resolved,
		},
		"what a step installs keeps its requirements": {
			fixture: "subscription oak\nbundle oak 1.0.0 requires='elm <2.0.0'\nbundle elm 1.0.0\nbundle elm 2.0.0 replaces=1.0.0",
			steps:   []string{"elm.v1.0.0 oak.v1.0.0"}, states: "elm-stable-main-olm HeldBack, oak AtHead", outcome: resolver.Resolved,
		},
		"a dead end": {
			fixture: threeOaks + "bundle oak 4.0.0 replaces=3.0.0 skips=3.0.0" + atFirstOak,
			steps:   []string{"oak.v2.0.0"}, states: "oak NoPath", outcome: resolver.Resolved,
		},
		"a pin": {
			fixture: threeOaks + atFirstOak, policy: resolver.Policy{Pin: map[string]string{"oak": "<3.0.0"}},
			steps: []string{"oak.v2.0.0"}, states: "oak HeldBack", outcome: resolver.Resolved,
		},
		"a conflict": {
			fixture: threeOaks + "csv oak 1.0.0\nsubscription oak start=3.0.0",
			states:  "oak Failed", outcome: resolver.Unsatisfiable,
		},
		"adoption": {
			fixture: threeOaks + "csv oak 1.0.0\nsubscription oak", policy: resolver.Policy{Adopt: true},
			steps: []string{"oak.v2.0.0", "oak.v3.0.0"}, states: "oak AtHead", outcome: resolver.Resolved,
		},
		"isolation": {
			fixture: threeOaks + atFirstOak + "subscription absent", policy: resolver.Policy{Isolate: true},
			steps: []string{"oak.v2.0.0", "oak.v3.0.0"}, states: "absent Failed, oak AtHead", outcome: resolver.Partial,
		},
		"a bad policy": {
			fixture: threeOaks + atFirstOak, policy: resolver.Policy{KubeVersion: "new"},
			states: "oak Failed", outcome: resolver.Errored,
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := resolvertest.New(t, test.fixture)
			f.Request.Policy = test.policy
			path, err := follow(t, f)
			assert.Equal(t, test.steps, stepsOf(path))
			assert.Equal(t, test.states, statesOf(path))
			assert.Equal(t, test.outcome, path.Outcome)
			assert.Equal(t, test.outcome == resolver.Resolved, err == nil, err)
			require.NotErrorIs(t, err, upgrade.ErrLoop)
			assert.Empty(t, path.Changes)
		})
	}
}

func TestFollowFailsForward(t *testing.T) {
	f := resolvertest.New(t, threeOaks+`
		bundle oak 4.0.0 replaces=3.0.0
		csv oak 1.0.0 phase=Replacing
		csv oak 2.0.0 phase=Failed replaces=1.0.0
		subscription oak installed=2.0.0`)
	f.Request.OperatorGroups[0].Spec.UpgradeStrategy = "TechPreviewUnsafeFailForward"
	path, err := follow(t, f)
	require.NoError(t, err)
	assert.Equal(t, []string{"oak.v3.0.0", "oak.v4.0.0"}, stepsOf(path))
}

func TestFollowReportsLoops(t *testing.T) {
	for name, test := range map[string]struct {
		fixture string
		steps   []string
	}{
		"from the start": {loopingOaks + atFirstOak, []string{"oak.v2.0.0", "oak.v1.0.0"}},
		"after a lead-in": {
			loopingOaks + "subscription oak", []string{"oak.v2.0.0", "oak.v1.0.0", "oak.v2.0.0"},
		},
		"across channels": {
			"bundle oak 1.0.0 channel=a replaces=2.0.0\nbundle oak 2.0.0 channel=b replaces=1.0.0" + atFirstOak,
			[]string{"oak.v2.0.0", "oak.v1.0.0"},
		},
		"once the others have arrived": {
			loopingOaks + atFirstOak + strings.ReplaceAll(threeOaks, "oak", "yew") + "subscription yew start=1.0.0",
			[]string{"oak.v2.0.0 yew.v1.0.0", "oak.v1.0.0 yew.v2.0.0", "oak.v2.0.0 yew.v3.0.0"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := resolvertest.New(t, test.fixture)
			f.Request.Subscriptions[0].Status.CurrentCSV = "" // as in a Subscription that is written by hand
			path, err := follow(t, f)
			require.ErrorIs(t, err, upgrade.ErrLoop)
			assert.Equal(t, test.steps, stepsOf(path))
			assert.Equal(t, resolver.Partial, path.Outcome)
			for _, text := range []string{path.Error, path.Text(false), path.DOT()} {
				assert.Contains(t, text, "loop")
			}
			assert.Contains(t, path.Error, "oak.v1.0.0")
			assert.NotContains(t, path.Error, "yew")
		})
	}
}

// The namespace as a whole would first recur after 9,699,690 steps.
func TestFollowDoesNotWaitForLoopsToLineUp(t *testing.T) {
	var fixture strings.Builder
	for _, n := range []int{2, 3, 5, 7, 11, 13, 17, 19} {
		fmt.Fprintf(&fixture, "bundle p%[1]d 1.0.0 skipRange==%[1]d.0.0\ncsv p%[1]d 1.0.0\nsubscription p%[1]d installed=1.0.0\n", n)
		for v := 2; v <= n; v++ {
			fmt.Fprintf(&fixture, "bundle p%d %d.0.0 replaces=%d.0.0\n", n, v, v-1)
		}
	}
	path, err := follow(t, resolvertest.New(t, fixture.String()))
	require.ErrorIs(t, err, upgrade.ErrLoop)
	assert.Len(t, path.Steps, 19)
}

func TestFollowKeepsAnOutageBesideALoop(t *testing.T) {
	f := resolvertest.New(t, loopingOaks+atFirstOak+"catalog olm/down\nsubscription elm source=olm/down")
	f.Request.Policy.Isolate = true
	outage := errors.New("connection refused")
	f.Fail("olm/down", outage)
	path, err := follow(t, f)
	require.ErrorIs(t, err, upgrade.ErrLoop)
	require.ErrorIs(t, err, outage)
	assert.Contains(t, path.Error, "connection refused")
}

// withOaks returns a fixture at oak.v1.0.0, with bundles as edit leaves them.
func withOaks(t *testing.T, edit func(*entity.BundleSpec)) *resolvertest.Fixture {
	spec := entity.CatalogSpec{Channels: []entity.ChannelSpec{{Package: "oak", Name: "stable"}}}
	for v := 1; v <= 3; v++ {
		b := entity.BundleSpec{Package: "oak", Name: fmt.Sprintf("oak.v%d.0.0", v), Image: fmt.Sprint("oak:", v), Properties: []entity.Property{
			{Type: entity.PropertyPackage, Value: fmt.Appendf(nil, `{"packageName": "oak", "version": "%d.0.0"}`, v)},
		}}
		edit(&b)
		spec.Bundles = append(spec.Bundles, b)
		spec.Channels[0].Entries = append(spec.Channels[0].Entries, entity.EntrySpec{Name: b.Name, Replaces: fmt.Sprintf("oak.v%d.0.0", v-1)})
	}
	f := resolvertest.New(t, atFirstOak)
	f.Cache.Set(entity.CatalogKey{Namespace: "olm", Name: "main"},
		cache.SourceFunc(func(context.Context) (*entity.Catalog, error) { return entity.NewCatalog(spec), nil }))
	return f
}

func TestFollowListsImagesAndWarnings(t *testing.T) {
	for name, test := range map[string]struct {
		edit     func(*entity.BundleSpec)
		images   []string
		warnings []resolver.WarningKind
	}{
		"related images, once each": {
			edit:   func(b *entity.BundleSpec) { b.RelatedImages = []string{b.Image, "proxy", b.Image + "-agent", ""} },
			images: []string{"oak:2", "oak:2-agent", "oak:3", "oak:3-agent", "proxy"},
		},
		"inline bundles": {edit: func(b *entity.BundleSpec) { b.Image = "" }, images: []string{}},
		"unknown related images": {
			edit:   func(b *entity.BundleSpec) { b.RelatedImagesUnknown = true },
			images: []string{"oak:2", "oak:3"}, warnings: []resolver.WarningKind{resolver.WarnImagesIncomplete},
		},
		"a warning for each step, each once": {
			edit:   func(b *entity.BundleSpec) { b.Deprecation = "old" },
			images: []string{"oak:2", "oak:3"}, warnings: []resolver.WarningKind{resolver.WarnDeprecated, resolver.WarnDeprecated},
		},
		"a property with no value": {
			edit:   func(b *entity.BundleSpec) { b.Properties = append(b.Properties, entity.Property{Type: "mark"}) },
			images: []string{"oak:2", "oak:3"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			path, err := follow(t, withOaks(t, test.edit))
			require.NoError(t, err)
			assert.Equal(t, test.images, path.Images)
			var kinds []resolver.WarningKind
			for _, w := range path.Warnings {
				kinds = append(kinds, w.Kind)
			}
			assert.Equal(t, test.warnings, kinds)
		})
	}
}

func TestFollowRefusesPropertiesThatAreNotJSON(t *testing.T) {
	f := withOaks(t, func(b *entity.BundleSpec) {
		b.Properties = append(b.Properties, entity.Property{Type: "mark", Value: []byte("{")})
	})
	path, err := upgrade.Follow(t.Context(), f.Resolver, f.Request)
	assert.Nil(t, path)
	assert.ErrorContains(t, err, "oak.v2.0.0")
}

func TestFollowLeavesTheRequestAlone(t *testing.T) {
	f := resolvertest.New(t, threeOaks+atFirstOak)
	before, err := json.Marshal(f.Request)
	require.NoError(t, err)
	_, err = follow(t, f)
	require.NoError(t, err)
	after, err := json.Marshal(f.Request)
	require.NoError(t, err)
	assert.JSONEq(t, string(before), string(after))
}

func TestFollowStopsWithItsContext(t *testing.T) {
	f := resolvertest.New(t, threeOaks+atFirstOak)
	result, err := f.Resolve()
	require.NoError(t, err)
	f.Request.Snapshot = result.Snapshot // so that it is not the cache that notices

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	path, err := upgrade.Follow(ctx, f.Resolver, f.Request)
	assert.Nil(t, path)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestDOTShowsWhyAPathStops(t *testing.T) {
	f := resolvertest.New(t, threeOaks+atFirstOak+"subscription absent")
	f.Request.Policy = resolver.Policy{Isolate: true, Pin: map[string]string{"oak": "<3.0.0"}}
	path, _ := follow(t, f)
	for _, want := range []string{`oak.v1.0.0\ninstalled`, `oak.v2.0.0\nstep 1`, "Subscription oak: HeldBack", "Subscription absent: Failed"} {
		assert.Contains(t, path.DOT(), want)
	}
}
