package main

import (
	"context"
	"fmt"
	"maps"
	"slices"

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
		input.Catalogs = new(cache.Snapshot).With(loneCatalog, nil)
	} else {
		catalogs, _, err := j.readCatalogs(ctx)
		if err != nil {
			return input, err
		}
		input.Catalogs = catalogs.Snapshot
	}

	previous, err := j.loadCatalogs(ctx, location.Input{Locations: f.previousLocations, Audit: f.isReported})
	if err != nil {
		return input, err
	}
	for _, source := range previous.Snapshot.Sources() {
		if source.Err != nil {
			j.complain("--previous: " + source.Err.Error())
		} else if len(source.Catalog.Packages()) == 0 { // as a failed "git show" leaves it
			j.complain("warning: --previous: " + f.previousLocations[source.Key].String() + " has no packages, so no upgrade from an earlier release is checked")
		}
	}
	input.Previous = previous.Snapshot
	return j.withBundles(input, bundles)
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
func (j *job) withBundles(input check.Input, bundles map[entity.CatalogKey][]*bundle.Bundle) (check.Input, error) {
	for _, key := range slices.SortedFunc(maps.Keys(bundles), entity.CatalogKey.Compare) {
		source, known := input.Catalogs.Lookup(key)
		if !known {
			return input, fmt.Errorf("--add-bundle: %w", &check.UnknownCatalogError{Key: key})
		}
		if source.Catalog == nil {
			continue // the report lists it as unreadable
		}
		if _, given := input.Previous.Lookup(key); !given {
			input.Previous = input.Previous.With(key, source.Catalog)
		}
		j.warnOfNamesakes(source.Catalog, bundles[key])
		input.Catalogs = input.Catalogs.With(key, bundle.Add(source.Catalog, bundles[key]...))
	}
	return input, nil
}

func (j *job) warnOfNamesakes(catalog *entity.Catalog, bundles []*bundle.Bundle) {
	for _, b := range bundles {
		if pkg := catalog.Package(b.Spec.Package); pkg != nil && pkg.Bundle(b.Spec.Name) != nil {
			j.complain("warning: --add-bundle: the catalog already has " + b.Spec.Name + ", so the bundle takes its place; clusters that run it will not get the change")
		}
	}
}
