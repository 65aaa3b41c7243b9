package catalogfile

import (
	"context"
	"io"
	"maps"
	"path"
	"slices"

	"github.com/opsolve/opsolve/internal/document"
	"github.com/opsolve/opsolve/internal/printable"
)

// A Picker shows a function the raw blobs of just those files that a [Loader] would
// read, and collects what the function keeps. It is not safe for concurrent use.
type Picker[T any] struct {
	pick  func(document.Document) (_ T, keep bool, _ error)
	rules *Loader // is given only the .indexignore files
	files map[string]pickedFile[T]
}

type pickedFile[T any] struct {
	picked []T
	err    error
}

// NewPicker returns a Picker that calls pick as [EachBlob] does. An .indexignore may
// come after the files that it excludes, so only [Picker.Picked] says what counts.
func NewPicker[T any](pick func(document.Document) (_ T, keep bool, _ error)) *Picker[T] {
	return &Picker[T]{pick: pick, rules: NewLoader("", Options{}), files: map[string]pickedFile[T]{}}
}

// AddPath reads the files that [LoadPath] would.
func (p *Picker[T]) AddPath(ctx context.Context, location string) error {
	files, err := Find(ctx, location)
	if len(files) == 1 && !files[0].InFolder() {
		return files[0].Unpack(ctx, func(f document.File) error { p.addFile(ctx, f); return ctx.Err() })
	}
	for _, f := range files {
		p.addFile(ctx, f)
	}
	return err
}

// Add is like [Loader.Add]. [Picker.Picked] reports its errors.
func (p *Picker[T]) Add(ctx context.Context, filePath string, r io.Reader) {
	f := document.Entry(printable.Line(filePath), r)
	f.Path = path.Clean(filePath)
	p.addFile(ctx, f)
}

func (p *Picker[T]) addFile(ctx context.Context, f document.File) {
	if isIgnoreFile(f.Path) || isInSkippedFolder(f.Path) {
		p.rules.addFile(ctx, f)
		return
	}
	var file pickedFile[T]
	file.err = EachBlob(ctx, f, func(blob document.Document) error {
		result, keep, err := p.pick(blob)
		if keep {
			file.picked = append(file.picked, result)
		}
		return err
	})
	p.files[f.Path] = file
}

// Picked returns what was kept, by file name, or the error of the first bad file.
func (p *Picker[T]) Picked() ([]T, error) {
	if _, err := p.rules.Spec(); err != nil {
		return nil, err
	}
	var all []T
	for _, filePath := range slices.Sorted(maps.Keys(p.files)) {
		if file := p.files[filePath]; p.rules.Includes(filePath) {
			if file.err != nil {
				return nil, file.err
			}
			all = append(all, file.picked...)
		}
	}
	return all, nil
}
