package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/cache/configmap"
	"github.com/opsolve/opsolve/cache/fbc"
	"github.com/opsolve/opsolve/cache/registry"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/resolver/manifest"
)

const grpcScheme = "grpc://"

// loadCatalogs loads the catalogs of --catalog and of the objects' CatalogSources,
// and prints each failure. Files are always read, so that a bad one is never
// missed. The others are left out unless their namespace is wanted.
func (j *job) loadCatalogs(ctx context.Context, objects *manifest.Objects, wanted func(namespace string) bool) (*cache.Snapshot, error) {
	locations, err := parseCatalogFlags(j.catalogs)
	if err != nil {
		return nil, err
	}
	var options cache.Options
	if j.timeout > 0 {
		options.LoadTimeout = -1 // the user's limit replaces the cache's
	}
	catalogs := cache.New(options)
	defer catalogs.Close() //nolint:errcheck // the snapshot holds all that was read

	var keys []entity.CatalogKey
	add := func(key entity.CatalogKey, source cache.Source) {
		catalogs.Set(key, source)
		keys = append(keys, key)
	}
	for key, location := range locations {
		if !strings.HasPrefix(location, grpcScheme) || wanted(key.Namespace) {
			add(key, sourceAt(location))
		}
	}
	for _, source := range objects.CatalogSources {
		key := entity.CatalogKey{Namespace: source.Namespace, Name: source.Name}
		if _, given := locations[key]; !given && wanted(key.Namespace) {
			add(key, sourceAmong(objects, source))
		}
	}

	loading := func() string { return "loading " + stillLoading(catalogs, keys) }
	stopProgress := j.showProgress(loading)
	snapshot, err := catalogs.Snapshot(ctx)
	stopProgress()
	if err != nil {
		return nil, fmt.Errorf("stopped while %s: %w", loading(), ctx.Err())
	}
	for _, status := range snapshot.Sources() {
		if status.Err != nil {
			j.complain(status.Err.Error())
		}
	}
	return snapshot, nil
}

func parseCatalogFlags(flags []string) (map[entity.CatalogKey]string, error) {
	locations := map[entity.CatalogKey]string{}
	for _, flag := range flags {
		name, location, _ := strings.Cut(flag, "=")
		var key entity.CatalogKey
		if key.UnmarshalText([]byte(name)) != nil || key.Namespace == "" || key.Name == "" || strings.Contains(key.Name, "/") || location == "" {
			return nil, fmt.Errorf("--catalog %s: it is not of the form NAMESPACE/NAME=LOCATION", flag)
		}
		if strings.Contains(location, "://") && !strings.HasPrefix(location, grpcScheme) {
			return nil, fmt.Errorf("--catalog %s: its location must be a file, a folder or grpc://HOST:PORT", flag)
		}
		if other, ok := locations[key]; ok && other != location {
			return nil, fmt.Errorf("--catalog %s is given twice, as %s and as %s", key, min(other, location), max(other, location))
		}
		locations[key] = location
	}
	return locations, nil
}

func sourceAt(location string) cache.Source {
	if address, ok := strings.CutPrefix(location, grpcScheme); ok {
		return registry.New(address, registry.Options{})
	}
	return fbc.Path(location)
}

// sourceAmong returns the source of a CatalogSource that has no --catalog: its
// ConfigMap, or else one that fails. An address in an object is never dialled.
func sourceAmong(objects *manifest.Objects, source *v1alpha1.CatalogSource) cache.Source {
	advice := fmt.Sprintf("add --catalog %s/%s=LOCATION, with a file, a folder or grpc://HOST:PORT", source.Namespace, source.Name)
	if name := source.Spec.ConfigMap; name != "" && source.Spec.SourceType != v1alpha1.SourceTypeGrpc {
		for _, configMap := range objects.ConfigMaps {
			if configMap.Namespace == source.Namespace && configMap.Name == name {
				return configmap.New(configMap)
			}
		}
		advice = "add its ConfigMap " + name + " with -f, or " + advice
	}
	return cache.SourceFunc(func(context.Context) (*entity.Catalog, error) {
		return nil, errors.New("its content was not given: " + advice)
	})
}

// stillLoading names the catalogs that have neither content nor an error yet.
func stillLoading(catalogs *cache.Cache, keys []entity.CatalogKey) string {
	var names []string
	for _, key := range keys {
		if status, _ := catalogs.Status(key); status.Catalog == nil && status.Err == nil {
			names = append(names, key.String())
		}
	}
	slices.Sort(names)
	return strings.TrimSpace("catalogs " + strings.Join(names, ", "))
}
