package catalogfile_test

import (
	"errors"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/internal/catalogfile"
	"github.com/opsolve/opsolve/internal/document"
)

func TestALaterIgnoreFileExcludesAnEarlierFile(t *testing.T) {
	l := catalogfile.NewLoader("image", catalogfile.Options{})
	add := func(path, text string) { require.NoError(t, l.Add(t.Context(), path, strings.NewReader(text))) }
	add("kv/c.json", `{"schema":"olm.package","name":"old"}`)
	add("kv/c.json", `{"schema":"olm.package","name":"kv"}`)
	add("kv/draft.json", "{")
	_, err := l.Spec()
	require.ErrorContains(t, err, "image/kv/draft.json:1: the JSON ends too soon")

	add("kv/.indexignore", "draft.*")
	spec, err := l.Spec()
	require.NoError(t, err)
	require.Len(t, spec.Packages, 1)
	assert.Equal(t, "kv", spec.Packages[0].Name)
	assert.Equal(t, []bool{true, false, false}, []bool{l.Includes("draft.json"), l.Includes("kv/draft.json"), l.Includes(".git/c.json")})

	cause := errors.New("connection reset")
	require.ErrorIs(t, l.Add(t.Context(), "kv/draft.yaml", iotest.ErrReader(cause)), cause)
}

func TestEachBlobGivesPlaces(t *testing.T) {
	var places []string
	f := document.Entry("c.yaml", strings.NewReader("schema: a\n---\nkind: Other\n---\n- schema: b\n- schema: c\n"))
	require.NoError(t, catalogfile.EachBlob(t.Context(), f, func(blob document.Document) error {
		places = append(places, blob.Place())
		return nil
	}))
	assert.Equal(t, []string{"c.yaml:1", "c.yaml:5", "c.yaml:6"}, places)
}
