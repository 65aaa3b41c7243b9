package oci

import (
	"iter"
	"maps"
	"path"
	"strings"
)

const (
	whiteoutPrefix = ".wh."         // DIR/.wh.NAME deletes DIR/NAME of lower layers
	opaqueWhiteout = ".wh..wh..opq" // deletes all that lower layers have in its folder
)

// A mask is what some layers hide of the layers below them. Its paths are clean and absolute.
type mask struct {
	replaced map[string]bool // deleted, or now a file: hides the path and all below it
	emptied  map[string]bool // hides all below the path
	folders  map[string]bool // hides a file at the path, but merges with a folder
}

func newMask() mask { return mask{map[string]bool{}, map[string]bool{}, map[string]bool{}} }

// whiteoutTarget returns the path that a whiteout entry deletes or empties.
func whiteoutTarget(entry string) (target string, isWhiteout bool) {
	folder, base := path.Split(entry)
	if base == opaqueWhiteout {
		return path.Clean(folder), true
	}
	name, isWhiteout := strings.CutPrefix(base, whiteoutPrefix)
	return path.Join(folder, name), isWhiteout
}

// add records one entry of a layer.
func (m mask) add(entry string, isFolder bool) {
	switch target, isWhiteout := whiteoutTarget(entry); {
	case path.Base(entry) == opaqueWhiteout:
		m.emptied[target] = true
	case isWhiteout || !isFolder:
		m.replaced[target] = true
	default:
		m.folders[entry] = true
	}
	for folder := range selfAndParents(path.Dir(entry)) { // a layer need not list them
		m.folders[folder] = true
	}
}

func (m mask) merge(other mask) {
	maps.Copy(m.replaced, other.replaced)
	maps.Copy(m.emptied, other.emptied)
	maps.Copy(m.folders, other.folders)
}

// hides reports whether an entry of a lower layer is hidden by a deletion or a file.
func (m mask) hides(entry string) bool { return m.replaced[entry] || m.hidesAllBelow(path.Dir(entry)) }

// hidesAllBelow reports whether lower layers can add nothing to a folder.
func (m mask) hidesAllBelow(folder string) bool {
	for p := range selfAndParents(folder) {
		if m.replaced[p] || m.emptied[p] {
			return true
		}
	}
	return false
}

// selfAndParents yields "/a/b", "/a" and "/" for "/a/b".
func selfAndParents(p string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for end := len(p); end > 1; end = strings.LastIndexByte(p[:end], '/') {
			if !yield(p[:end]) {
				return
			}
		}
		yield("/")
	}
}

// relativeTo returns p as a path from folder, if p is folder or is below it.
func relativeTo(folder, p string) (relative string, ok bool) {
	if p == folder {
		return ".", true
	}
	return strings.CutPrefix(p, strings.TrimSuffix(folder, "/")+"/")
}
