package live

import (
	"net/http"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/rest"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/cache/location"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/resolver/live"
	"github.com/opsolve/opsolve/test/internal/kubelet"
	"github.com/opsolve/opsolve/test/internal/registrytest"
)

func loadCatalogs(t *testing.T, config *rest.Config) *cache.Snapshot {
	t.Helper()
	cluster, err := live.New(config)
	require.NoError(t, err)
	objects, err := cluster.Read(t.Context(), live.Options{Purpose: live.ForCatalogs})
	require.NoError(t, err)
	catalogs, err := location.NewLoader(location.Options{}).Load(t.Context(), location.Input{Sources: cluster.Catalogs(objects)})
	require.NoError(t, err)
	return catalogs.Snapshot
}

func TestCatalogs(t *testing.T) {
	w := newWorld(t)
	at := func(address string) v1alpha1.CatalogSourceSpec {
		return v1alpha1.CatalogSourceSpec{SourceType: v1alpha1.SourceTypeGrpc, Address: address}
	}
	image := v1alpha1.CatalogSourceSpec{SourceType: v1alpha1.SourceTypeGrpc, Image: "registry.example/index"}
	inConfigMap := func(name string) v1alpha1.CatalogSourceSpec {
		return v1alpha1.CatalogSourceSpec{SourceType: v1alpha1.SourceTypeConfigmap, ConfigMap: name}
	}
	service := func(name string, selector map[string]string) {
		ports := []corev1.ServicePort{{Port: 80, TargetPort: intstr.FromString("grpc")}}
		w.create(&corev1.Service{ObjectMeta: meta("shop", name), Spec: corev1.ServiceSpec{Selector: selector, Ports: ports}})
	}
	pod := func(name string, ready corev1.ConditionStatus) *corev1.Pod {
		p := kubelet.CatalogPod("shop", name)
		w.node.RunPod(t, p, ready)
		return p
	}

	w.node.ServeCatalog(t, "shop", "v4.18", w.demo)
	serving := pod("mixed", corev1.ConditionTrue)
	w.node.Route("shop", serving.Name, kubelet.CatalogPort, w.demo)
	service("mixed", pod("mixed", corev1.ConditionFalse).Labels)
	service("starting", pod("starting", corev1.ConditionFalse).Labels)
	service("deaf", pod("deaf", corev1.ConditionTrue).Labels)
	service("external", nil)
	w.create(&corev1.ConfigMap{ObjectMeta: meta("shop", "content"), Data: map[string]string{
		"customResourceDefinitions": "[]",
		"clusterServiceVersions":    `[{"kind": "ClusterServiceVersion", "metadata": {"name": "shop.v1"}, "spec": {"version": "1.0.0"}}]`,
		"packages":                  `[{"packageName": "shop", "channels": [{"name": "stable", "currentCSV": "shop.v1"}]}]`,
	}})

	tests := map[string]struct {
		spec v1alpha1.CatalogSourceSpec
		err  string // empty if the catalog can be read
	}{
		"v4.18":           {spec: image},
		"other-namespace": {spec: at("main.olm.svc.cluster.local:50051")},
		"named-port":      {spec: at("mixed.shop:80")},
		"configmap":       {spec: inConfigMap("content")},
		"no-configmap":    {inConfigMap("absent"), `its ConfigMap "absent" does not exist`},
		"no-service":      {image, "Service shop/no-service does not exist"},
		"no-ready-pod":    {at("starting.shop.svc:80"), "Service shop/starting has no Ready Pod"},
		"no-such-port":    {at("mixed.shop.svc:81"), "Service shop/mixed has no port 81"},
		"no-selector":     {at("external.shop.svc:80"), "selects no Pods"},
		"nothing-listens": {at("deaf.shop.svc:80"), "cannot connect"},
		"no-source-type":  {v1alpha1.CatalogSourceSpec{Image: "registry.example/index"}, "sourceType"},
		"not-a-service":   {at(w.demo), "not a Service of the cluster, so it is not dialled"}, // dialling it would succeed
	}
	for name, test := range tests {
		w.create(&v1alpha1.CatalogSource{ObjectMeta: meta("shop", name), Spec: test.spec})
	}

	snapshot := loadCatalogs(t, user(t, readers))
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			status, _ := snapshot.Lookup(entity.CatalogKey{Namespace: "shop", Name: name})
			if test.err != "" {
				assert.ErrorContains(t, status.Err, test.err)
			} else if assert.NoError(t, status.Err) {
				assert.NotNil(t, status.Catalog.Package("shop"))
			}
		})
	}
	assert.Eventually(t, func() bool {
		_, open := w.node.Tunnels()
		return open == 0
	}, time.Minute, 10*time.Millisecond, "a tunnel was left open")
}

func TestCatalogsAreReadAtOnce(t *testing.T) {
	w := newWorld(t)
	names := []string{"a", "b", "c"}
	var arrived sync.WaitGroup
	arrived.Add(len(names))
	// The server lists no bundle until every catalog has asked.
	barrier := grpc.StreamInterceptor(func(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
		arrived.Done()
		arrived.Wait()
		return handle(server, stream)
	})
	address := registrytest.Serve(t, os.DirFS(demoCatalog), barrier).Address
	for _, name := range names {
		w.imageCatalog("olm", name, "READY")
		w.node.ServeCatalog(t, "olm", name, address)
	}

	sources := loadCatalogs(t, user(t, readers)).Sources()
	assert.Len(t, sources, len(names)+1)
	for _, source := range sources {
		assert.NoError(t, source.Err)
	}
}

func TestPortForwardFallsBackToSPDY(t *testing.T) {
	newWorld(t)
	config := user(t, readers)
	var methods []string
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripFunc(func(r *http.Request) (*http.Response, error) {
			if r.URL.Query().Has("timeout") {
				return next.RoundTrip(r)
			}
			if methods = append(methods, r.Method); r.Method == http.MethodGet {
				r.URL.Path = "/no-websockets" // as a server or a proxy that refuses them
			}
			return next.RoundTrip(r)
		})
	})
	require.NoError(t, loadCatalogs(t, config).Sources()[0].Err)
	assert.Equal(t, []string{http.MethodGet, http.MethodPost}, methods)
}
