package image_test

import (
	"context"
	"fmt"
	"log"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/cache/image"
	"github.com/opsolve/opsolve/entity"
)

// An image in a registry is read in the same way, as "docker://quay.io/team/catalog:v1".
func ExampleNew() {
	catalogs := cache.New(cache.Options{LoadOnce: true})
	key := entity.CatalogKey{Namespace: "olm", Name: "mirrored"}
	catalogs.Set(key, image.New("oci://testdata/layout:v1", image.Options{SkipObjects: true, NoCache: true}))

	snapshot, err := catalogs.Snapshot(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	status, _ := snapshot.Lookup(key)
	if status.Err != nil {
		log.Fatal(status.Err)
	}
	for _, p := range status.Catalog.Packages() {
		fmt.Println(p.Name, p.Channel(p.DefaultChannel).Head.Name)
	}
	if err := catalogs.Close(); err != nil {
		log.Fatal(err)
	}
	// Output: app app.v1.0.0
}
