package location_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/cache/location"
	"github.com/opsolve/opsolve/entity"
)

func FuzzParseMap(f *testing.F) {
	f.Add("a/b=dir/x=y", "c/d=docker://index@sha256:12", false)
	f.Add("a/b=oci://layout:v1", "grpc://catalog.example:50051", true)
	f.Add("a/b=docker", "/x", true)
	f.Fuzz(func(t *testing.T, first, second string, hasDefault bool) {
		var defaultKey entity.CatalogKey
		if hasDefault {
			defaultKey = key("lone", "catalog")
		}
		m, err := location.ParseMap([]string{first, second}, defaultKey)
		swapped, swappedErr := location.ParseMap([]string{second, first}, defaultKey)
		require.Equal(t, m, swapped)
		require.Equal(t, err == nil, swappedErr == nil)
		for key, l := range m {
			again, err := location.ParseMap([]string{key.String() + "=" + string(l)}, entity.CatalogKey{})
			require.NoError(t, err)
			require.Equal(t, location.Map{key: l}, again)
		}

		const password = "hunter2"
		if !strings.Contains(first+second, password) {
			text := first + "://me:" + password + "@example.com" + second
			m, err := location.ParseMap([]string{text}, defaultKey)
			if err != nil {
				require.NotContains(t, err.Error(), password)
			}
			for key, l := range m {
				require.NotContains(t, key.String()+" "+l.String(), password)
			}
		}
	})
}
