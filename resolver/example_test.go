package resolver_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/cache/fbc"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/resolver"
)

func ExampleResolver_Resolve() {
	catalogs := cache.New(cache.Options{})
	defer catalogs.Close() //nolint:errcheck // files leave nothing to close
	catalogs.Set(entity.CatalogKey{Namespace: "olm", Name: "main"}, fbc.Path("../testdata/demo/catalog"))
	r := resolver.New(catalogs, resolver.Options{})

	for _, channel := range []string{"stable", "stabel"} {
		result, err := r.Resolve(context.Background(), resolver.Request{
			Namespace: "demo",
			Subscriptions: []*v1alpha1.Subscription{{
				ObjectMeta: metav1.ObjectMeta{Name: "shop"},
				Spec:       &v1alpha1.SubscriptionSpec{Package: "shop", Channel: channel, CatalogSource: "main", CatalogSourceNamespace: "olm"},
			}},
		})
		if unsatisfiable, ok := errors.AsType[*resolver.UnsatisfiableError](err); ok {
			conflict := unsatisfiable.Conflicts[0]
			fmt.Println(conflict.Facts[0].Kind, conflict.Fixes[0].Edits[0].Kind, conflict.Fixes[0].Edits[0].Value)
		} else if err != nil {
			fmt.Println(err) // an unreadable catalog, a bad request, or the context's end
		} else {
			for _, change := range result.Changes {
				fmt.Println("install", change.Bundle)
			}
		}
	}
	// Output:
	// install ledger.v1.10.0
	// install courier.v0.4.0
	// install shop.v2.0.0
	// ChannelNotFound SetChannel stable
}
