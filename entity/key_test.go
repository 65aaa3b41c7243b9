package entity_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/entity"
)

func TestCatalogKey(t *testing.T) {
	var key entity.CatalogKey
	require.EqualError(t, key.UnmarshalText([]byte("main")), `catalog "main" is not of the form NAMESPACE/NAME`)
	require.NoError(t, key.UnmarshalText([]byte("olm/main")))
	assert.Equal(t, entity.CatalogKey{Namespace: "olm", Name: "main"}, key)
	text, err := key.MarshalText()
	require.NoError(t, err)
	assert.Equal(t, "olm/main", string(text))

	assert.Negative(t, key.Compare(entity.CatalogKey{Namespace: "olm-b", Name: "a"}))
	assert.Positive(t, key.Compare(entity.CatalogKey{Namespace: "olm", Name: "a"}))
}
