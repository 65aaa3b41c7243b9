// Embed resolves the demo namespace in a few lines. Run it from the repository's root.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/cache/fbc"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/resolver"
	"github.com/opsolve/opsolve/resolver/manifest"
)

func main() {
	ctx := context.Background()
	catalogs := cache.New(cache.Options{})
	catalogs.Set(entity.CatalogKey{Namespace: "olm", Name: "main"}, fbc.Path("testdata/demo/catalog"))

	// A controller would fill in the request from its informers instead.
	objects, err := manifest.Read(ctx, manifest.Options{}, "testdata/demo/install.yaml")
	if err != nil {
		log.Fatal(err)
	}
	result, err := resolver.New(catalogs, resolver.Options{}).Resolve(ctx, objects.Request("demo"))
	if err != nil {
		log.Fatal(err) // a *resolver.UnsatisfiableError holds the conflicts and their fixes
	}
	for _, change := range result.Changes {
		fmt.Println(change.Bundle, change.Image)
	}
}
