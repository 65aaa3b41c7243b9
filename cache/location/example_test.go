package location_test

import (
	"context"
	"fmt"
	"log"

	"github.com/opsolve/opsolve/cache/location"
	"github.com/opsolve/opsolve/entity"
)

func Example() {
	locations, err := location.ParseMap([]string{"olm/main=../../testdata/demo/catalog"}, entity.CatalogKey{})
	if err != nil {
		log.Fatal(err)
	}
	loader := location.NewLoader(location.Options{SkipObjects: true})
	catalogs, err := loader.Load(context.Background(), location.Input{Locations: locations})
	if err != nil {
		log.Fatal(err)
	}
	for _, source := range catalogs.Snapshot.Sources() { // pass the snapshot to the resolver in Request.Snapshot
		if source.Err != nil {
			log.Fatal(source.Err)
		}
		fmt.Println(source.Key, "has", len(source.Catalog.Packages()), "packages")
	}
	// Output: olm/main has 3 packages
}
