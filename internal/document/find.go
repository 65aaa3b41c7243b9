package document

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
)

// Find returns the file at location, or what [FindFS] finds if it is a folder.
func Find(ctx context.Context, location, ignoreFile string) ([]File, error) {
	info, err := os.Stat(location)
	if err != nil {
		return nil, fileError(location, err)
	}
	if !info.IsDir() {
		return []File{{Name: location, open: func() (io.ReadCloser, error) { return os.Open(location) }}}, nil
	}
	return (&finder{fsys: os.DirFS(location), root: location, ignoreFile: ignoreFile}).find(ctx)
}

// FindFS returns the regular files of fsys at any depth, by name. It follows
// symbolic links. It leaves out names that start with a dot and, if ignoreFile
// is not empty, what files of that name exclude in the manner of .gitignore.
func FindFS(ctx context.Context, fsys fs.FS, ignoreFile string) ([]File, error) {
	return (&finder{fsys: fsys, ignoreFile: ignoreFile}).find(ctx)
}

type finder struct {
	fsys       fs.FS
	root       string
	ignoreFile string

	linked []fs.FileInfo // the folders that links have led to
	files  []File
}

func (f *finder) find(ctx context.Context) ([]File, error) {
	if err := f.walk(ctx, nil, nil); err != nil {
		return nil, err
	}
	return f.files, nil
}

func (f *finder) walk(ctx context.Context, folder []string, ignored []gitignore.Pattern) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	entries, err := fs.ReadDir(f.fsys, fsPath(folder))
	if err != nil {
		return fileError(f.file(folder).Name, err)
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == f.ignoreFile && !e.IsDir() }) {
		if ignored, err = f.addPatterns(ignored, folder); err != nil {
			return err
		}
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		name := append(slices.Clip(folder), entry.Name())
		switch mode := f.follow(name, entry); {
		case mode.IsDir(): // even an ignored one, since opm lets a later pattern bring its files back
			if err := f.walk(ctx, name, ignored); err != nil {
				return err
			}
		case mode.IsRegular() && !gitignore.NewMatcher(ignored).Match(name, false):
			f.files = append(f.files, f.file(name))
		}
	}
	return nil
}

// follow returns the type of what an entry leads to. Only the first link to a
// folder leads there, which ends every loop.
func (f *finder) follow(name []string, entry fs.DirEntry) fs.FileMode {
	if entry.Type()&fs.ModeSymlink == 0 {
		return entry.Type()
	}
	target, err := fs.Stat(f.fsys, fsPath(name))
	switch {
	case err != nil && f.file(name).HasDataExtension():
		return 0 // as a regular file, whose reading then says what is wrong
	case err != nil, target.IsDir() && slices.ContainsFunc(f.linked, func(seen fs.FileInfo) bool { return os.SameFile(seen, target) }):
		return fs.ModeSymlink
	case target.IsDir():
		f.linked = append(f.linked, target)
	}
	return target.Mode()
}

func (f *finder) addPatterns(patterns []gitignore.Pattern, folder []string) ([]gitignore.Pattern, error) {
	file := f.file(append(slices.Clip(folder), f.ignoreFile))
	text, err := file.text()
	if err != nil {
		return nil, fileError(file.Name, err)
	}
	patterns = slices.Clip(patterns)
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			patterns = append(patterns, gitignore.ParsePattern(line, folder))
		}
	}
	return patterns, nil
}

func (f *finder) file(name []string) File {
	return File{
		Name:     filepath.Join(f.root, fsPath(name)),
		InFolder: true,
		open:     func() (io.ReadCloser, error) { return f.fsys.Open(fsPath(name)) },
	}
}

func fsPath(name []string) string { return path.Clean(strings.Join(name, "/")) }
