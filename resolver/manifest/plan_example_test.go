package manifest_test

import (
	"context"
	"fmt"
	"log"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/cache/fbc"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/resolver"
	"github.com/opsolve/opsolve/resolver/lifecycle"
	"github.com/opsolve/opsolve/resolver/manifest"
)

func ExampleObjects_Plan() {
	ctx := context.Background()
	catalogs := cache.New(cache.Options{})
	catalogs.Set(entity.CatalogKey{Namespace: "olm", Name: "main"}, fbc.Path("../../testdata/demo/catalog"))
	objects, err := manifest.Read(ctx, manifest.Options{}, "../../testdata/demo/install.yaml")
	if err != nil {
		log.Fatal(err)
	}

	plans, err := objects.Plan(ctx, resolver.New(catalogs, resolver.Options{}), objects.OperatorRequests("demo"), manifest.PlanOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, action := range plans[0].Actions {
		if action.Verb == lifecycle.Create {
			fmt.Println(action.Reason)
		}
	}
	// Output:
	// install ledger.v1.10.0, install courier.v0.4.0, install shop.v2.0.0 (generation 1, approval Automatic)
}
