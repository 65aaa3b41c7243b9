package entity_test

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/blang/semver/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/entity"
)

var soundRanges = []struct{ text, in, out string }{
	{"1.2.3", "1.2.3 1.2.3+build", "1.2.2 1.2.4 1.2.3-rc.1"},
	{">= 1.2.0 < 2.0.0", "1.2.0 1.9.9 2.0.0-rc.1", "1.2.0-rc.1 2.0.0"},
	{"  >1.0.0   <=2.0.0 ", "1.0.1-0 2.0.0", "1.0.0 2.0.1-0"},
	{"!= 1.2.3", "1.2.2 1.2.4", "1.2.3"},
	{">=4.6.0 <4.9.0-202109071344", "4.9.0-202109071343", "4.9.0-202109071344 4.9.0"},
	{"<1.0.0 || >2.0.0 !3.0.0", "0.9.0 2.0.1", "1.0.0 3.0.0"},
	{"1.x", "1.0.0 1.9.0 2.0.0-rc.1", "1.0.0-rc.1 2.0.0"},
	{"1.2.x", "1.2.0 1.2.9", "1.1.9 1.3.0"},
	{">1.2.x <=2.x", "1.3.0 2.9.0", "1.2.9 3.0.0"},
	{">=1.x.x <3.x.x", "1.0.0 2.9.0", "0.9.0 3.0.0"},
	{"1.x.x", "1.0.0 1.0.9", "0.9.0 1.1.0"}, // this and the next two are odd, but OLM's
	{"!=1.2.x", "", "1.1.0 1.2.0 1.3.0"},
	{">=1.0.0-rc.xyz", "1.0.0-rc.a", "1.0.0-rc.0"},
	{">=4.1.x-0", "4.1.0-0", "4.0.9"},
	{">=1.0.0-fix <2.0.0+a.x86", "1.0.0-fix 1.0.0", "1.0.0-alpha 2.0.0"},
	{">1.0.0-a <1.0.0-a.1", "1.0.0-a.0", "1.0.0-a 1.0.0-a.1"},
	{">1.0.18446744073709551615", "1.1.0-0", "1.0.18446744073709551615"},
	{">2.0.0 <1.0.0", "", "0.9.0 1.5.0 2.1.0"},
	{">1.0.0 <1.0.1-0", "", "1.0.0 1.0.1-0"},
	{"<0.0.0-0", "", "0.0.0-0"},
}

func TestRange(t *testing.T) {
	for _, tt := range soundRanges {
		t.Run(tt.text, func(t *testing.T) {
			r, err := entity.ParseRange(tt.text)
			require.NoError(t, err)
			assert.Equal(t, tt.text, r.String())
			assert.False(t, r.IsZero())
			assert.Equal(t, tt.in == "", r.Empty())
			for _, v := range versions(tt.in) {
				assert.True(t, r.Contains(v), v)
			}
			for _, v := range versions(tt.out) {
				assert.False(t, r.Contains(v), v)
			}
		})
	}
}

// refusedRanges holds texts by the cause that their error gives.
var refusedRanges = map[string][]string{
	"nothing stands between": {"1.0.0 || || 2.0.0", "1.0.0 ||  || 2.0.0"},
	"stands alone":           {"! 1.2.3", "~ 1.2.3", "^ 1.2.3", "1.0.0 - 2.0.0", "1.0.0 | 2.0.0", ">=1.0.0 , <2.0.0", "*", "1.0.0 2"},
	"no version follows":     {"1.0.0 <", ">= "},
	"is not an operator":     {"~1.2.x", "^1.x", ">=v1.2.x", "v1.x", "=>1.x", "~1.0.0-fix"},
	"limit of 4096 bytes":    {strings.Repeat("1.0.0 ", 700)},
	"write full versions with": {
		"", " ", "1.2", "v1.2.3", ">=v1.9.0 <v1.11.0", "~1.2.0", "^1.2.0", "1.2.X", ">=1.0.0, <2.0.0", "1.0.0||2.0.0", "|| 1.0.0", "1.0.0 ||",
		">=1.0.0\t<2.0.0", "<2.0.0\n", "1.0.0-fix", ">1.0.0-fix", "<=1.0.0-fix", "!=1.0.0-fix", "1.2.3+x86", "xx",
	},
}

func TestRefusedRanges(t *testing.T) {
	for cause, texts := range refusedRanges {
		for _, text := range texts {
			r, err := entity.ParseRange(text)
			require.ErrorContains(t, err, cause, "%q", text)
			assert.True(t, r.IsZero(), "%q", text)
		}
	}
}

func TestZeroRangeHoldsNothing(t *testing.T) {
	var r entity.Range
	assert.True(t, r.Empty())
	assert.False(t, r.Contains(semver.Version{}))
}

func TestRangeAsText(t *testing.T) {
	var r entity.Range
	require.NoError(t, json.Unmarshal([]byte(`"1.x || 3.0.0"`), &r))
	assert.True(t, r.Contains(semver.MustParse("1.5.0")))
	text, err := json.Marshal(r)
	require.NoError(t, err)
	assert.Equal(t, `"1.x || 3.0.0"`, string(text))
	assert.EqualError(t, r.UnmarshalText([]byte("^ 1.0.0")), `range "^ 1.0.0" is malformed: "^" stands alone`)
}

func TestRangeAgreesWithSemver(t *testing.T) {
	forSeeds(t, 1000, func(t *testing.T, d dice) {
		text := d.versionRange()
		r, err := entity.ParseRange(text)
		require.NoError(t, err)
		want := semver.MustParseRange(text)
		for _, v := range grid {
			require.Equal(t, want(v), r.Contains(v), "%s in %q", v, text)
		}
		require.Equal(t, !slices.ContainsFunc(grid, want), r.Empty(), text)
	})
}

func FuzzRange(f *testing.F) {
	for _, tt := range soundRanges {
		f.Add(tt.text, strings.Fields(tt.in + " " + tt.out)[0])
	}
	for _, texts := range refusedRanges {
		f.Add(texts[0], "1.0.0")
	}
	named := regexp.MustCompile(`\d[^ ]*`)
	f.Fuzz(func(t *testing.T, text, version string) {
		r, err := entity.ParseRange(text)
		if err != nil {
			return
		}
		want := semver.MustParseRange(text)
		channel := channelWith(entity.EntrySpec{Name: "head", SkipRange: text})
		for _, word := range append(named.FindAllString(text, 8), version) {
			if v, err := semver.Parse(word); err == nil {
				require.Equal(t, want(v), r.Contains(v), v)
				require.Equal(t, want(v), len(channel.Upgrades("other", v)) == 1, v)
				require.False(t, want(v) && r.Empty(), v)
			}
		}
	})
}
