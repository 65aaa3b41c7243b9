package upgrade_test

import (
	"context"
	"fmt"
	"log"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/cache/fbc"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/resolver"
	"github.com/opsolve/opsolve/resolver/manifest"
	"github.com/opsolve/opsolve/resolver/upgrade"
)

func ExampleFollow() {
	ctx := context.Background()
	catalogs := cache.New(cache.Options{})
	catalogs.Set(entity.CatalogKey{Namespace: "olm", Name: "main"}, fbc.Path("../../testdata/demo/catalog"))
	objects, err := manifest.Read(ctx, manifest.Options{}, "../../testdata/demo/upgrade.yaml")
	if err != nil {
		log.Fatal(err)
	}

	path, err := upgrade.Follow(ctx, resolver.New(catalogs, resolver.Options{}), objects.Request("demo"))
	if err != nil {
		log.Fatal(err)
	}
	for i, step := range path.Steps {
		for _, change := range step.Changes {
			fmt.Println("step", i+1, change.Bundle)
		}
	}
	fmt.Println(len(path.Images), "images to mirror")
	// Output:
	// step 1 ledger.v1.10.0
	// step 1 shop.v1.1.0
	// step 2 courier.v0.4.0
	// step 2 shop.v2.0.0
	// 5 images to mirror
}
