package realolm

import (
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/cache/fbc"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/resolver/diagnose"
	"github.com/opsolve/opsolve/resolver/live"
	"github.com/opsolve/opsolve/test/internal/olmtest"
)

// A read of a cluster lists each kind at a different moment. So it may see a
// Subscription from before an upgrade beside the CSV that the upgrade created.
func TestNoErrorInAMixOfMoments(t *testing.T) {
	for _, approval := range []v1alpha1.Approval{v1alpha1.ApprovalAutomatic, v1alpha1.ApprovalManual} {
		t.Run(string(approval), func(t *testing.T) {
			s := newScene(t)
			app3 := owningWidgets(bundle{Package: "app", Version: "3.0.0"})
			releases := []bundle{owningWidgets(app1), owningWidgets(needingTool(app2)), app3}
			files := s.Files(append(releases, tool1)...)
			catalog := s.ServeFiles("main", files)

			endSubs := recordLists[*v1alpha1.Subscription](s, &v1alpha1.SubscriptionList{})
			endPlans := recordLists[*v1alpha1.InstallPlan](s, &v1alpha1.InstallPlanList{})
			endCSVs := recordLists[*v1alpha1.ClusterServiceVersion](s, &v1alpha1.ClusterServiceVersionList{})
			s.Subscribe(catalog, spec{Package: "app", StartingCSV: app1.Name(), InstallPlanApproval: approval})
			if approval == v1alpha1.ApprovalManual {
				for _, b := range releases {
					s.approve(s.AwaitPlan("app", b.Name(), v1alpha1.InstallPlanPhaseRequiresApproval))
					s.awaitRunning(b)
				}
			}
			s.awaitRunning(app3)
			subs, plans, csvs := endSubs(), endPlans(), endCSVs()

			cluster, err := live.New(olm.Config)
			require.NoError(t, err)
			objects, err := cluster.Read(t.Context(), live.Options{Purpose: live.ForDiagnosis, Namespace: s.Name})
			require.NoError(t, err)
			withAndWithout := []*cache.Snapshot{s.snapshot(catalog.Name, files), nil}
			// Ages are measured from the time of the install, so that no state is overdue on a slow machine.
			began := olmtest.Get[v1alpha1.Subscription](t, s.Namespace, "app").CreationTimestamp.Time
			random := rand.New(rand.NewPCG(1, 2))
			for range 3000 {
				objects.Subscriptions, objects.InstallPlans, objects.CSVs = pick(random, subs), pick(random, plans), pick(random, csvs)
				input := diagnose.Input{Objects: objects, Catalogs: pick(random, withAndWithout), Now: began}
				report, err := diagnose.Cluster(t.Context(), input, diagnose.Options{Namespace: s.Name})
				require.NoError(t, err)
				if !assert.Empty(t, errorsIn(report.Findings)) {
					require.FailNow(t, indented(*report))
				}
			}
		})
	}
}

func pick[T any](random *rand.Rand, items []T) T { return items[random.IntN(len(items))] }

// snapshot loads files as the named catalog of the namespace.
func (s scene) snapshot(name string, files fs.FS) *cache.Snapshot {
	s.t.Helper()
	catalogs := cache.New(cache.Options{})
	defer func() { assert.NoError(s.t, catalogs.Close()) }()
	catalogs.Set(entity.CatalogKey{Namespace: s.Name, Name: name}, fbc.FS(files))
	snapshot, err := catalogs.Snapshot(s.t.Context())
	require.NoError(s.t, err)
	return snapshot
}

// recordLists watches one kind of object in the namespace. The function that it
// returns ends the watch, and gives every list of that kind that a reader could have seen.
func recordLists[Object client.Object](s scene, kind client.ObjectList) (end func() [][]Object) {
	s.t.Helper()
	watching, err := client.NewWithWatch(olm.Config, client.Options{Scheme: olm.Scheme()})
	require.NoError(s.t, err)
	// Version "0" starts wherever the server's cache is. The newest version times out if that cache lags.
	watcher, err := watching.Watch(s.t.Context(), kind, &client.ListOptions{Namespace: s.Name, Raw: &metav1.ListOptions{ResourceVersion: "0"}})
	require.NoError(s.t, err)

	lists := [][]Object{nil}
	var running sync.WaitGroup
	running.Go(func() {
		byName := map[string]Object{}
		for event := range watcher.ResultChan() {
			object, ok := event.Object.(Object)
			if !ok {
				continue // the status that ends a watch
			}
			byName[object.GetName()] = object
			if event.Type == watch.Deleted {
				delete(byName, object.GetName())
			}
			lists = append(lists, slices.Collect(maps.Values(byName)))
		}
	})
	return func() [][]Object {
		watcher.Stop()
		running.Wait()
		require.NotEmpty(s.t, lists[len(lists)-1], "the watch of %T saw nothing", kind)
		return lists
	}
}
