package configmap_test

import (
	"context"
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"

	"github.com/opsolve/opsolve/cache/configmap"
)

func ExampleNew() {
	source := configmap.New(&corev1.ConfigMap{Data: map[string]string{
		"customResourceDefinitions": `[]`,
		"clusterServiceVersions": `
- {metadata: {name: kv.v1.0.0}, spec: {version: 1.0.0}}
- {metadata: {name: kv.v1.1.0}, spec: {version: 1.1.0, replaces: kv.v1.0.0}}`,
		"packages": `
- packageName: kv
  channels: [{name: stable, currentCSV: kv.v1.1.0}]`,
	}})
	catalog, err := source.Load(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	for _, entry := range catalog.Package("kv").Channel("stable").Offered() {
		fmt.Println(entry.Name)
	}
	// Output:
	// kv.v1.1.0
	// kv.v1.0.0
}
