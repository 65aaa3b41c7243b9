// Recovery shows a catalog that fails and comes back. The cache retries by
// itself and notifies its subscriber, and the next resolution succeeds.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"sync/atomic"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/resolver"
)

// A server is a catalog source that fails until it is up.
type server struct{ up atomic.Bool }

func (s *server) Load(context.Context) (*entity.Catalog, error) {
	if !s.up.Load() {
		return nil, errors.New("connection refused")
	}
	return entity.NewCatalog(entity.CatalogSpec{
		Packages: []entity.PackageSpec{{Name: "etcd", DefaultChannel: "stable"}},
		Channels: []entity.ChannelSpec{{Package: "etcd", Name: "stable", Entries: []entity.EntrySpec{{Name: "etcd.v1.0.0"}}}},
		Bundles: []entity.BundleSpec{{
			Package:    "etcd",
			Name:       "etcd.v1.0.0",
			Image:      "registry.example/etcd-bundle:1.0.0",
			Properties: []entity.Property{entity.PackageProperty("etcd", "1.0.0")},
		}},
	}), nil
}

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) (err error) {
	catalogs := cache.New(cache.Options{})
	defer func() { err = errors.Join(err, catalogs.Close()) }()
	community := new(server)
	catalogs.Set(entity.CatalogKey{Namespace: "olm", Name: "community"}, community)

	r := resolver.New(catalogs, resolver.Options{})
	request := resolver.Request{Namespace: "demo", Subscriptions: []*v1alpha1.Subscription{{
		ObjectMeta: metav1.ObjectMeta{Name: "etcd"},
		Spec:       &v1alpha1.SubscriptionSpec{Package: "etcd", CatalogSourceNamespace: "olm", CatalogSource: "community"},
	}}}

	_, err = r.Resolve(ctx, request)
	failure, ok := errors.AsType[*cache.SourceError](err)
	if !ok {
		return fmt.Errorf("expected the catalog to fail, but got: %w", err)
	}
	fmt.Fprintf(out, "resolution waits for %s: %v\n", failure.Key, failure.Err)

	changes := catalogs.Subscribe(ctx)
	community.up.Store(true)
	fmt.Fprintln(out, "the server is back, and nobody tells the cache")
	fmt.Fprintln(out, "the cache reports a change in", <-changes)

	result, err := r.Resolve(ctx, request)
	if err != nil {
		return err
	}
	for _, change := range result.Changes {
		fmt.Fprintln(out, "install", change.Bundle)
	}
	return nil
}
