package versions_test

import (
	"testing"

	"github.com/blang/semver/v4"
	"github.com/stretchr/testify/assert"

	"github.com/opsolve/opsolve/internal/olmrules/versions"
)

func TestParseCluster(t *testing.T) {
	for text, want := range map[string]string{
		"v1.29.4-gke.100": "1.29.4", "v1.29.4+k3s1": "1.29.4", "1.29+": "1.29.0", "4.14": "4.14.0",
		"": "", "4": "", "latest": "", "1.x": "",
	} {
		v, err := versions.ParseCluster(text)
		if want == "" {
			assert.Error(t, err, text)
		} else if assert.NoError(t, err, text) {
			assert.Equal(t, want, v.String())
		}
	}
}

func TestOpenShiftReleases(t *testing.T) {
	for _, tc := range []struct{ version, next, kubernetes string }{
		{"4.9.0", "4.10", ""}, {"4.18.7", "4.19", "1.31"}, {"4.22.0", "4.23", "1.35"}, {"4.23.1", "5.1", ""}, {"5.0.0", "5.1", ""},
	} {
		v := semver.MustParse(tc.version)
		next := versions.NextOpenShift(v)
		assert.Equal(t, tc.next, versions.MajorMinor(next))
		assert.Negative(t, versions.CompareOpenShift(v, next))
		kubernetes, known := versions.KubernetesOf(v)
		if assert.Equal(t, tc.kubernetes != "", known, tc.version) && known {
			assert.Equal(t, tc.kubernetes, versions.MajorMinor(kubernetes))
		}
	}
	assert.Zero(t, versions.CompareOpenShift(semver.MustParse("4.23.5"), semver.MustParse("5.0.0")))
}
