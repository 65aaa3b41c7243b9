// Package cases holds clusters to resolve, with their catalogs and any
// recorded answers, and reads them from case files.
package cases

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing/fstest"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/cache/fbc"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/resolver"
	"github.com/opsolve/opsolve/resolver/manifest"
)

// GlobalNamespace holds the catalogs that every namespace of a case sees.
const GlobalNamespace = "olm"

// A Case is a cluster and its catalogs.
type Case struct {
	Name     string
	Catalogs map[entity.CatalogKey][]byte // file-based catalogs, as JSON streams
	Cluster  []byte                       // the objects, as a JSON List
	Want     map[string]Answer            // by namespace, as far as recorded
}

// Objects parses the cluster.
func (c *Case) Objects(ctx context.Context) (*manifest.Objects, error) {
	return manifest.Read(ctx, manifest.Options{Stdin: bytes.NewReader(c.Cluster)}, "-")
}

// Resolver returns a resolver with every catalog loaded, and its cache, which
// the caller must close. The cache does not refresh, so as not to disturb timings.
func (c *Case) Resolver(ctx context.Context) (*resolver.Resolver, *cache.Cache, error) {
	catalogs := cache.New(cache.Options{RefreshInterval: -1})
	for key, content := range c.Catalogs {
		catalogs.Set(key, fbc.FS(Files(content)))
	}
	snapshot, err := catalogs.Snapshot(ctx)
	for _, source := range snapshot.Sources() {
		err = errors.Join(err, source.Err)
	}
	if err != nil {
		return nil, nil, errors.Join(err, catalogs.Close())
	}
	return resolver.New(catalogs, resolver.Options{GlobalNamespaces: []string{GlobalNamespace}}), catalogs, nil
}

// Files returns a folder that holds one catalog.
func Files(catalog []byte) fstest.MapFS { return fstest.MapFS{"catalog.json": {Data: catalog}} }

// Write puts the case's files in folder, and returns the flags with which the
// opsolve command reads them.
func (c *Case) Write(folder string) (flags []string, err error) {
	cluster := filepath.Join(folder, "cluster.json")
	flags = []string{"--global-namespace", GlobalNamespace, "-f", cluster}
	err = os.WriteFile(cluster, c.Cluster, 0o600)
	for _, key := range slices.SortedFunc(maps.Keys(c.Catalogs), entity.CatalogKey.Compare) {
		path := filepath.Join(folder, key.Namespace+"_"+key.Name+".json")
		flags = append(flags, "--catalog", key.String()+"="+path)
		err = errors.Join(err, os.WriteFile(path, c.Catalogs[key], 0o600))
	}
	return flags, err
}

// An Answer is the part of a result on which resolvers can be compared.
type Answer struct {
	Result  resolver.Outcome `json:"result"`
	Changes []Change         `json:"changes"` // in any order
}

// A Change is a bundle to install, and the CSV that it replaces, if any.
type Change struct {
	Bundle   string `json:"bundle"`
	Catalog  string `json:"catalog"`
	Channel  string `json:"channel"`
	Replaces string `json:"replaces"`
}

// AnswerOf returns the answer in a result.
func AnswerOf(result *resolver.Result) Answer {
	answer := Answer{Result: result.Outcome}
	for _, c := range result.Changes {
		answer.Changes = append(answer.Changes, Change{c.Bundle, c.Catalog.String(), c.Channel, c.Replaces})
	}
	return answer
}

// Equal reports whether two answers have the same result and the same changes.
func (a Answer) Equal(other Answer) bool {
	return a.Result == other.Result && slices.Equal(a.sorted(), other.sorted())
}

func (a Answer) String() string { return fmt.Sprint(a.Result, " ", a.sorted()) }

func (a Answer) sorted() []Change {
	return slices.SortedFunc(slices.Values(a.Changes), func(x, y Change) int {
		return cmp.Or(cmp.Compare(x.Bundle, y.Bundle), cmp.Compare(x.Catalog, y.Catalog), cmp.Compare(x.Channel, y.Channel))
	})
}
