// Package manifest reads cluster objects from files, as kubectl prints them and
// as people keep them in Git: YAML or JSON, streams and Lists, files and folders.
//
// Other kinds, kustomize patches and Helm templates are passed over. The same
// object given twice counts once, and the result does not depend on the order
// of the input. Every error and warning names its file.
package manifest

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/opsolve/opsolve/internal/document"
)

// Options say how to read. The zero Options is ready to use.
type Options struct {
	// Namespace is for objects that name none. If empty, it is "default".
	Namespace string
	// Stdin is what the path "-" reads. If ctx ends first, a read of it may
	// still be in progress when Read returns.
	Stdin io.Reader
}

// Read returns the objects in the files and folders at paths. In a folder it
// reads the JSON and YAML files at any depth, but no name that starts with a dot.
func Read(ctx context.Context, options Options, paths ...string) (*Objects, error) {
	files, err := find(ctx, options.Stdin, paths)
	if err != nil {
		return nil, err
	}
	namespace := cmp.Or(options.Namespace, "default")
	contents, err := document.Map(files, func(f document.File) (*content, error) { return readFile(ctx, f, namespace) })
	if err != nil {
		return nil, err
	}
	return merge(contents)
}

func find(ctx context.Context, stdin io.Reader, paths []string) ([]document.File, error) {
	var files []document.File
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		if path == "-" {
			if stdin == nil {
				return nil, errors.New(`the path "-" needs Options.Stdin`)
			}
			files = append(files, document.Stream("standard input", stdin))
			continue
		}
		found, err := document.Find(ctx, path, document.IsHidden)
		if err != nil {
			return nil, err
		}
		files = append(files, slices.DeleteFunc(found, func(f document.File) bool { return f.InFolder() && !f.HasDataExtension() })...)
	}
	return files, nil
}
