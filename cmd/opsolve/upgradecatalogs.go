package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/cache/location"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/resolver/manifest"
	"github.com/opsolve/opsolve/resolver/upgrade"
)

// versionCatalogs are the catalogs of one version of an upgrade.
type versionCatalogs struct {
	*location.Catalogs
	version   string
	locations location.Map // of those that have one
}

// loadUpgrade loads, for each version of an upgrade, the global catalogs and those of namespaces.
// A catalog that was not given is left out, and one that cannot be read is an error.
func (j *job) loadUpgrade(ctx context.Context, flags upgradeFlags, objects *manifest.Objects, namespaces []string) ([]versionCatalogs, error) {
	var current string
	if v := objects.ClusterVersion; v != nil {
		if current = v.Current; current != "" && v.Desired != "" && v.Desired != current {
			j.complain("warning: the cluster is in the middle of an upgrade from " + current + " to " + v.Desired + ": plan again when that has ended")
		}
	}
	versions, err := flags.versions(current)
	if err != nil {
		return nil, err
	}
	if current == "" {
		current = versions[0]
	}
	shared := j.catalogInput(objects, slices.Concat(j.globalNamespaces(), namespaces))
	locations, err := j.locationsByVersion(&shared, current, versions)
	if err != nil {
		return nil, err
	}

	all := make([]versionCatalogs, len(versions))
	for i, version := range versions {
		shared.Locations = locations[i]
		catalogs, err := j.loadGiven(ctx, &shared)
		if err != nil {
			return nil, err
		}
		for _, source := range catalogs.Snapshot.Sources() {
			if source.Err != nil {
				return nil, fmt.Errorf("version %s: %w%s", version, source.Err, j.adviseOnUnreachable(source.Key))
			}
		}
		j.reportUnreadable(catalogs.Snapshot) // only the kinds that a live cluster refused are left to report
		all[i] = versionCatalogs{catalogs, version, locations[i]}
	}
	return all, nil
}

// locationsByVersion returns each version's locations, and checks that those on disk exist.
// It removes from in.Sources the live catalogs that the upgrade will replace.
func (j *job) locationsByVersion(in *location.Input, current string, versions []string) ([]location.Map, error) {
	all := make([]location.Map, len(versions))
	in.Sources = maps.Clone(in.Sources)
	for i, version := range versions {
		all[i] = j.locations.ForVersion(version)
		for _, key := range slices.SortedFunc(maps.Keys(all[i]), entity.CatalogKey.Compare) {
			if path := string(all[i][key]); !strings.Contains(path, "://") {
				if _, err := os.Stat(path); err != nil {
					return nil, fmt.Errorf("version %s: catalog %s: %w", version, key, err)
				}
			}
		}
		for _, source := range in.CatalogSources {
			key := entity.CatalogKey{Namespace: source.Namespace, Name: source.Name}
			if all[i][key] != "" || in.Namespaces != nil && !slices.Contains(in.Namespaces, key.Namespace) {
				continue
			}
			image, err := upgrade.CatalogImage(source, current, version)
			switch {
			case j.pullCatalogs && err != nil:
				return nil, fmt.Errorf("%w: add %s", err, catalogFlag(key, "LOCATION"))
			case j.pullCatalogs && image != "":
				all[i][key] = location.Location("docker://" + image)
			case err != nil || image != "" && image != source.Spec.Image:
				delete(in.Sources, key)
			}
		}
	}
	return all, nil
}

// loadGiven loads the catalogs of in that were given. It removes the other
// CatalogSources from in, and says how to give them.
func (j *job) loadGiven(ctx context.Context, in *location.Input) (*location.Catalogs, error) {
	catalogs, err := j.loadCatalogs(ctx, *in)
	if err != nil {
		return nil, err
	}
	given := slices.DeleteFunc(slices.Clone(in.CatalogSources), func(source *v1alpha1.CatalogSource) bool {
		status, _ := catalogs.Snapshot.Lookup(entity.CatalogKey{Namespace: source.Namespace, Name: source.Name})
		missing, notGiven := errors.AsType[*location.NotGivenError](status.Err)
		if notGiven {
			advice := catalogFlag(missing.Key, "LOCATION") + ", where {version} stands for each version"
			if missing.Image != "" && !j.pullCatalogs && !j.noCatalogs {
				advice = "--pull-catalogs, or " + advice
			}
			j.complain("warning: to plan with catalog " + missing.Key.String() + ", add " + advice)
		}
		return notGiven
	})
	if len(given) == len(in.CatalogSources) {
		return catalogs, nil
	}
	in.CatalogSources = given
	return j.loadCatalogs(ctx, *in)
}

// planWithDetails plans until each version's catalogs have supplied the details,
// such as minKubeVersion, of the bundles that the plan installs on that version.
func (j *job) planWithDetails(ctx context.Context, cluster upgrade.Input, options upgrade.Options, catalogs []versionCatalogs) (plan *upgrade.Plan, err error) {
	cluster.Catalogs = map[string]*cache.Snapshot{}
	var planFrom func(i int) error
	planFrom = func(i int) (err error) {
		if i == len(catalogs) {
			defer j.showProgress(func() string { return "planning" })()
			plan, err = upgrade.PlanCluster(ctx, cluster, options)
			return err
		}
		return j.runWithDetails(ctx, catalogs[i].Catalogs, func(snapshot *cache.Snapshot) (bundles []*entity.Bundle, _ error) {
			cluster.Catalogs[catalogs[i].version] = snapshot
			if err := planFrom(i + 1); err != nil {
				return nil, err
			}
			for _, ns := range plan.Namespaces {
				for _, step := range slices.Concat(ns.Stages[i].Steps, ns.Stages[i].Remaining) {
					for _, change := range step.Changes {
						bundles = append(bundles, change.Entry.Bundle)
					}
				}
			}
			return bundles, nil
		})
	}
	err = planFrom(0)
	return plan, err
}
