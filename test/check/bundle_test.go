package check_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/operator-framework/operator-registry/pkg/image"
	"github.com/operator-framework/operator-registry/pkg/registry"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/cache/bundle"
	"github.com/opsolve/opsolve/entity"
)

func TestBundlesHaveThePropertiesThatOPMDerives(t *testing.T) {
	folders := []string{"../../testdata/change/bundle/manifests", "testdata/bundle/manifests"}
	if data := os.Getenv("OPSOLVE_DATA"); data != "" {
		published, err := filepath.Glob(filepath.Join(data, "files/bundles/*/*/manifests"))
		require.NoError(t, err)
		require.NotEmpty(t, published)
		folders = append(folders, published...)
	}
	for _, manifests := range folders {
		folder := filepath.Dir(manifests)
		t.Run(filepath.Base(folder), func(t *testing.T) {
			theirs, err := registry.NewImageInput(image.SimpleReference(""), folder)
			require.NoError(t, err)
			objects, properties, err := registry.ObjectsAndPropertiesFromBundle(theirs.Bundle)
			require.NoError(t, err)
			ours, err := bundle.Read(t.Context(), folder, bundle.Options{})
			require.NoError(t, err)
			parsed := entity.NewBundle(ours.Spec)

			var want, got []string
			for _, p := range properties {
				if p.Type != entity.PropertyObject {
					want = append(want, p.Type+canonical(t, p.Value))
				}
			}
			for _, p := range parsed.Properties {
				got = append(got, p.Type+canonical(t, p.Value))
			}
			assert.Equal(t, want, got)

			ourObjects, err := parsed.Objects()
			require.NoError(t, err)
			want, got = nil, nil
			for _, object := range objects {
				want = append(want, canonical(t, []byte(object)))
			}
			for _, object := range ourObjects {
				got = append(got, canonical(t, object))
			}
			assert.ElementsMatch(t, want, got)

			images, err := theirs.Bundle.Images()
			require.NoError(t, err)
			assert.Len(t, ours.Spec.RelatedImages, len(images))
			assert.Subset(t, images, ours.Spec.RelatedImages)
			assert.ElementsMatch(t, theirs.Bundle.Channels, ours.Channels)
		})
	}
}

func canonical(t *testing.T, text []byte) string {
	var value any
	require.NoError(t, json.Unmarshal(text, &value))
	sorted, err := json.Marshal(value)
	require.NoError(t, err)
	return string(sorted)
}
