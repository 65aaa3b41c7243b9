package check_test

import (
	"context"
	"fmt"
	"log"
	"path/filepath"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/cache/fbc"
	"github.com/opsolve/opsolve/cache/location"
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

func ExampleRun() {
	ctx := context.Background()
	loader := location.NewLoader(location.Options{})
	load := func(folder location.Location) *cache.Snapshot {
		catalogs, err := loader.Load(ctx, location.Input{
			Locations: location.Map{{Namespace: "olm", Name: "mine"}: folder},
			Audit:     func(entity.CatalogKey) bool { return true },
		})
		if err != nil {
			log.Fatal(err)
		}
		return catalogs.Snapshot
	}

	change := check.Input{Catalogs: load("../../testdata/change/after"), Previous: load("../../testdata/change/before")}
	report, err := check.Run(ctx, change, check.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range report.Findings {
		fmt.Printf("%s:%d: %s in channel %s\n", filepath.Base(f.File), f.Line, f.Kind, f.Channel)
	}
	// Output:
	// kettle.yaml:5: Stranded in channel stable
	// kettle.yaml:1: ChannelRemoved in channel v1.0
}
