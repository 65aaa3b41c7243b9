package constraints_test

import (
	"context"
	"fmt"

	"github.com/opsolve/opsolve/constraints"
	"github.com/opsolve/opsolve/entity"
)

func ExampleBuild() {
	key := entity.CatalogKey{Namespace: "olm", Name: "main"}
	catalog := entity.NewCatalog(entity.CatalogSpec{
		Packages: []entity.PackageSpec{{Name: "shop", DefaultChannel: "stable"}},
		Channels: []entity.ChannelSpec{{Package: "shop", Name: "stable", Entries: []entity.EntrySpec{{Name: "shop.v1"}}}},
		Bundles: []entity.BundleSpec{{Package: "shop", Name: "shop.v1", Properties: []entity.Property{
			entity.PackageProperty("shop", "1.0.0"),
			entity.RequiredLabelProperty("database"),
		}}},
	})
	problem := constraints.Build(constraints.Namespace{
		Name:          "demo",
		Catalogs:      []constraints.Catalog{{Key: key, Content: catalog}},
		Subscriptions: []*constraints.Subscription{{Name: "shop", Catalog: key, Package: "shop"}},
	})

	_, err := problem.Solve(context.Background())
	fmt.Println(err)
	conflicts, _ := problem.Conflicts(context.Background()) // it fails only if the context ends
	for _, fact := range conflicts[0] {
		fmt.Println(fact.Kind, fact.Package, fact.Versions, fact.Requirements)
	}
	// Output:
	// no solution
	// Subscribed shop [1.0.0] []
	// Requires shop [1.0.0] [label database]
}
