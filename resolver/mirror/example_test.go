package mirror_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/opsolve/opsolve/cache/location"
	"github.com/opsolve/opsolve/resolver/mirror"
)

func Example() {
	ctx := context.Background()
	locations := location.Map{{Namespace: "olm", Name: "main"}: "../../testdata/demo/catalog"}
	catalogs, err := location.NewLoader(location.Options{SkipObjects: true}).Load(ctx, location.Input{Locations: locations})
	if err != nil {
		log.Fatal(err)
	}

	m, err := mirror.Select(ctx, mirror.Input{
		Packages: []mirror.Package{{Name: "shop"}},
		Sources:  []mirror.Source{{Catalogs: catalogs.Snapshot, Locations: locations}},
	}, mirror.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(m.Catalogs[0].Bundles)

	folder, err := os.MkdirTemp("", "mirror-")
	if err != nil {
		log.Fatal(err)
	}
	if err := m.Write(ctx, folder, mirror.WriteOptions{}); err != nil {
		log.Fatal(err)
	}
	images, err := os.ReadFile(filepath.Join(folder, "images.txt"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(images))
	_ = os.RemoveAll(folder)
	// Output:
	// [courier.v0.4.0 ledger.v1.10.0 shop.v2.0.0]
	// registry.example/courier:0.4.0
	// registry.example/ledger:1.10.0
	// registry.example/shop-web:2.0.0
	// registry.example/shop:2.0.0
}
