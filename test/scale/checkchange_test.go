package scale_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/cache/location"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/resolver/check"
	"github.com/opsolve/opsolve/test/internal/generate"
)

// BenchmarkCheckChange times a comparison, with its loads, against a plain check
// and against a comparison of ten times the size. In the previous catalog every
// bundle has another image, so that no package can skip its second check.
func BenchmarkCheckChange(b *testing.B) {
	b.Run("against-plain", func(b *testing.B) {
		catalog := generate.Typical(generate.Shape{}).Catalogs[generate.Catalog]
		if data := os.Getenv("OPSOLVE_DATA"); data != "" {
			var err error
			catalog, err = os.ReadFile(filepath.Join(data, "catalogs", "community.json"))
			require.NoError(b, err)
		}
		reportRatio(b, checkFiles(b, catalog, false), checkFiles(b, catalog, true))
	})
	for _, g := range growths[:2] {
		b.Run(g.name, func(b *testing.B) {
			reportRatio(b, checkFiles(b, g.at(1).Catalogs[generate.Catalog], true), checkFiles(b, g.at(10).Catalogs[generate.Catalog], true))
		})
	}
}

var imageField = regexp.MustCompile(`"image":\s*"`)

// checkFiles returns a job that does what the command does.
func checkFiles(b *testing.B, catalog []byte, compare bool) func() {
	now, before := filepath.Join(b.TempDir(), "now.json"), filepath.Join(b.TempDir(), "before.json")
	require.NoError(b, os.WriteFile(now, catalog, 0o600))
	require.NoError(b, os.WriteFile(before, imageField.ReplaceAll(catalog, []byte("${0}old.")), 0o600))
	load := func(file string) *cache.Snapshot {
		catalogs, err := location.NewLoader(location.Options{SkipObjects: true}).Load(b.Context(), location.Input{
			Locations: location.Map{{Namespace: "olm", Name: "main"}: location.Location(file)},
			Audit:     func(entity.CatalogKey) bool { return true },
		})
		require.NoError(b, err)
		return catalogs.Snapshot
	}
	return func() {
		in := check.Input{Catalogs: load(now)}
		if compare {
			in.Previous = load(before)
		}
		report, err := check.Run(b.Context(), in, check.Options{})
		require.NoError(b, err)
		require.True(b, !compare || len(report.Findings) > 0, "the catalogs must differ")
	}
}
