package check_test

import (
	"context"
	"fmt"
	"log"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/cache/fbc"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/resolver/check"
)

func ExampleCatalogs() {
	ctx := context.Background()
	catalogs := cache.New(cache.Options{})
	catalogs.Set(entity.CatalogKey{Namespace: "olm", Name: "draft"}, fbc.Path("../../testdata/demo/draft"))
	snapshot, err := catalogs.Snapshot(ctx)
	if err != nil {
		log.Fatal(err)
	}

	findings, err := check.Catalogs(ctx, snapshot, check.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range findings {
		fmt.Println(f.Severity, f.Kind, f.Bundle)
	}
	// Output:
	// error BadRange kiosk.v1.2.0
	// error Stranded kiosk.v1.0.0
	// error Uninstallable kiosk.v1.2.0
}
