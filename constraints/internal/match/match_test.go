package constraints

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/entity"
)

// oakCatalog returns one channel of the releases 1.0.0 to n.0.0.
func oakCatalog(n int) *entity.Catalog {
	spec := entity.CatalogSpec{Channels: []entity.ChannelSpec{{Package: "oak", Name: "stable"}}}
	for i := 1; i <= n; i++ {
		spec.Channels[0].Entries = append(spec.Channels[0].Entries, entity.EntrySpec{Name: strconv.Itoa(i), Replaces: strconv.Itoa(i - 1)})
		spec.Bundles = append(spec.Bundles, entity.BundleSpec{Package: "oak", Name: strconv.Itoa(i), Properties: []entity.Property{
			{Type: entity.PropertyPackage, Value: fmt.Appendf(nil, `{"packageName":"oak","version":"%d.0.0"}`, i)},
		}})
	}
	return entity.NewCatalog(spec)
}

func celRule(rule string) *entity.Requirement {
	return &entity.Requirement{Kind: entity.RequireCEL, Rule: rule}
}

func TestACatalogIsScannedOnce(t *testing.T) {
	c := oakCatalog(50)
	var results [8][]*entity.Entry
	var scans sync.WaitGroup
	for i := range results {
		scans.Go(func() {
			var err error
			results[i], err = indexOf(c).passing(t.Context(), c, celRule(`semver_compare(properties[0].value.version, 48) > 0`))
			assert.NoError(t, err)
		})
	}
	scans.Wait()
	for _, entries := range results {
		require.Len(t, entries, 2)
		assert.Same(t, &results[0][0], &entries[0])
	}
}

func TestACancelledScanIsNotRemembered(t *testing.T) {
	c := oakCatalog(3)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := indexOf(c).passing(ctx, c, celRule("true"))
	require.ErrorIs(t, err, context.Canceled)

	entries, err := indexOf(c).passing(t.Context(), c, celRule("true"))
	require.NoError(t, err)
	assert.Len(t, entries, 3)
}

func TestARuleCanBeTooCostlyForACatalog(t *testing.T) {
	const tenfold = "[0,1,2,3,4,5,6,7,8,9].all(x, "
	rule := celRule(tenfold + tenfold + tenfold + tenfold + "true))))")
	for releases, want := range map[int]string{2: "", 200: "for one catalog"} {
		c := oakCatalog(releases)
		if _, err := indexOf(c).passing(t.Context(), c, rule); want == "" {
			require.NoError(t, err)
		} else {
			require.ErrorContains(t, err, want)
		}
	}
}

func TestAMemoIsBounded(t *testing.T) {
	var m memo[int]
	for i := range 100 {
		m.put(strconv.Itoa(i), i, memoBytes/10)
	}
	_, keptFirst := m.get("0")
	last, _ := m.get("99")
	assert.False(t, keptFirst)
	assert.Equal(t, 99, last)
}
