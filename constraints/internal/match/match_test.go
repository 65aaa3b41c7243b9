package match

import (
	"context"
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
			entity.PackageProperty("oak", strconv.Itoa(i)+".0.0"),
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
			results[i], err = Entries(t.Context(), c, celRule(`semver_compare(properties[0].value.version, 48) > 0`))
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
	_, err := Entries(ctx, c, celRule("true"))
	require.ErrorIs(t, err, context.Canceled)

	entries, err := Entries(t.Context(), c, celRule("true"))
	require.NoError(t, err)
	assert.Len(t, entries, 3)
}

func TestARuleCanBeTooCostlyForACatalog(t *testing.T) {
	const tenfold = "[0,1,2,3,4,5,6,7,8,9].all(x, "
	rule := celRule(tenfold + tenfold + tenfold + tenfold + "true))))")
	for releases, want := range map[int]string{2: "", 200: "for one catalog"} {
		c := oakCatalog(releases)
		if _, err := Entries(t.Context(), c, rule); want == "" {
			require.NoError(t, err)
		} else {
			require.ErrorContains(t, err, want)
		}
	}
}

func TestRulesCompileAsInOLM(t *testing.T) {
	for rule, compiles := range map[string]bool{
		`properties.exists(p, p.type == "olm.package" && p.value.packageName == "oak")`:           true,
		`properties.exists(p, semver_compare(p.value.version, "1.0") == 0)`:                       true,
		`properties.exists(p, p.type == "olm.package" && dyn(p.value).exists(k, k == "version"))`: true,
		`properties.exists(p, p.type == "tiers" && p.value.exists(t, t == "gold"))`:               false,
		`properties[0].value`: false,
	} {
		entries, err := Entries(t.Context(), oakCatalog(1), celRule(rule))
		if compiles {
			require.NoError(t, err, rule)
			assert.Len(t, entries, 1, rule)
		} else {
			assert.ErrorAs(t, err, new(*RuleError), rule)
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
