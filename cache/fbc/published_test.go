package fbc_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/cache/fbc"
)

func TestPublishedCatalogsLoad(t *testing.T) {
	data := os.Getenv("OPSOLVE_DATA")
	if data == "" {
		t.Skip("OPSOLVE_DATA is not set")
	}
	for _, pattern := range []string{"catalogs/*.json", "files/certified", "files/okd", "files/odf", "files/certified/*/*", "files/okd/*/*", "files/odf/*", "dumps/*/catalogs/*"} {
		paths, err := filepath.Glob(filepath.Join(data, pattern))
		require.NoError(t, err)
		require.NotEmpty(t, paths, pattern)
		for _, path := range paths {
			catalog, err := fbc.Path(path).Load(t.Context())
			require.NoError(t, err)
			assert.NotEmpty(t, catalog.Packages(), path)
		}
	}
}
