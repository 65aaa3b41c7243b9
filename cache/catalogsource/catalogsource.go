// Package catalogsource keeps a cache in step with a cluster's CatalogSources.
//
// A CatalogSource is read from one of three places:
//
//   - its ConfigMap, if its sourceType is configmap or internal;
//   - its spec.address;
//   - for an image, the service in its status.registryService, which whoever
//     runs the catalog's pod fills in.
//
// One that has no such place, or not yet, gets a source that fails and says
// what is missing, so that it is never mistaken for an empty catalog.
package catalogsource

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/cache/configmap"
	"github.com/opsolve/opsolve/cache/registry"
	"github.com/opsolve/opsolve/entity"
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
	synced map[entity.CatalogKey]origin
}

// New returns a Syncer for c.
func New(c *cache.Cache, options Options) *Syncer {
	return &Syncer{cache: c, options: options}
}

// Sync makes the cache hold a source for each of catalogSources, which must be
// all that there are. configMaps must include those that they name, as far as
// they exist. Call it whenever either changes.
//
// A source is replaced only if its address or its ConfigMap's data has changed,
// and otherwise stays warm. Those of an earlier call that are no longer listed
// are removed; any that others put in the cache are left alone. Sync does no
// I/O, modifies no object, and passes over nil ones.
func (s *Syncer) Sync(catalogSources []*v1alpha1.CatalogSource, configMaps []*corev1.ConfigMap) {
	byName := make(map[objectName]*corev1.ConfigMap, len(configMaps))
	for _, cm := range configMaps {
		if cm != nil {
			byName[objectName{cm.Namespace, cm.Name}] = cm
		}
	}
	wanted := make(map[entity.CatalogKey]origin, len(catalogSources))
	for _, cs := range catalogSources {
		if cs != nil {
			wanted[entity.CatalogKey{Namespace: cs.Namespace, Name: cs.Name}] = originOf(cs, byName)
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	for key, o := range wanted {
		if old, ok := s.synced[key]; !ok || !old.equal(o) {
			s.cache.Set(key, o.source(s.options))
		}
	}
	for key := range s.synced {
		if _, ok := wanted[key]; !ok {
			s.cache.Remove(key)
		}
	}
	s.synced = wanted
}

type objectName struct{ namespace, name string }

// An origin is where a catalog's content comes from. One field is set.
type origin struct {
	address   string
	configMap *corev1.ConfigMap
	missing   string // why there is neither
}

func originOf(cs *v1alpha1.CatalogSource, configMaps map[objectName]*corev1.ConfigMap) origin {
	switch spec, service := &cs.Spec, cs.Status.RegistryServiceStatus; {
	case spec.SourceType == v1alpha1.SourceTypeConfigmap || spec.SourceType == v1alpha1.SourceTypeInternal:
		if spec.ConfigMap == "" {
			return origin{missing: "its CatalogSource has no spec.configMap"}
		}
		if cm := configMaps[objectName{cs.Namespace, spec.ConfigMap}]; cm != nil {
			return origin{configMap: cm.DeepCopy()} // cheap, since the data is strings
		}
		return origin{missing: fmt.Sprintf("its ConfigMap %q does not exist", spec.ConfigMap)}
	case spec.SourceType != v1alpha1.SourceTypeGrpc:
		return origin{missing: fmt.Sprintf("its sourceType %.100q is not grpc, configmap or internal", spec.SourceType)}
	case spec.Address != "":
		return origin{address: spec.Address}
	case spec.Image == "":
		return origin{missing: "its CatalogSource has neither spec.address nor spec.image"}
	case service == nil || service.ServiceName == "" || service.ServiceNamespace == "" || service.Port == "":
		return origin{missing: "its image is not being served yet: the CatalogSource has no status.registryService"}
	default:
		return origin{address: service.Address()}
	}
}

// equal ignores a ConfigMap's metadata, which others change without changing the catalog.
func (o origin) equal(other origin) bool {
	if o.configMap != nil && other.configMap != nil {
		return o.configMap.Name == other.configMap.Name && maps.Equal(o.configMap.Data, other.configMap.Data)
	}
	return o == other
}

func (o origin) source(options Options) cache.Source {
	switch {
	case o.configMap != nil:
		return configmap.New(o.configMap)
	case o.address != "":
		return registry.New(o.address, options.Registry)
	default:
		return cache.SourceFunc(func(context.Context) (*entity.Catalog, error) { return nil, errors.New(o.missing) })
	}
}
