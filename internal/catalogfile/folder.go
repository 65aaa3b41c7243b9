package catalogfile

import (
	"context"
	"io/fs"
	"slices"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/document"
)

// LoadPath reads the catalog in a file, an archive or a folder.
func LoadPath(ctx context.Context, location string, options Options) (*entity.Catalog, error) {
	files, err := Find(ctx, location)
	if err != nil {
		return nil, err
	}
	if len(files) != 1 || files[0].InFolder() {
		return loadAll(ctx, location, files, options)
	}
	loader := NewLoader(location, options)
	if err := files[0].Unpack(ctx, func(f document.File) error { loader.addFile(ctx, f); return nil }); err != nil {
		return nil, err
	}
	return loader.Catalog()
}

// LoadFS reads the catalog in fsys.
func LoadFS(ctx context.Context, fsys fs.FS, options Options) (*entity.Catalog, error) {
	files, err := document.FindFS(ctx, fsys, isSkippedName)
	if err == nil {
		files, err = withoutIgnored(ctx, files)
	}
	if err != nil {
		return nil, err
	}
	return loadAll(ctx, "the file system", files, options)
}

// Find returns the file at location, or the files of the catalog in that folder.
func Find(ctx context.Context, location string) ([]document.File, error) {
	files, err := document.Find(ctx, location, isSkippedName)
	if err != nil {
		return nil, err
	}
	return withoutIgnored(ctx, files)
}

// withoutIgnored removes the .indexignore files, and the files that they exclude.
func withoutIgnored(ctx context.Context, files []document.File) ([]document.File, error) {
	ignores := ignoreRules{}
	for _, f := range files {
		if isIgnoreFile(f.Path) {
			if err := ignores.add(ctx, f); err != nil {
				return nil, err
			}
		}
	}
	return slices.DeleteFunc(files, func(f document.File) bool { return isIgnoreFile(f.Path) || ignores.excludes(f.Path) }), nil
}

func loadAll(ctx context.Context, location string, files []document.File, options Options) (*entity.Catalog, error) {
	parts, err := document.Map(files, func(f document.File) (*content, error) { return readFile(ctx, f, options) })
	if err != nil {
		return nil, err
	}
	return newCatalog(specOf(location, parts))
}
