package upgrade_test

import (
	"slices"
	"testing"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/internal/olmrules/versions"
	"github.com/opsolve/opsolve/resolver/upgrade"
)

func FuzzVersions(f *testing.F) {
	f.Add("4.18.3", "4.20", "registry.example/index:v4.18", "")
	f.Add("v4.22.0-rc.1", "5.1", "index", "index:v{kube_major_version}.{kube_minor_version}")
	f.Add("5.0", "4.23", "index@sha256:12", "index:{kube_patch_version}")
	f.Add("4.23", "4.25", "index:v4.23", "")
	f.Fuzz(func(t *testing.T, from, to, image, template string) {
		minors, err := upgrade.Versions(from, to)
		if err != nil {
			require.ErrorAs(t, err, new(*upgrade.VersionError))
			return
		}
		start, err := versions.ParseCluster(from)
		require.NoError(t, err)
		require.Equal(t, versions.MajorMinor(start), minors[0])
		require.Len(t, slices.Compact(slices.Sorted(slices.Values(minors))), len(minors))
		rest, err := upgrade.Versions(minors[len(minors)-1], to)
		require.NoError(t, err)
		require.Len(t, rest, 1, "the list stops short of the target")

		source := &v1alpha1.CatalogSource{Spec: v1alpha1.CatalogSourceSpec{SourceType: v1alpha1.SourceTypeGrpc, Image: image}}
		source.Annotations = map[string]string{"olm.catalogImageTemplate": template}
		for i, minor := range minors {
			got, err := upgrade.CatalogImage(source, from, minor)
			switch {
			case err != nil:
				require.Contains(t, template, "{")
			case i == 0 || image == "":
				require.Equal(t, image, got)
			case template != "":
				require.NotContains(t, got, "{")
			case got != image:
				require.Equal(t, image, got[:len(got)-len(minor)]+minors[0], "more than the tag changed")
			}
		}
	})
}
