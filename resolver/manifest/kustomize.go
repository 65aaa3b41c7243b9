package manifest

import (
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/opsolve/opsolve/internal/document"
)

// isKustomization also goes by the file's name, since the type is optional there.
func isKustomization(file string, gvk schema.GroupVersionKind) bool {
	return gvk.Group == "kustomize.config.k8s.io" || gvk.Group == "" && strings.HasPrefix(filepath.Base(file), "kustomization.")
}

// patchesOf returns the files that a kustomization names as patches. A patch
// looks like an object, and bears the name of the one that it changes.
func patchesOf(kustomization document.Document) []string {
	var files []string
	for _, field := range []string{"patches", "patchesStrategicMerge"} {
		for patch := range kustomization.Field(field).Items() {
			if patch.IsObject() {
				patch = patch.Field("path")
			}
			files = append(files, absolute(filepath.Join(filepath.Dir(kustomization.File), patch.Text())))
		}
	}
	return files
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}
