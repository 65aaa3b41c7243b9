package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/cache/fbc"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/resolver"
)

var catalogFlag = flag.String("catalog", "", "a catalog's file or folder, in place of a generated one")

// revision is a package whose release, API and CEL rule are new on each reload,
// so that whatever is remembered of them would pile up.
const revision = `
{"schema": "olm.package", "name": "revision", "defaultChannel": "stable"}
{"schema": "olm.channel", "package": "revision", "name": "stable", "entries": [{"name": "revision.v%[1]d"}]}
{"schema": "olm.bundle", "package": "revision", "name": "revision.v%[1]d", "image": "registry.example/revision", "properties": [
	{"type": "olm.package", "value": {"packageName": "revision", "version": "1.0.%[1]d"}},
	{"type": "olm.gvk", "value": {"group": "example.com", "version": "v1", "kind": "Kind%[1]d"}},
	{"type": "olm.constraint", "value": {"all": {"constraints": [
		{"gvk": {"group": "example.com", "version": "v1", "kind": "Kind%[1]d"}},
		{"cel": {"rule": "properties.exists(p, p.type != 'revision %[1]d')"}}]}}}]}`

// BenchmarkReload changes a catalog, reloads it and resolves on it, as a
// controller does all its life. It reports the live heap before and after.
//
//	go -C test test ./load -bench Reload -benchtime 3000x [-catalog PATH]
func BenchmarkReload(b *testing.B) {
	folder := catalogFolder(b)
	key := entity.CatalogKey{Namespace: "demo", Name: "main"}
	catalogs := cache.New(cache.Options{})
	defer func() { require.NoError(b, catalogs.Close()) }()
	catalogs.Set(key, fbc.Path(folder))
	r := resolver.New(catalogs, resolver.Options{})
	request := resolver.Request{Namespace: key.Namespace, Subscriptions: []*v1alpha1.Subscription{{
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: "revision"},
		Spec:       &v1alpha1.SubscriptionSpec{Package: "revision", CatalogSourceNamespace: key.Namespace, CatalogSource: key.Name},
	}}}

	reloads := 0
	reload := func() {
		reloads++
		require.NoError(b, os.WriteFile(filepath.Join(folder, "revision.json"), fmt.Appendf(nil, revision, reloads), 0o600))
		catalogs.Invalidate(key)
		result, err := r.Resolve(b.Context(), request)
		require.NoError(b, err)
		require.Equal(b, fmt.Sprint("1.0.", reloads), result.Changes[0].Version)
	}
	for range 10 { // until all that is set up once has been
		reload()
	}
	before := liveKiB()
	for b.Loop() {
		reload()
	}
	b.ReportMetric(before, "KiB-at-start")
	b.ReportMetric(liveKiB(), "KiB-at-end")
}

// catalogFolder returns a new folder that holds the catalog, or a link to it.
func catalogFolder(b *testing.B) string {
	folder := b.TempDir()
	if *catalogFlag == "" {
		_, err := shape{packages: 30, releases: 10}.write(folder)
		require.NoError(b, err)
		return folder
	}
	_, err := os.Stat(*catalogFlag)
	require.NoError(b, err)
	path, err := filepath.Abs(*catalogFlag)
	require.NoError(b, err)
	require.NoError(b, os.Symlink(path, filepath.Join(folder, "given-"+filepath.Base(path))))
	return folder
}

func liveKiB() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // empties pools
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / 1024
}
