package manifest_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/opsolve/opsolve/resolver/manifest"
)

func ExampleRead() {
	stdin := strings.NewReader(`
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: kv}
spec: {name: kv, channel: 4.10, source: main, sourceNamespace: olm}
`)
	objects, err := manifest.Read(context.Background(), manifest.Options{Namespace: "demo", Stdin: stdin}, "-")
	if err != nil {
		log.Fatal(err)
	}
	for _, request := range objects.Requests() {
		fmt.Println(request.Namespace, request.Subscriptions[0].Spec.Channel)
	}
	// Output: demo 4.10
}
