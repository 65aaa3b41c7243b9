package fbc_test

import (
	"context"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/opsolve/opsolve/cache/fbc"
)

func ExampleFS() {
	source := fbc.FS(fstest.MapFS{"kv/catalog.yaml": {Data: []byte(`
{schema: olm.package, name: kv, defaultChannel: 4.10}
---
{schema: olm.channel, package: kv, name: 4.10, entries: [{name: kv.v4.10.2}]}
---
schema: olm.bundle
package: kv
name: kv.v4.10.2
image: example.com/kv:4.10.2
properties:
- {type: olm.package, value: {packageName: kv, version: 4.10.2}}
`)}})
	catalog, err := source.Load(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	kv := catalog.Package("kv")
	fmt.Println(kv.DefaultChannel, kv.Channel(kv.DefaultChannel).Head.Bundle.Image)
	// Output: 4.10 example.com/kv:4.10.2
}
