package main

import (
	"context"
	"fmt"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/cache/bundle"
	"github.com/opsolve/opsolve/cache/location"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/resolver/check"
)

// input loads the catalogs before and after the change, and prints the error of each that cannot be read.
func (f *checkFlags) input(ctx context.Context, j *job) (input check.Input, err error) {
	bundles, err := f.readBundles(ctx, j)
	if err != nil {
		return input, err
	}
	j.needs.audit = f.isReported
	if len(j.locations) == 0 && !j.hasObjects() && len(bundles[loneCatalog]) > 0 { // bundles are then checked on their own
		input.Catalogs, err = snapshotOf(ctx, []cache.Status{{Key: loneCatalog, Catalog: bundle.Add(nil)}})
	} else {
		var catalogs *location.Catalogs
		if catalogs, _, err = j.readCatalogs(ctx); err == nil {
			input.Catalogs = catalogs.Snapshot
		}
	}
	if err != nil {
		return input, err
	}

	previous, err := j.loadCatalogs(ctx, location.Input{Locations: f.previousLocations, Audit: f.isReported})
	if err != nil {
		return input, err
	}
	for _, source := range previous.Snapshot.Sources() {
		if source.Err != nil {
			j.complain("--previous: " + source.Err.Error())
		}
	}
	if input.Previous = previous.Snapshot; len(bundles) == 0 {
		return input, nil
	}
	return j.withBundles(ctx, input, bundles)
}

func (f *checkFlags) readBundles(ctx context.Context, j *job) (map[entity.CatalogKey][]*bundle.Bundle, error) {
	bundles := map[entity.CatalogKey][]*bundle.Bundle{}
	for _, one := range f.bundleLocations {
		for key, where := range one {
			b, err := bundle.Read(ctx, string(where), bundle.Options{AuthFile: j.image.AuthFile, CAFile: j.image.CAFile})
			if err != nil {
				return nil, fmt.Errorf("--add-bundle %w", err)
			}
			for _, warning := range b.Warnings {
				j.complain("warning: --add-bundle: " + warning)
			}
			bundles[key] = append(bundles[key], b)
		}
	}
	return bundles, nil
}

// withBundles adds bundles to their catalogs. Unless --previous gave another, the
// catalog without them becomes the previous one.
func (j *job) withBundles(ctx context.Context, input check.Input, bundles map[entity.CatalogKey][]*bundle.Bundle) (_ check.Input, err error) {
	for key := range bundles {
		if _, ok := input.Catalogs.Lookup(key); !ok {
			return input, fmt.Errorf("--add-bundle: %w", &check.UnknownCatalogError{Key: key})
		}
	}
	var now []cache.Status
	before := append([]cache.Status{}, input.Previous.Sources()...)
	for _, source := range input.Catalogs.Sources() {
		if added := bundles[source.Key]; source.Catalog != nil && len(added) > 0 {
			if _, given := input.Previous.Lookup(source.Key); !given {
				before = append(before, source)
			}
			j.warnOfNamesakes(source.Catalog, added)
			source.Catalog = bundle.Add(source.Catalog, added...)
		}
		now = append(now, source)
	}
	if input.Catalogs, err = snapshotOf(ctx, now); err != nil {
		return input, err
	}
	input.Previous, err = snapshotOf(ctx, before)
	return input, err
}

func (j *job) warnOfNamesakes(catalog *entity.Catalog, bundles []*bundle.Bundle) {
	for _, b := range bundles {
		if pkg := catalog.Package(b.Spec.Package); pkg != nil && pkg.Bundle(b.Spec.Name) != nil {
			j.complain("warning: --add-bundle: the catalog already has " + b.Spec.Name + ", so the bundle takes its place; clusters that run it will not get the change")
		}
	}
}

// snapshotOf returns a snapshot of catalogs that have been loaded.
func snapshotOf(ctx context.Context, sources []cache.Status) (*cache.Snapshot, error) {
	catalogs := cache.New(cache.Options{LoadOnce: true})
	defer catalogs.Close() //nolint:errcheck // its sources hold nothing
	for _, source := range sources {
		catalogs.Set(source.Key, cache.SourceFunc(func(context.Context) (*entity.Catalog, error) { return source.Catalog, source.Err }))
	}
	return catalogs.Snapshot(ctx)
}
