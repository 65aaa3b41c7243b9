// Package fbc reads file-based catalogs, in JSON or YAML, as opm writes them
// and as people edit them.
//
// A source reads its files afresh on every load. A file that is missing, cut
// off or past a limit, or has a channel with a field of the wrong type, fails the
// load with an error that names it. So does a location that holds other things
// but no catalog. An empty file or folder is an empty catalog. A bad bundle or a
// broken graph costs only itself: it becomes an [entity.Defect]. Unknown fields
// and schemas are passed over.
package fbc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/document"
)

const ignoreFile = ".indexignore"

// Path returns a source that reads a file, or a folder as [FS] does.
func Path(path string) cache.Source {
	return cache.SourceFunc(func(ctx context.Context) (*entity.Catalog, error) {
		files, err := document.Find(ctx, path, ignoreFile)
		if err != nil {
			return nil, err
		}
		return load(ctx, path, files)
	})
}

// FS returns a source that reads the files of fsys at any depth. It leaves out
// names that start with a dot, and what .indexignore files exclude.
func FS(fsys fs.FS) cache.Source {
	return cache.SourceFunc(func(ctx context.Context) (*entity.Catalog, error) {
		if fsys == nil {
			return nil, errors.New("the file system is nil")
		}
		files, err := document.FindFS(ctx, fsys, ignoreFile)
		if err != nil {
			return nil, err
		}
		return load(ctx, "the file system", files)
	})
}

func load(ctx context.Context, location string, files []document.File) (*entity.Catalog, error) {
	parts, err := document.Map(files, func(f document.File) (*content, error) { return readFile(ctx, f) })
	if err != nil {
		return nil, err
	}
	all := join(parts)
	if len(all.Packages)+len(all.Channels)+len(all.Bundles) == 0 && all.other != "" {
		return nil, fmt.Errorf("%s is not a file-based catalog: it has no olm.package, olm.channel or olm.bundle, but %s", location, all.other)
	}
	all.deprecate()
	return entity.NewCatalog(all.CatalogSpec), nil
}
