package cluster

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

var longOutage = flag.Duration("outage", 2*time.Minute, "the length of the long outage in BenchmarkRecovery")

// BenchmarkRecovery reports the time from the end of an outage to the removal
// of ResolutionFailed. The catalog is a global one that no Subscription names.
// Run it with -benchtime=Nx, since every iteration sits out an outage.
func BenchmarkRecovery(b *testing.B) {
	for _, outage := range []time.Duration{time.Second, *longOutage} {
		for _, end := range []string{"returns", "deleted"} {
			b.Run(fmt.Sprintf("outage=%s/%s", outage, end), func(b *testing.B) {
				global, n := newNamespace(b), newNamespace(b)
				options := defaults(global.name)
				options.Cache.MaxAge = -1
				startController(b, options)
				n.runOperators()
				n.subscribe(global.serve("own", anvil1), spec{Package: "anvil"})
				n.awaitInstalled("anvil", anvil1.name())

				var worst time.Duration
				for i := 0; b.Loop(); i++ {
					b.StopTimer()
					failing := global.serve(fmt.Sprint("unrelated-", i), other)
					failing.server.Stop()
					n.awaitCondition("anvil", resolutionFailed, unreadable)
					time.Sleep(outage + rand.N(2*time.Second)) // so as not to end in step with the retries
					b.StartTimer()

					start := time.Now()
					if end == "deleted" {
						global.delete(failing.CatalogSource)
					} else {
						failing.server.Start()
					}
					n.awaitCondition("anvil", resolutionFailed, "")
					worst = max(worst, time.Since(start))
				}
				b.ReportMetric(worst.Seconds(), "worst-s")
			})
		}
	}
}

// BenchmarkSettle reports what the example's program, started on 200 namespaces
// that each have a new Subscription, takes to install them all: a CSV, a CRD and
// five RBAC objects each. Writes include events, the lease and those that lost a race.
func BenchmarkSettle(b *testing.B) {
	const namespaces = 200
	if b.N > 1 {
		b.Skip("run it with -benchtime=1x, and -count for more")
	}
	global := newNamespace(b)
	source := global.serve("catalog", anvil1)
	for range namespaces {
		newNamespace(b).subscribe(source, spec{Package: "anvil"})
	}
	p := startProgram(b, "--global-namespaces", global.name)

	b.ResetTimer()
	var memory float64
	require.EventuallyWithT(b, func(t *assert.CollectT) {
		memory = max(memory, p.metric(t, "process_resident_memory_bytes"))
		var subs v1alpha1.SubscriptionList
		require.NoError(t, plane.List(b.Context(), &subs))
		require.Len(t, subs.Items, namespaces)
		for _, sub := range subs.Items {
			require.Equal(t, anvil1.name(), sub.Status.InstalledCSV)
			require.NotEqual(t, corev1.ConditionTrue, sub.Status.GetCondition(v1alpha1.SubscriptionInstallPlanPending).Status)
		}
	}, 10*patience, 500*time.Millisecond)
	b.StopTimer()

	const requests = "rest_client_requests_total{"
	reads := p.metric(b, requests, `method="GET"`)
	b.ReportMetric(reads/namespaces, "reads/namespace")
	b.ReportMetric((p.metric(b, requests)-reads)/namespaces, "writes/namespace")
	b.ReportMetric(p.metric(b, "opsolve_writes_total{", `result="overtaken"`)/namespaces, "overtaken/namespace")
	b.ReportMetric(p.metric(b, "process_cpu_seconds_total"), "cpu-s")
	b.ReportMetric(memory/(1<<20), "peak-rss-MiB")
}
