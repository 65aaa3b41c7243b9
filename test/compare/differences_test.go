package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/test/internal/cases"
	"github.com/opsolve/opsolve/test/internal/olm"
)

// answerBoth resolves a case of one namespace with OLM and with opsolve.
func answerBoth(t *testing.T, c *cases.Case) (theirs, ours cases.Answer) {
	objects, err := c.Objects(t.Context())
	require.NoError(t, err)
	requests := objects.Requests()
	require.Len(t, requests, 1)
	peer, err := olm.New(c, objects)
	require.NoError(t, err)
	r, catalogs, err := c.Resolver(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, catalogs.Close()) })

	result, err := r.Resolve(t.Context(), requests[0])
	require.NotNil(t, result, "%v", err)
	return peer.Resolve(requests[0]), cases.AnswerOf(result)
}

// outline returns an answer as its result and its bundles, each as NEW or OLD>NEW.
func outline(a cases.Answer) string {
	var words []string
	for _, c := range a.Changes {
		words = append(words, strings.TrimPrefix(c.Replaces+">"+c.Bundle, ">"))
	}
	slices.Sort(words)
	return strings.Join(slices.Insert(words, 0, string(a.Result)), " ")
}

func TestMalformedDataGetsOLMsAnswer(t *testing.T) {
	all, err := cases.Read("testdata/malformed.jsonl", "")
	require.NoError(t, err)
	require.NotEmpty(t, all)
	for _, c := range all {
		t.Run(c.Name, func(t *testing.T) {
			theirs, ours := answerBoth(t, c)
			assert.Equal(t, outline(theirs), outline(ours))
		})
	}
}

// TestDocumentedDifferences keeps docs/differences-from-olm.md true of both resolvers.
func TestDocumentedDifferences(t *testing.T) {
	want := map[string]struct{ olm, ours string }{
		"olm-backtracks": {
			"resolved app.v1.0.0 reports.v1.0.0 store.v1.0.0 web.v1.0.0",
			"resolved app.v1.0.0 reports.v1.0.0 store.v1.1.0 web.v1.0.0",
		},
		"olm-omits-dependency": {
			"resolved birch.v1.3.0 elm.v1.4.0 fir.v1.3.0 ginkgo.v1.5.0",
			"resolved alder.v1.2.0 birch.v1.3.0 elm.v1.4.0 fir.v1.3.0 ginkgo.v1.5.0",
		},
		"two-csvs-one-package":  {"error", "resolved kiln.v1.0.0>kiln.v1.2.0 potter.v1.0.0"},
		"replaces-handmade-csv": {"resolved kiln.v1.0.0>kiln.v1.1.0", "resolved kiln.v1.1.0"},
		"cel-any-range":         {"error", "unsatisfiable"},
	}
	all, err := cases.Read("testdata/differences.jsonl", "")
	require.NoError(t, err)
	require.Len(t, all, len(want))
	for _, c := range all {
		t.Run(c.Name, func(t *testing.T) {
			theirs, ours := answerBoth(t, c)
			assert.Equal(t, want[c.Name].olm, outline(theirs), "OLM")
			assert.Equal(t, want[c.Name].ours, outline(ours), "opsolve")
		})
	}
}
