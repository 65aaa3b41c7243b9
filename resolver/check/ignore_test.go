package check_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/resolver"
	"github.com/opsolve/opsolve/resolver/check"
)

func TestIgnoreWritesWhatItReads(t *testing.T) {
	for _, text := range []string{"Stranded", "Stranded=oak"} {
		var ignore check.Ignore
		require.NoError(t, ignore.UnmarshalText([]byte(text)))
		written, err := ignore.MarshalText()
		require.NoError(t, err)
		assert.Equal(t, text, string(written))
	}
}

func TestRunRefusesToIgnoreAnUnknownKind(t *testing.T) {
	_, err := check.Run(t.Context(), check.Input{Catalogs: new(cache.Snapshot)}, check.Options{Ignore: []check.Ignore{{Package: "oak"}}})
	require.ErrorAs(t, err, new(*resolver.RequestError))
}
