package mirror

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/opsolve/opsolve/entity"
)

const maxNameBytes = 100

var (
	plainName = regexp.MustCompile(`^[a-z0-9]+((\.|-+)[a-z0-9]+)*$`)
	nameWord  = regexp.MustCompile(`[a-z0-9]+`)
)

// safeName returns a name that is one element of a path on any system, and of an
// image's name. A plain name stays as it is. Any other gets a hash after an
// underscore, which plain names lack, so that different names stay different.
func safeName(name string) string {
	if len(name) <= maxNameBytes && plainName.MatchString(name) {
		return name
	}
	words := nameWord.FindAllString(strings.ToLower(name[:min(len(name), maxNameBytes)]), -1)
	sum := sha256.Sum256([]byte(name))
	return strings.TrimPrefix(fmt.Sprintf("%s_%x", strings.Join(words, "-"), sum[:8]), "_")
}

// An output is a catalog's place in the folder.
type output struct {
	Catalog
	name string // the same on every version

	// These are set once the image is written.
	folderInImage string
	servesItself  bool
}

// outputsOf names each catalog after its CatalogSource. Catalogs of one name in
// several namespaces become NAMESPACE_NAME.
func outputsOf(catalogs []Catalog) []output {
	outputs := make([]output, len(catalogs))
	for i, c := range catalogs {
		outputs[i] = output{Catalog: c, name: safeName(c.Catalog.Name)}
		if slices.ContainsFunc(catalogs, func(other Catalog) bool { return isNamesake(c.Catalog, other.Catalog) }) {
			outputs[i].name = safeName(c.Catalog.Namespace) + "_" + outputs[i].name
		}
	}
	return outputs
}

func isNamesake(a, b entity.CatalogKey) bool { return a.Name == b.Name && a.Namespace != b.Namespace }

func (o *output) catalogPath() string { return "catalogs/" + o.versionedName() }
func (o *output) layoutPath() string  { return "oci/" + o.versionedName() }

func (o *output) versionedName() string {
	if o.Version == "" {
		return o.name
	}
	return o.name + "-" + o.Version
}

func (o *output) tag() string {
	if o.Version == "" {
		return "latest"
	}
	return "v" + o.Version
}
