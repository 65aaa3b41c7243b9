package manifest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opsolve/opsolve/internal/document"
)

// A reader holds what all files of one call share.
type reader struct {
	namespace string // for objects that name none
	stdin     io.Reader
	stubs     *stubber
}

// nameOf returns what messages call a path.
func nameOf(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// readPath returns the content of each file that a path stands for.
func (r *reader) readPath(ctx context.Context, path string) ([]*content, error) {
	if path == "-" {
		if r.stdin == nil {
			return nil, errors.New(`the path "-" needs Options.Stdin`)
		}
		return r.readNamed(ctx, document.Stream(nameOf(path), r.stdin))
	}
	files, err := document.Find(ctx, path, document.IsHidden)
	if err != nil {
		return nil, err
	}
	if len(files) == 1 && !files[0].InFolder() {
		return r.readNamed(ctx, files[0])
	}
	return r.readFolder(ctx, path, files)
}

func (r *reader) readFolder(ctx context.Context, folder string, files []document.File) ([]*content, error) {
	prefix := filepath.ToSlash(absolute(folder)) + "/" // the folder may be a part of a must-gather
	gathers := newGathers()
	for _, f := range files {
		gathers.notice(prefix + f.Path)
	}
	return document.Map(files, func(f document.File) (*content, error) {
		found := r.readFound(ctx, source{File: f}, prefix+f.Path, gathers)
		return gathers.judge(ctx, found)
	})
}

// readNamed reads a file that was asked for by name, which may be an archive.
//
// An archive comes in one pass, so a file may be read before it is known to be
// in a must-gather. Each file is therefore judged at the end.
func (r *reader) readNamed(ctx context.Context, named document.File) ([]*content, error) {
	var (
		contents  []*content
		entries   []foundFile
		keptBytes int64
	)
	gathers := newGathers()
	err := named.Unpack(ctx, func(f document.File) error {
		if !f.InFolder() {
			c, err := r.readFile(ctx, source{File: f})
			contents = append(contents, c)
			return err
		}
		if slices.ContainsFunc(strings.Split(f.Path, "/"), document.IsHidden) {
			return nil
		}
		gathers.notice(f.Path)
		found := r.readFound(ctx, source{File: f, inArchive: true}, f.Path, gathers)
		if found.content == nil && found.err == nil {
			return nil
		}
		entries = append(entries, found)
		if found.content != nil {
			keptBytes += found.content.keptBytes
		}
		if keptBytes > maxKeptBytes {
			return fmt.Errorf("%s: %w", named.Name, errTooMuchKept)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(entries, func(a, b foundFile) int { return strings.Compare(a.path, b.path) })
	for _, found := range entries {
		c, err := gathers.judge(ctx, found)
		if err != nil {
			return nil, err
		}
		contents = append(contents, c)
	}
	return contents, nil
}

// A foundFile is a file of a folder or archive, and what came of reading it.
type foundFile struct {
	path    string   // slash-separated
	content *content // nil if the file was not opened, or with err
	err     error
}

// readFound reads a file of a folder or archive, unless it is known not to be needed.
func (r *reader) readFound(ctx context.Context, s source, path string, gathers *gathers) foundFile {
	found := foundFile{path: path}
	switch {
	case isTimestamp(path) && (s.inArchive || gathers.isTimestampOfRoot(path)):
		found.content = readTimestamp(ctx, s.File)
	case s.HasDataExtension() && gathers.mayNeed(path):
		found.content, found.err = r.readFile(ctx, s)
	}
	return found
}
