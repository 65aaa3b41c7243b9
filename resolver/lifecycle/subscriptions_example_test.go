package lifecycle_test

import (
	"context"
	"fmt"
	"time"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/resolver"
	"github.com/opsolve/opsolve/resolver/lifecycle"
)

func ExampleSubscriptions() {
	catalogs := cache.New(cache.Options{})
	defer catalogs.Close() //nolint:errcheck // its one source has nothing to close
	catalogs.Set(entity.CatalogKey{Namespace: "olm", Name: "main"}, cache.SourceFunc(func(context.Context) (*entity.Catalog, error) {
		return entity.NewCatalog(entity.CatalogSpec{
			Packages: []entity.PackageSpec{{Name: "etcd", DefaultChannel: "stable"}},
			Channels: []entity.ChannelSpec{{Package: "etcd", Name: "stable", Entries: []entity.EntrySpec{{Name: "etcd.v1.0.0"}}}},
			Bundles: []entity.BundleSpec{{Package: "etcd", Name: "etcd.v1.0.0", Image: "example.com/etcd:1.0.0", Properties: []entity.Property{
				{Type: entity.PropertyPackage, Value: []byte(`{"packageName": "etcd", "version": "1.0.0"}`)},
			}}},
		}), nil
	}))
	r := resolver.New(catalogs, resolver.Options{})

	request := resolver.Request{
		Namespace:      "demo",
		OperatorGroups: []*operatorsv1.OperatorGroup{{ObjectMeta: metav1.ObjectMeta{Name: "group"}}},
		Subscriptions: []*v1alpha1.Subscription{{
			ObjectMeta: metav1.ObjectMeta{Name: "etcd", UID: "1234"},
			Spec:       &v1alpha1.SubscriptionSpec{Package: "etcd", CatalogSource: "main", CatalogSourceNamespace: "olm"},
		}},
	}
	result, err := r.Resolve(context.Background(), request)
	if result == nil { // any other failure is for the conditions to report
		fmt.Println(err)
		return
	}

	actions := lifecycle.Subscriptions(lifecycle.SubscriptionInput{
		Request: request,
		Result:  result,
	}, time.Now())
	for _, action := range actions {
		fmt.Printf("%s %s: %s\n", action.Verb, action.Object.GetObjectKind().GroupVersionKind().Kind, action.Reason)
	}
	fmt.Println("needs a live read:", lifecycle.NeedsLiveRead(actions))
	// Output:
	// updateStatus Subscription: catalogHealth updated; CatalogSourcesUnhealthy=False
	// create InstallPlan: install etcd.v1.0.0 (generation 1, approval Automatic)
	// needs a live read: true
}
