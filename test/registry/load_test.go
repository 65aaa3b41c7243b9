package registry

import (
	"flag"
	"io/fs"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/operator-framework/operator-registry/pkg/client"
	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/cache/registry"
	"github.com/opsolve/opsolve/test/internal/cases"
	"github.com/opsolve/opsolve/test/internal/generate"
	"github.com/opsolve/opsolve/test/internal/olm"
	"github.com/opsolve/opsolve/test/internal/registrytest"
)

var catalogFlag = flag.String("catalog", "", "a catalog's file or folder for BenchmarkLoad, in place of a generated one")

func benchmarkCatalog(b *testing.B) fs.FS {
	if *catalogFlag == "" {
		return cases.Files(generate.Typical(generate.Shape{}).Catalogs[key])
	}
	if info, err := os.Stat(*catalogFlag); err == nil && info.IsDir() {
		return os.DirFS(*catalogFlag)
	}
	catalog, err := os.ReadFile(*catalogFlag)
	require.NoError(b, err)
	return cases.Files(catalog)
}

// BenchmarkLoad reads one server by turns as OLM and as opsolve. OLM keeps its
// connection; opsolve's time includes connecting, and ordering and indexing the
// catalog.
//
//	go -C test test ./registry -run '^$' -bench Load -benchtime 20x [-catalog PATH]
func BenchmarkLoad(b *testing.B) {
	server := registrytest.Serve(b, benchmarkCatalog(b))
	source := registry.New(server.Address, registry.Options{})
	connection, err := client.NewClient(server.Address)
	require.NoError(b, err)
	defer func() { require.NoError(b, connection.Close()) }()

	timed := func(load func() error) time.Duration {
		runtime.GC()
		start := time.Now()
		require.NoError(b, load())
		return time.Since(start)
	}
	var theirs, ours time.Duration
	for b.Loop() {
		theirs += timed(func() error { _, err := olm.Snapshot(b.Context(), connection); return err })
		ours += timed(func() error { _, err := source.Load(b.Context()); return err })
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(theirs.Seconds()*1000/float64(b.N), "OLM-ms")
	b.ReportMetric(ours.Seconds()*1000/float64(b.N), "opsolve-ms")
	b.ReportMetric(float64(theirs)/float64(ours), "times-faster")
}

// BenchmarkRecovery times a server's return to its subscriber's notice, after
// an outage that is long enough for retries to have reached their longest pause.
func BenchmarkRecovery(b *testing.B) {
	server := registrytest.Serve(b, catalogOf(320))
	c := cached(b, cache.Options{}, registry.New(server.Address, registry.Options{}))
	require.NoError(b, snapshotOf(b, c).Err)
	for b.Loop() {
		b.StopTimer()
		server.Stop()
		await(b, c, failing)
		time.Sleep(4 * time.Second)
		b.StartTimer()
		server.Start()
		await(b, c, healthy)
	}
}
