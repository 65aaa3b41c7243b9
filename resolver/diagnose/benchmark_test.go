package diagnose_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/opsolve/opsolve/resolver/diagnose"
	"github.com/opsolve/opsolve/resolver/manifest"
)

// BenchmarkCluster compares a diagnosis with reading its objects from JSON. A
// tenth of the namespaces are stuck, in five ways. The objects are as small as
// can be, which makes reading as cheap as can be.
func BenchmarkCluster(b *testing.B) {
	for _, namespaces := range []int{100, 1000, 10000} {
		b.Run(fmt.Sprint("namespaces=", namespaces), func(b *testing.B) {
			w := largeWorld(namespaces)
			input := w.input(b)
			dump := bytes.Join([][]byte{
				encode(b, "v1alpha1", "CatalogSource", w.CatalogSources), encode(b, "v1", "OperatorGroup", w.OperatorGroups),
				encode(b, "v1alpha1", "Subscription", w.Subscriptions), encode(b, "v1alpha1", "InstallPlan", w.InstallPlans),
				encode(b, "v1alpha1", "ClusterServiceVersion", w.CSVs),
			}, nil)

			var reading, diagnosing time.Duration
			for b.Loop() {
				began := time.Now()
				objects, err := manifest.Read(b.Context(), manifest.Options{Stdin: bytes.NewReader(dump)}, "-")
				require.NoError(b, err)
				reading += time.Since(began)

				began, input.Objects = time.Now(), objects
				report, err := diagnose.Cluster(b.Context(), input, diagnose.Options{})
				diagnosing += time.Since(began)
				require.NoError(b, err)
				require.Len(b, report.Findings, namespaces/10)
			}
			b.ReportMetric(diagnosing.Seconds()*1000/float64(b.N), "diagnose-ms")
			b.ReportMetric(diagnosing.Seconds()/reading.Seconds(), "diagnose/read")
		})
	}
}

func largeWorld(namespaces int) *world {
	w := &world{catalog: "bundle app 1.0.0\nbundle db 1.0.0"}
	w.addSource("olm", "main")
	breakages := []func(){
		func() { w.sub.Spec.Channel = "typo" },
		func() { w.plan.Status.Phase = "Failed" },
		func() { addProperty(w.csv, requiresDB) },
		func() { w.restart(start, "Failed", "InstallCheckFailed", "install timeout") },
		func() { setCondition(w.sub, "ResolutionFailed", "", "error using catalogsource olm/main: "+refused) },
	}
	for i := range namespaces {
		if w.addOperator(fmt.Sprint("team-", i)); i%10 == 0 {
			breakages[i/10%len(breakages)]()
		}
	}
	return w
}

func encode[T runtime.Object](b *testing.B, version, kind string, objects []T) []byte {
	var stream bytes.Buffer
	for _, object := range objects {
		object.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{Group: "operators.coreos.com", Version: version, Kind: kind})
		require.NoError(b, json.NewEncoder(&stream).Encode(object))
	}
	return stream.Bytes()
}
