// Package manifest reads cluster objects from files, as kubectl prints them and
// as people keep them in Git: YAML or JSON, streams and Lists, files, folders,
// archives and must-gathers. A List of any size is read one item at a time.
//
// Other kinds, kustomize patches and Helm templates are skipped. The same object
// given twice counts once, and the objects do not depend on the order of the
// input. Every error and warning names its file.
package manifest

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
)

// Options say how to read. The zero Options is ready to use.
type Options struct {
	// Namespace is for objects that name none. If empty, it is "default".
	Namespace string
	// Stdin is what the path "-" reads. If ctx ends first, a read of it may
	// still be in progress when Read returns.
	Stdin io.Reader
}

// Read returns the objects in the files, folders and archives at paths. In a
// folder or archive it reads the JSON and YAML files at any depth, but no name
// that starts with a dot. In a must-gather it opens only the files of the kinds
// in [Objects], and a broken one is a warning and an entry in Unread.
//
// A saved error message of kubectl is an error. Input that is empty, or has no
// object of these kinds, gets a warning.
func Read(ctx context.Context, options Options, paths ...string) (*Objects, error) {
	r := &reader{namespace: cmp.Or(options.Namespace, defaultNamespace), stdin: options.Stdin, stubs: &stubber{}}
	var contents []*content
	var names []string
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		found, err := r.readPath(ctx, path)
		if err != nil {
			return nil, err
		}
		contents = append(contents, found...)
		names = append(names, nameOf(path))
	}
	o, err := merge(contents)
	if err != nil {
		return nil, err
	}
	if len(paths) > 0 && len(o.Warnings) == 0 && !slices.ContainsFunc(contents, func(c *content) bool { return len(c.items) > 0 }) {
		o.warnf("%s: there is no Subscription, nor any other object of a kind that is read", strings.Join(names, ", "))
	}
	return o, nil
}

const defaultNamespace = "default"
