package api_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhatIsLinked(t *testing.T) {
	light := []string{"k8s.io", "sigs.k8s.io", "google.golang.org/grpc"}
	forbidden := map[string][]string{
		"solver":      light,
		"entity":      light,
		"cache":       light,
		"cache/fbc":   light,
		"constraints": light,
		"resolver":    {"google.golang.org/grpc", "sigs.k8s.io/controller-runtime/pkg/client"},
	}
	for _, p := range listPackages(t) {
		for _, root := range forbidden[p.folder()] {
			assert.False(t, slices.ContainsFunc(p.Deps, func(path string) bool { return within(path, root) }), "%s links %s", p.folder(), root)
		}
		delete(forbidden, p.folder())

		if p.folder() != "" {
			importsGini := slices.ContainsFunc(p.Imports, func(path string) bool { return within(path, "github.com/go-air/gini") })
			assert.Equal(t, p.folder() == "solver", importsGini, "whether %s imports gini", p.folder())
		}
	}
	assert.Empty(t, forbidden, "these packages do not exist")
}

func TestDataFlowsOneWay(t *testing.T) {
	const resolverImports = "entity cache solver constraints internal/... resolver/internal/..."
	// The first rule whose pattern matches a package says which of ours it may import.
	rules := []struct{ pattern, allowed string }{
		{"entity", ""},
		{"solver", ""},
		{"internal/...", "entity internal/..."},
		{"cache", "entity internal/..."},
		{"cache/catalogsource", "entity cache/... internal/..."},
		{"cache/...", "entity cache internal/..."},
		{"constraints", "entity solver internal/..."},
		{"resolver", resolverImports},
		{"resolver/...", "resolver " + resolverImports},
		{"cmd/...", "entity cache/... resolver/... internal/..."},
		{"examples/...", "entity cache/... constraints resolver/... examples/..."},
	}
	matches := func(pattern, folder string) bool {
		root, tree := strings.CutSuffix(pattern, "/...")
		return folder == root || tree && within(folder, root)
	}
	for _, p := range listPackages(t) {
		if p.folder() == "" {
			continue
		}
		assert.NotEmpty(t, p.Doc, "%s has no doc comment", p.folder())
		i := slices.IndexFunc(rules, func(r struct{ pattern, allowed string }) bool { return matches(r.pattern, p.folder()) })
		if !assert.GreaterOrEqual(t, i, 0, "no rule covers %s", p.folder()) {
			continue
		}
		for _, path := range p.Imports {
			allowed := slices.ContainsFunc(strings.Fields(rules[i].allowed), func(pattern string) bool { return matches(pattern, folderOf(path)) })
			assert.True(t, folderOf(path) == "" || allowed, "%s imports %s", p.folder(), folderOf(path))
		}
	}
}
