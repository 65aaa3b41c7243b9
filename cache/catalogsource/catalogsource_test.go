package catalogsource_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"testing"
	"testing/synctest"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/cache/catalogsource"
	"github.com/opsolve/opsolve/cache/registry"
	"github.com/opsolve/opsolve/entity"
)

type spec = v1alpha1.CatalogSourceSpec

var key = entity.CatalogKey{Namespace: "olm", Name: "main"}

func catalogSource(s spec, service *v1alpha1.RegistryServiceStatus) []*v1alpha1.CatalogSource {
	return []*v1alpha1.CatalogSource{nil, {
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name},
		Spec:       s,
		Status:     v1alpha1.CatalogSourceStatus{RegistryServiceStatus: service},
	}}
}

func configMap(namespace, version string) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "content"},
		Data: map[string]string{
			"customResourceDefinitions": "[]",
			"clusterServiceVersions": fmt.Sprintf(`[{apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion,
				metadata: {name: app.v%s}, spec: {version: %[1]s}}]`, version),
			"packages": fmt.Sprintf("[{packageName: app, channels: [{name: stable, currentCSV: app.v%s}]}]", version),
		},
	}
}

// setUp returns a Syncer whose gRPC sources connect nowhere, and fail with the address that they tried.
func setUp(t *testing.T) (*cache.Cache, *catalogsource.Syncer) {
	c := cache.New(cache.Options{})
	t.Cleanup(func() { assert.NoError(t, c.Close()) })
	dial := func(context.Context, string, string) (net.Conn, error) { return nil, errors.New("offline") }
	return c, catalogsource.New(c, catalogsource.Options{Registry: registry.Options{Dial: dial}})
}

// describe returns the first bundle that the cache has for key, or the error.
func describe(t *testing.T, c *cache.Cache) string {
	snapshot, err := c.Snapshot(t.Context())
	require.NoError(t, err)
	switch status, ok := snapshot.Lookup(key); {
	case !ok:
		return "no source"
	case status.Err != nil:
		return status.Err.Error()
	default:
		return status.Catalog.Packages()[0].Bundles[0].Name
	}
}

func TestWhereContentComesFrom(t *testing.T) {
	service := &v1alpha1.RegistryServiceStatus{ServiceName: "main", ServiceNamespace: "olm", Port: "50051"}
	tests := []struct {
		name    string
		spec    spec
		service *v1alpha1.RegistryServiceStatus
		want    string
	}{
		{"address", spec{SourceType: "grpc", Address: "catalog.test:1"}, nil, "grpc://catalog.test:1:"},
		{"address before service", spec{SourceType: "grpc", Address: "catalog.test:1", Image: "index"}, service, "grpc://catalog.test:1:"},
		{"image", spec{SourceType: "grpc", Image: "index"}, service, "grpc://main.olm.svc:50051:"},
		{"image with no pod yet", spec{SourceType: "grpc", Image: "index"}, nil, "no status.registryService"},
		{"image with half a status", spec{SourceType: "grpc", Image: "index"}, &v1alpha1.RegistryServiceStatus{}, "no status.registryService"},
		{"nothing", spec{SourceType: "grpc"}, service, "neither spec.address nor spec.image"},
		{"ConfigMap", spec{SourceType: "configmap", ConfigMap: "content"}, service, "app.v1.0.0"},
		{"internal", spec{SourceType: "internal", ConfigMap: "content"}, nil, "app.v1.0.0"},
		{"absent ConfigMap", spec{SourceType: "configmap", ConfigMap: "other"}, nil, `ConfigMap "other" does not exist`},
		{"unnamed ConfigMap", spec{SourceType: "configmap"}, nil, "no spec.configMap"},
		{"unknown type", spec{SourceType: "http", Address: "catalog.test:1"}, nil, `sourceType "http"`},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			c, syncer := setUp(t)
			syncer.Sync(catalogSource(test.spec, test.service), []*corev1.ConfigMap{nil, configMap("olm", "1.0.0"), configMap("other", "9.0.0")})
			assert.Contains(t, describe(t, c), test.want)
		})
	}
}

func TestOnlyWhatChangedIsReplaced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, syncer := setUp(t)
		foreign := entity.CatalogKey{Namespace: "olm", Name: "foreign"}
		c.Set(foreign, cache.SourceFunc(func(context.Context) (*entity.Catalog, error) { return new(entity.Catalog), nil }))
		describe(t, c)

		fromMap := catalogSource(spec{SourceType: "configmap", ConfigMap: "content"}, nil)
		relabelled := configMap("olm", "1.0.0")
		relabelled.ResourceVersion, relabelled.Labels = "2", map[string]string{"olm.managed": "true"}
		steps := []struct {
			name      string
			sources   []*v1alpha1.CatalogSource
			configMap *corev1.ConfigMap
			changed   bool
			want      string
		}{
			{"added before its ConfigMap", fromMap, nil, true, "does not exist"},
			{"still without", fromMap, nil, false, "does not exist"},
			{"ConfigMap created", fromMap, configMap("olm", "1.0.0"), true, "app.v1.0.0"},
			{"ConfigMap relabelled", fromMap, relabelled, false, "app.v1.0.0"},
			{"ConfigMap updated", fromMap, configMap("olm", "2.0.0"), true, "app.v2.0.0"},
			{"moved to an address", catalogSource(spec{SourceType: "grpc", Address: "a.test:1"}, nil), nil, true, "a.test:1"},
			{"new priority", catalogSource(spec{SourceType: "grpc", Address: "a.test:1", Priority: 5}, nil), nil, false, "a.test:1"},
			{"new address", catalogSource(spec{SourceType: "grpc", Address: "b.test:1"}, nil), nil, true, "b.test:1"},
			{"deleted", nil, nil, true, "no source"},
		}
		for _, step := range steps {
			changes := c.Subscribe(t.Context())
			syncer.Sync(step.sources, []*corev1.ConfigMap{step.configMap})
			assert.Contains(t, describe(t, c), step.want, step.name)
			synctest.Wait()
			select {
			case <-changes:
				assert.True(t, step.changed, step.name)
			default:
				assert.False(t, step.changed, step.name)
			}
		}
		_, kept := c.Status(foreign)
		assert.True(t, kept)
	})
}

func ExampleSyncer_Sync() {
	catalogs := cache.New(cache.Options{})
	defer func() { _ = catalogs.Close() }()
	syncer := catalogsource.New(catalogs, catalogsource.Options{})

	// A controller passes its informers' lists, on every event of either kind.
	syncer.Sync([]*v1alpha1.CatalogSource{{
		ObjectMeta: metav1.ObjectMeta{Namespace: "olm", Name: "mine"},
		Spec:       v1alpha1.CatalogSourceSpec{SourceType: v1alpha1.SourceTypeConfigmap, ConfigMap: "my-catalog"},
	}}, nil)

	snapshot, _ := catalogs.Snapshot(context.Background())
	for _, status := range snapshot.Sources() {
		fmt.Println(status.Err)
	}
	// Output: catalog olm/mine cannot be read: its ConfigMap "my-catalog" does not exist
}
