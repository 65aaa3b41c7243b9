package bundle_test

import (
	"context"
	"fmt"
	"log"

	"github.com/opsolve/opsolve/cache/bundle"
	"github.com/opsolve/opsolve/cache/fbc"
)

func Example() {
	ctx := context.Background()
	catalog, err := fbc.Path("../../testdata/change/before").Load(ctx)
	if err != nil {
		log.Fatal(err)
	}
	b, err := bundle.Read(ctx, "../../testdata/change/bundle", bundle.Options{})
	if err != nil {
		log.Fatal(err)
	}

	head := bundle.Add(catalog, b).Package("kettle").Channel("stable").Head
	fmt.Println(head.Name, "replaces", head.Replaces)
	// Output: kettle.v1.2.0 replaces kettle.v1.1.0
}
