package manifest_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/resolver/manifest"
)

func TestObjectsInAnyOrder(t *testing.T) {
	read, err := manifest.Read(t.Context(), manifest.Options{}, "../../testdata/openshift/cluster.yaml")
	require.NoError(t, err)
	reversed := *read
	reversed.Subscriptions, reversed.CSVs = slices.Clone(read.Subscriptions), slices.Clone(read.CSVs)
	slices.Reverse(reversed.Subscriptions)
	slices.Reverse(reversed.CSVs)

	assert.Equal(t, read, reversed.Sorted())
	assert.Equal(t, read.Requests(), reversed.Requests())
	assert.Equal(t, read.OperatorRequests("ops"), reversed.OperatorRequests("ops"))
	assert.NotEqual(t, read.Subscriptions, reversed.Subscriptions, "the caller's list was sorted in place")
}
