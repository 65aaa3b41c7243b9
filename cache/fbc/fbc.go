// Package fbc reads file-based catalogs, in JSON or YAML, as opm writes them
// and as people edit them. A file is read as a stream, and may be compressed.
//
// A source reads its files afresh on every load. The load fails, with an error
// that names the file, if a file is missing, is cut off, exceeds a limit, or has
// a channel with a field of the wrong type. It also fails for a location that
// holds other things but no catalog. An empty file or folder is an empty catalog.
// A bad bundle or a broken graph spoils only itself: it becomes an
// [entity.Defect]. Unknown fields and schemas are skipped.
package fbc

import (
	"context"
	"errors"
	"io/fs"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/catalogfile"
)

// Options say what to keep of a catalog. The zero Options keeps everything that
// this module uses.
type Options struct {
	// SkipObjects drops the bundles' inline objects (olm.bundle.object), which
	// are nearly all of a large index and which only InstallPlans need.
	// [entity.Bundle.Objects] then returns an error for a bundle that had some.
	// The install modes and minKubeVersion of an inline CSV are kept.
	SkipObjects bool
}

// Path returns a source that reads a file, or a folder or archive as [FS] does.
func Path(path string) cache.Source { return PathWith(path, Options{}) }

// PathWith is [Path] with options.
func PathWith(path string, options Options) cache.Source {
	return cache.SourceFunc(func(ctx context.Context) (*entity.Catalog, error) {
		return catalogfile.LoadPath(ctx, path, catalogfile.Options{SkipObjects: options.SkipObjects})
	})
}

// FS returns a source that reads the files of fsys at any depth. It leaves out
// .git, and what .indexignore files exclude.
func FS(fsys fs.FS) cache.Source {
	return cache.SourceFunc(func(ctx context.Context) (*entity.Catalog, error) {
		if fsys == nil {
			return nil, errors.New("the file system is nil")
		}
		return catalogfile.LoadFS(ctx, fsys, catalogfile.Options{})
	})
}
