package cache_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/entity"
)

func TestWith(t *testing.T) {
	a, b := entity.CatalogKey{Namespace: "olm", Name: "a"}, entity.CatalogKey{Namespace: "olm", Name: "b"}
	old, added := entity.NewCatalog(entity.CatalogSpec{}), entity.NewCatalog(entity.CatalogSpec{})
	for name, test := range map[string]struct {
		before *cache.Snapshot
		want   []entity.CatalogKey
	}{
		"a nil snapshot": {nil, []entity.CatalogKey{a}},
		"a new key":      {new(cache.Snapshot).With(b, old), []entity.CatalogKey{a, b}},
		"a known key":    {new(cache.Snapshot).With(a, old), []entity.CatalogKey{a}},
	} {
		t.Run(name, func(t *testing.T) {
			after := test.before.With(a, added).Sources()
			require.Len(t, after, len(test.want))
			for i, key := range test.want {
				assert.Equal(t, key, after[i].Key)
			}
			assert.Same(t, added, after[0].Catalog)
			for _, source := range test.before.Sources() {
				assert.Same(t, old, source.Catalog, "the original must not change")
			}
		})
	}
	assert.NotNil(t, new(cache.Snapshot).With(a, nil).Sources()[0].Catalog, "nil is an empty catalog, not an unreadable one")
}
