package cache_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/entity"
)

// A source of your own is one function. Its failure lasts no longer than its cause.
func Example() {
	var up atomic.Bool
	source := cache.SourceFunc(func(context.Context) (*entity.Catalog, error) {
		if !up.Load() {
			return nil, errors.New("connection refused")
		}
		return entity.NewCatalog(entity.CatalogSpec{Packages: []entity.PackageSpec{{Name: "etcd"}}}), nil
	})

	catalogs := cache.New(cache.Options{MaxRetryInterval: -1})
	defer func() { _ = catalogs.Close() }()
	catalogs.Set(entity.CatalogKey{Namespace: "olm", Name: "community"}, source)

	for range 2 {
		snapshot, err := catalogs.Snapshot(context.Background(), "olm")
		if err != nil {
			fmt.Println(err)
			return
		}
		if status := snapshot.Sources()[0]; status.Catalog == nil {
			fmt.Println(status.Err)
		} else {
			fmt.Println(status.Key, "has", status.Catalog.Packages()[0].Name)
		}
		up.Store(true)
	}
	// Output:
	// catalog olm/community cannot be read: connection refused
	// olm/community has etcd
}

func ExampleCache_Subscribe() {
	catalogs := cache.New(cache.Options{})
	defer func() { _ = catalogs.Close() }()
	key := entity.CatalogKey{Namespace: "olm", Name: "community"}
	catalogs.Set(key, cache.SourceFunc(func(context.Context) (*entity.Catalog, error) { return new(entity.Catalog), nil }))

	changes := catalogs.Subscribe(context.Background())
	catalogs.Remove(key)

	changed := <-changes // a controller would now queue the namespaces that see it
	_, exists := catalogs.Status(changed)
	fmt.Println(changed, exists)
	// Output: olm/community false
}
