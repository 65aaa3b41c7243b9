package live_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/opsolve/opsolve/resolver/live"
)

// These tests cover answers that a real API server cannot easily be made to give. The rest are in test/live.

// clusterWith returns the small cluster, in which handler serves one resource.
func clusterWith(t *testing.T, resource string, handler http.HandlerFunc) *live.Cluster {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if path.Base(r.URL.Path) == resource {
			handler(w, r)
		} else {
			serveSmallCluster(w, r)
		}
	}))
	t.Cleanup(server.Close)
	cluster, err := live.New(&rest.Config{Host: server.URL})
	require.NoError(t, err)
	return cluster
}

func answer(code int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		fmt.Fprint(w, body)
	}
}

func TestAnOddAnswerIsNeverAnEmptyCluster(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	for name, test := range map[string]struct {
		handler http.HandlerFunc
		says    string
	}{
		"no OLM":       {http.NotFound, "does not serve subscriptions.operators.coreos.com: OLM v0 is not installed"},
		"a login page": {answer(http.StatusOK, "<html>"), "not that of a Kubernetes API server"},
		"other JSON":   {answer(http.StatusOK, "{}"), "not that of a Kubernetes API server"},
		"a cut page":   {answer(http.StatusOK, `{"kind": "SubscriptionList", "items": [`), "not that of a Kubernetes API server"},
		"a failure":    {answer(http.StatusInternalServerError, `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "message": "etcd is down"}`), "etcd is down"},
		"a redirect":   {http.RedirectHandler(elsewhere.URL, http.StatusFound).ServeHTTP, "cannot be read"},
	} {
		t.Run(name, func(t *testing.T) {
			objects, err := clusterWith(t, "subscriptions", test.handler).Read(t.Context(), live.Options{})
			require.ErrorContains(t, err, test.says)
			assert.Nil(t, objects)
		})
	}
}

func TestAKindThatFailsStopsOnlyWhatDependsOnIt(t *testing.T) {
	cluster := clusterWith(t, "operatorgroups", answer(http.StatusServiceUnavailable, ""))
	_, err := cluster.Read(t.Context(), live.Options{})
	require.ErrorAs(t, err, new(*live.ServerError))

	objects, err := cluster.Read(t.Context(), live.Options{Purpose: live.ForDiagnosis})
	require.NoError(t, err)
	require.Len(t, objects.Unread, 1)
	assert.Equal(t, "OperatorGroup", objects.Unread[0].Kind)
	assert.False(t, objects.Collected("OperatorGroup", "demo"))
}

func TestAListGoesOnAfterItsTokenExpires(t *testing.T) {
	page := func(name, next string) http.HandlerFunc {
		return answer(http.StatusOK, fmt.Sprintf(`{"apiVersion": "operators.coreos.com/v1", "kind": "OperatorGroupList",
			"metadata": {"continue": %q}, "items": [{"metadata": {"namespace": "demo", "name": %q}}]}`, next, name))
	}
	pages := map[string]http.HandlerFunc{
		"":    page("a", "old"),
		"old": answer(http.StatusGone, `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": 410, "reason": "Expired", "metadata": {"continue": "new"}}`),
		"new": page("b", ""),
	}
	cluster := clusterWith(t, "operatorgroups", func(w http.ResponseWriter, r *http.Request) { pages[r.URL.Query().Get("continue")](w, r) })
	objects, err := cluster.Read(t.Context(), live.Options{})
	require.NoError(t, err)
	assert.Len(t, objects.OperatorGroups, 2)
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cluster := clusterWith(t, "catalogsources", func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	_, err := cluster.Read(ctx, live.Options{})
	assert.ErrorIs(t, err, context.Canceled)
}

func TestKubeVersion(t *testing.T) {
	version, err := clusterWith(t, "version", answer(http.StatusOK, `{"gitVersion": "v1.34.3"}`)).KubeVersion(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "v1.34.3", version)
}
