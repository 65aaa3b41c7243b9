// Package catalogsource keeps a cache in step with a cluster's CatalogSources.
//
// A CatalogSource is read from one of three places:
//
//   - its ConfigMap, if its sourceType is configmap or internal;
//   - its spec.address;
//   - for an image, the service in its status.registryService, which whoever
//     runs the catalog's pod fills in.
//
// Any other CatalogSource gets a source that fails and says what is missing,
// so that it is never mistaken for an empty catalog.
//
// The package suits a controller that runs inside the cluster. A command uses
// package location, and package live to reach a cluster from outside.
package catalogsource

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/cache/configmap"
	"github.com/opsolve/opsolve/cache/registry"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/olmrules"
)

// Options configure a [Syncer]. The zero value suits a controller in a cluster.
type Options struct {
	// Registry applies to every catalog that is read over gRPC.
	Registry registry.Options
}

// A Syncer sets and removes the sources of a cache. It is safe for concurrent use.
type Syncer struct {
	cache   *cache.Cache
	options Options

	mu     sync.Mutex
	synced map[entity.CatalogKey]target
}

// New returns a Syncer for c.
func New(c *cache.Cache, options Options) *Syncer {
	return &Syncer{cache: c, options: options}
}

// Sync makes the cache hold a source for each of catalogSources, which must be
// the complete list. configMaps must include every existing ConfigMap that they
// name. Call Sync whenever either list changes.
//
// A source is replaced only if its address or its ConfigMap's data has changed,
// and otherwise keeps its loaded content. A source that an earlier call set is
// removed if it is no longer listed. Sources that other code set are left alone.
// Sync does no I/O, modifies no object, and skips nil objects.
func (s *Syncer) Sync(catalogSources []*v1alpha1.CatalogSource, configMaps []*corev1.ConfigMap) {
	byName := make(map[types.NamespacedName]*corev1.ConfigMap, len(configMaps))
	for _, cm := range configMaps {
		if cm != nil {
			byName[types.NamespacedName{Namespace: cm.Namespace, Name: cm.Name}] = cm
		}
	}
	wanted := make(map[entity.CatalogKey]target, len(catalogSources))
	for _, cs := range catalogSources {
		if cs != nil {
			wanted[entity.CatalogKey{Namespace: cs.Namespace, Name: cs.Name}] = targetOf(cs, byName)
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	for key, t := range wanted {
		if old, ok := s.synced[key]; !ok || !old.equal(t) {
			s.cache.Set(key, t.source(s.options))
		}
	}
	for key := range s.synced {
		if _, ok := wanted[key]; !ok {
			s.cache.Remove(key)
		}
	}
	s.synced = wanted
}

// A target is what a catalog's source reads. Exactly one field is set.
type target struct {
	address   string
	configMap *corev1.ConfigMap
	missing   string // why there is neither
}

func targetOf(cs *v1alpha1.CatalogSource, configMaps map[types.NamespacedName]*corev1.ConfigMap) target {
	origin, err := olmrules.OriginOf(cs)
	switch {
	case err != nil:
		return target{missing: err.Error()}
	case origin.Kind == olmrules.FromConfigMap:
		if cm := configMaps[types.NamespacedName{Namespace: cs.Namespace, Name: origin.ConfigMap}]; cm != nil {
			return target{configMap: cm.DeepCopy()} // cheap, since the data is strings
		}
		return target{missing: fmt.Sprintf("its ConfigMap %q does not exist", origin.ConfigMap)}
	case origin.Address == "":
		return target{missing: "its image is not being served yet: the CatalogSource has no status.registryService"}
	default:
		return target{address: origin.Address}
	}
}

// equal ignores a ConfigMap's metadata, which can change while the catalog does not.
func (t target) equal(other target) bool {
	if t.configMap != nil && other.configMap != nil {
		return t.configMap.Name == other.configMap.Name && maps.Equal(t.configMap.Data, other.configMap.Data)
	}
	return t == other
}

func (t target) source(options Options) cache.Source {
	switch {
	case t.configMap != nil:
		return configmap.New(t.configMap)
	case t.address != "":
		return registry.New(t.address, options.Registry)
	default:
		return cache.SourceFunc(func(context.Context) (*entity.Catalog, error) { return nil, errors.New(t.missing) })
	}
}
