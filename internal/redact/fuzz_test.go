package redact_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/internal/redact"
)

func FuzzURLs(f *testing.F) {
	f.Add("cannot reach https", "se/cr@et", ":6443/api: timeout")
	f.Add("a/b=docker", "@sha256:", "/x@sha256:ab and http://c:d@y")
	f.Fuzz(func(t *testing.T, before, password, after string) {
		const mark = "hunter2"
		if strings.Contains(before+password+after, mark) || strings.ContainsAny(password, " \t\n\f\r") { // white space ends a URL
			return
		}
		got := redact.URLs(before + "://me:" + mark + password + mark + "@example.com" + after)
		require.NotContains(t, got, mark)
		require.Equal(t, got, redact.URLs(got))
		if !strings.Contains(before, "@") {
			require.Equal(t, before, redact.URLs(before))
		}
	})
}
