package match

import (
	"slices"
	"strings"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/spelling"
)

// SimilarPackages returns the packages of c that a mistyped name might have
// meant, the most similar first.
func SimilarPackages(c *entity.Catalog, name string) []string {
	x := indexOf(c)
	names, ok := x.similarPackages.get(name)
	if !ok {
		for _, pkg := range c.Packages() {
			if spelling.Alike(pkg.Name, name) {
				names = append(names, pkg.Name)
			}
		}
		spelling.SortByLikeness(names, name)
		const bytesPerName = 16
		x.similarPackages.put(name, names, bytesPerName*len(names))
	}
	return slices.Clone(names)
}

// APIsOfKind returns the APIs in c that have a kind, in any case and of any
// group or version. The caller must not modify the slice.
func APIsOfKind(c *entity.Catalog, kind string) []entity.API {
	x := indexOf(c)
	x.byKindOnce.Do(func() {
		x.byKind = map[string][]entity.API{}
		for _, api := range slices.SortedFunc(c.APIs(), entity.API.Compare) {
			x.byKind[strings.ToLower(api.Kind)] = append(x.byKind[strings.ToLower(api.Kind)], api)
		}
	})
	return x.byKind[strings.ToLower(kind)]
}
