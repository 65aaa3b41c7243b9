package manifest_test

import (
	"strings"
	"testing"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/resolver/manifest"
)

func TestOverlay(t *testing.T) {
	objects := func(rest string) *manifest.Objects {
		text := "{apiVersion: operators.coreos.com/v1alpha1, kind: Subscription, " + rest + "}"
		o, err := manifest.Read(t.Context(), manifest.Options{Stdin: strings.NewReader("---\n" + text)}, "-")
		require.NoError(t, err)
		return o
	}
	const inCluster = `metadata: {name: b, labels: {kept: "1", team: x}},
  spec: {name: app, source: main, channel: stable, startingCSV: app.v1}, status: {installedCSV: app.v1}`

	for _, test := range []struct {
		name, manifest string
		wantSpec       v1alpha1.SubscriptionSpec // of the first Subscription
		wantLabels     map[string]string
		wantInstalled  string
		wantIncomplete int
	}{
		{
			name:       "the spec is replaced, labels are added and the status stays",
			manifest:   `metadata: {name: b, labels: {team: z}}, spec: {name: app, source: main, channel: next}, status: {installedCSV: other}`,
			wantSpec:   v1alpha1.SubscriptionSpec{Package: "app", CatalogSource: "main", Channel: "next"},
			wantLabels: map[string]string{"kept": "1", "team": "z"}, wantInstalled: "app.v1",
		}, {
			name:       "a manifest with only a channel keeps the rest",
			manifest:   `metadata: {name: b}, spec: {channel: next}`,
			wantSpec:   v1alpha1.SubscriptionSpec{Package: "app", CatalogSource: "main", Channel: "next", StartingCSV: "app.v1"},
			wantLabels: map[string]string{"kept": "1", "team": "x"}, wantInstalled: "app.v1",
		}, {
			name:       "a misspelt manifest stays incomplete",
			manifest:   `metadata: {name: b}, spec: {package: app, source: main}`,
			wantSpec:   v1alpha1.SubscriptionSpec{Package: "app", CatalogSource: "main", Channel: "stable", StartingCSV: "app.v1"},
			wantLabels: map[string]string{"kept": "1", "team": "x"}, wantInstalled: "app.v1", wantIncomplete: 1,
		}, {
			name:     "a new object is sorted in, without the status that was exported with it",
			manifest: `metadata: {name: a}, spec: {name: db, source: main}, status: {installedCSV: db.v1}`,
			wantSpec: v1alpha1.SubscriptionSpec{Package: "db", CatalogSource: "main"},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			cluster := objects(inCluster)
			got := cluster.Overlay(objects(test.manifest))
			sub := got.Subscriptions[0]
			assert.Equal(t, test.wantSpec, *sub.Spec)
			assert.Equal(t, test.wantLabels, sub.Labels)
			assert.Equal(t, test.wantInstalled, sub.Status.InstalledCSV)
			assert.Len(t, got.IncompleteSubscriptions, test.wantIncomplete)
			assert.Equal(t, objects(inCluster), cluster, "the input was modified")
		})
	}
}
