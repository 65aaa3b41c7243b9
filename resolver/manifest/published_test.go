package manifest_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/resolver/manifest"
)

func TestPublishedFilesLoad(t *testing.T) {
	data := os.Getenv("OPSOLVE_DATA")
	if data == "" {
		t.Skip("OPSOLVE_DATA is not set")
	}
	for _, folder := range []string{"files", "dumps"} {
		require.NoError(t, filepath.WalkDir(filepath.Join(data, folder), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			objects, err := manifest.Read(t.Context(), manifest.Options{}, path)
			require.NoError(t, err)
			for _, warning := range objects.Warnings {
				// Some files are a patch of a Subscription. Others, such as catalogs, hold no cluster object.
				assert.Regexp(t, "names no package|nor any other object of a kind that is read", warning)
			}
			return nil
		}))
	}

	objects, err := manifest.Read(t.Context(), manifest.Options{}, filepath.Join(data, "files", "gitops"))
	require.NoError(t, err)
	assert.Len(t, objects.Subscriptions, 7)
	assert.Len(t, objects.Warnings, 2)
}
