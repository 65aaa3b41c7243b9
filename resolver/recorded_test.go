package resolver_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"os"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/cache/fbc"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/resolver"
	"github.com/opsolve/opsolve/resolver/manifest"
)

// A recordedCluster is a few namespaces over small random catalogs, with the
// answer that OLM v0.46.0's resolver gave for each namespace.
type recordedCluster struct {
	Name     string
	Catalogs map[entity.CatalogKey][]json.RawMessage // the blobs of file-based catalogs
	Objects  json.RawMessage
	Want     struct {
		Namespaces map[string]struct {
			Result  resolver.Outcome
			Changes []recordedChange
		}
	}
}

type recordedChange struct{ Bundle, Catalog, Channel, Replaces string }

func TestRecordedAnswersOfOLM(t *testing.T) {
	compared := 0
	for _, cluster := range readRecordedClusters(t) {
		t.Run(cluster.Name, func(t *testing.T) {
			objects, err := manifest.Read(t.Context(), manifest.Options{Stdin: bytes.NewReader(cluster.Objects)}, "-")
			require.NoError(t, err)
			r := resolver.New(cluster.cache(t), resolver.Options{GlobalNamespaces: []string{"olm"}})

			for namespace, want := range cluster.Want.Namespaces {
				result, err := r.Resolve(t.Context(), objects.Request(namespace))
				require.NotNil(t, result, err)
				var changes []recordedChange
				for _, c := range result.Changes {
					changes = append(changes, recordedChange{c.Bundle, c.Catalog.String(), c.Channel, c.Replaces})
				}
				assert.Equal(t, want.Result, result.Outcome, namespace)
				assert.ElementsMatch(t, want.Changes, changes, namespace)
				compared++
			}
		})
	}
	t.Log(compared, "namespaces")
}

func readRecordedClusters(t *testing.T) []recordedCluster {
	packed, err := os.ReadFile("../testdata/recorded/namespaces.jsonl.gz")
	require.NoError(t, err)
	lines, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)

	var clusters []recordedCluster
	for decoder := json.NewDecoder(lines); decoder.More(); {
		var cluster recordedCluster
		require.NoError(t, decoder.Decode(&cluster))
		require.NotEmpty(t, cluster.Want.Namespaces)
		clusters = append(clusters, cluster)
	}
	require.NotEmpty(t, clusters)
	return clusters
}

func (c recordedCluster) cache(t *testing.T) *cache.Cache {
	catalogs := cache.New(cache.Options{})
	t.Cleanup(func() { assert.NoError(t, catalogs.Close()) })
	for key, blobs := range c.Catalogs {
		var stream []byte
		for _, blob := range blobs {
			stream = append(stream, blob...)
		}
		catalogs.Set(key, fbc.FS(fstest.MapFS{"catalog.json": {Data: stream}}))
	}
	return catalogs
}
