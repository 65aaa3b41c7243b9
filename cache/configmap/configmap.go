// Package configmap reads a catalog that is kept in a ConfigMap, as for a
// CatalogSource of type configmap.
//
// The keys customResourceDefinitions, clusterServiceVersions and packages each
// hold a list in YAML or JSON. A channel holds its currentCSV, the CSVs that
// spec.replaces leads to from there, and the CSVs that those skip. A bundle is a
// CSV with the CRDs that it owns, inline, and it provides every version of them.
//
// A key that is missing or malformed fails the load. A bad CSV or channel
// becomes an [entity.Defect], and the rest of the catalog stays usable.
package configmap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/document"
)

// New returns a source for the catalog in configMap as it is now.
// Later changes to configMap do not reach the source.
func New(configMap *corev1.ConfigMap) cache.Source {
	if configMap == nil {
		return cache.SourceFunc(func(context.Context) (*entity.Catalog, error) { return nil, errors.New("the ConfigMap is nil") })
	}
	name, data := strings.TrimPrefix(configMap.Namespace+"/"+configMap.Name, "/"), maps.Clone(configMap.Data)
	return cache.SourceFunc(func(ctx context.Context) (*entity.Catalog, error) {
		spec, err := read(ctx, data)
		if err != nil {
			return nil, fmt.Errorf("ConfigMap %s: %w", name, err)
		}
		return entity.NewCatalog(spec), nil
	})
}

func read(ctx context.Context, data map[string]string) (entity.CatalogSpec, error) {
	b := &builder{crds: crdIndex{}, releases: map[string][]*release{}, added: map[[2]string]bool{}}
	for _, list := range []struct {
		key string
		add func(document.Document) error
	}{ // in this order, since each list refers to the one before it
		{"customResourceDefinitions", b.crds.add},
		{"clusterServiceVersions", b.addCSV},
		{"packages", b.addPackage},
	} {
		text, ok := data[list.key]
		if !ok {
			return entity.CatalogSpec{}, fmt.Errorf("its data has no key %s", list.key)
		}
		if err := eachItem(ctx, list.key, text, list.add); err != nil {
			return entity.CatalogSpec{}, err
		}
	}
	return b.spec, nil
}

// eachItem calls add for each item of the list in text, which is the value of key.
func eachItem(ctx context.Context, key, text string, add func(document.Document) error) error {
	number := 0
	for d, err := range document.Stream(key, strings.NewReader(text)).Documents(ctx) {
		if err != nil {
			return err
		}
		if !d.IsList() {
			return fmt.Errorf("%s: it must be a list", d.Place())
		}
		for item := range d.Items() {
			if number++; number > document.MaxPerFile {
				return fmt.Errorf("%s: %w", key, document.ErrTooMany)
			}
			if err := cmp.Or(ctx.Err(), add(item)); err != nil {
				return fmt.Errorf("%s: item %d: %w", key, number, err)
			}
		}
	}
	return nil
}
