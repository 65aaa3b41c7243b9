package registry_test

import (
	"fmt"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/cache/registry"
	"github.com/opsolve/opsolve/entity"
)

// Nothing connects until a snapshot or a resolution needs the catalog.
func ExampleNew() {
	catalogs := cache.New(cache.Options{})
	defer func() { _ = catalogs.Close() }()

	key := entity.CatalogKey{Namespace: "olm", Name: "community"}
	catalogs.Set(key, registry.New("localhost:50051", registry.Options{}))

	status, _ := catalogs.Status(key)
	fmt.Println(status.Key, "loaded:", status.Catalog != nil)
	// Output: olm/community loaded: false
}
