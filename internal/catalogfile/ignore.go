package catalogfile

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/opsolve/opsolve/internal/document"
)

// isSkippedName reports whether a file or folder is never part of a catalog.
// Like opm, we read other names that start with a dot. A mounted ConfigMap keeps
// a second copy of its files under names that start with two.
func isSkippedName(name string) bool { return name == ".git" || strings.HasPrefix(name, "..") }

func isInSkippedFolder(filePath string) bool {
	return slices.ContainsFunc(strings.Split(filePath, "/"), isSkippedName)
}

func isIgnoreFile(filePath string) bool { return path.Base(filePath) == ".indexignore" }

// ignoreRules holds the patterns of each .indexignore, by its folder. The root is "".
type ignoreRules map[string][]gitignore.Pattern

func (rules ignoreRules) add(ctx context.Context, ignoreFile document.File) error {
	text, err := ignoreFile.ReadSmall(ctx)
	if err != nil {
		return err
	}
	names := strings.Split(ignoreFile.Path, "/")
	folder := names[:len(names)-1]
	var patterns []gitignore.Pattern
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			patterns = append(patterns, gitignore.ParsePattern(line, folder))
		}
	}
	rules[strings.Join(folder, "/")] = patterns
	return nil
}

// excludes judges each file alone, since opm, unlike Git, lets a later pattern
// bring back a file of an excluded folder.
func (rules ignoreRules) excludes(filePath string) bool {
	if len(rules) == 0 {
		return false
	}
	names := strings.Split(filePath, "/")
	var patterns []gitignore.Pattern // outermost first, as the last match decides
	for depth := range names {
		patterns = append(patterns, rules[strings.Join(names[:depth], "/")]...)
	}
	return gitignore.NewMatcher(patterns).Match(names, false)
}
