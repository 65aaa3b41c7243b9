package catalogfile

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"

	"github.com/opsolve/opsolve/internal/document"
)

// ErrNotCatalog is the cause when a location holds other things but no catalog.
var ErrNotCatalog = errors.New("is not a file-based catalog")

// A TemplateError is the cause when a location holds a catalog template.
type TemplateError struct {
	File string
	Line int
	Kind string // such as basic or semver
}

func (e *TemplateError) Error() string {
	return fmt.Sprintf("a template at %s:%d, which opm must render first", e.File, e.Line)
}

// A BundleFolderError is the error for a location that is, or holds, a bundle directory.
type BundleFolderError struct{ Location, Folder string }

func (e *BundleFolderError) Error() string {
	if e.Folder == filepath.Clean(e.Location) {
		return fmt.Sprintf("%s %v, but a bundle directory", e.Location, ErrNotCatalog)
	}
	return fmt.Sprintf("%s %v, but holds the bundle directory %s", e.Location, ErrNotCatalog, e.Folder)
}

func (e *BundleFolderError) Unwrap() error { return ErrNotCatalog }

// noteBundleFolder replaces the error of a load if a bundle directory explains it.
func noteBundleFolder(err error, location string, files []document.File) error {
	hasNoBlobs := errors.Is(err, ErrNotCatalog)
	if _, isTemplate := errors.AsType[*TemplateError](err); isTemplate || !hasNoBlobs && !errors.Is(err, errNoSchema) {
		return err
	}
	folders := map[string]bool{}
	for _, f := range files {
		folder := path.Dir(f.Path)
		folders[folder] = true
		root := path.Dir(folder)
		if folders[path.Join(root, "manifests")] && folders[path.Join(root, "metadata")] && (root == "." || hasNoBlobs) {
			return &BundleFolderError{Location: location, Folder: filepath.Join(location, root)}
		}
	}
	return err
}
