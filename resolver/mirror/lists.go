package mirror

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opsolve/opsolve/internal/oci"
)

// writeLists writes the files that tell other tools what to do with the mirror.
// Their YAML has each value as a quoted string of Go, which YAML reads alike.
func (m *Mirror) writeLists(d *draft, outputs []output) error {
	var images strings.Builder
	for _, image := range m.Images {
		fmt.Fprintln(&images, image)
	}
	files := map[string]string{"images.txt": images.String(), "imageset-config.yaml": m.imageSetConfig(d.target, outputs)}
	for _, o := range outputs {
		files[o.catalogSourcePath()] = o.catalogSource()
	}
	for name, text := range files {
		if err := os.WriteFile(d.path(name), []byte(text), fileMode); err != nil {
			return err
		}
	}
	return nil
}

func (o *output) catalogSourcePath() string { return o.layoutPath() + ".catalogsource.yaml" }

func (m *Mirror) imageSetConfig(folder string, outputs []output) string {
	var out strings.Builder
	out.WriteString(`# The paths are absolute: correct them if you move this folder.
# "full: true" copies each catalog as it is. Without it, oc-mirror keeps only the heads.
kind: ImageSetConfiguration
apiVersion: mirror.openshift.io/v2alpha1
mirror:
  operators:
`)
	related := map[string]bool{}
	for _, o := range outputs {
		fmt.Fprintf(&out, "  - catalog: %q\n    targetCatalog: %q\n    targetTag: %q\n", oci.LayoutPrefix+filepath.Join(folder, o.layoutPath()), o.name, o.tag())
		if !o.servesItself {
			fmt.Fprintf(&out, "    targetCatalogSourceTemplate: %q\n", filepath.Join(folder, o.catalogSourcePath()))
		}
		out.WriteString("    full: true\n")
		for _, b := range o.Kept {
			for _, image := range b.RelatedImages {
				related[image] = true
			}
		}
	}
	if others := slices.DeleteFunc(slices.Clone(m.Images), func(image string) bool { return related[image] }); len(others) > 0 {
		out.WriteString("  # Of a catalog, oc-mirror copies only the related images, which do not include these bundles.\n  additionalImages:\n")
		for _, image := range others {
			fmt.Fprintf(&out, "  - name: %q\n", image)
		}
	}
	return out.String()
}

// catalogSource keeps the catalog's namespace and name, which the site's Subscriptions refer to.
func (o *output) catalogSource() string {
	key := o.Catalog.Catalog
	text := fmt.Sprintf(`# Before you apply this, set spec.image to where you pushed the image.
apiVersion: operators.coreos.com/v1alpha1
kind: CatalogSource
metadata:
  namespace: %q
  name: %q
spec:
  sourceType: grpc
  image: %q
`, key.Namespace, key.Name, "registry.invalid/"+o.name+":"+o.tag())
	if priority := priorityOf(key, o.selection.catalogSources); priority != 0 {
		text += fmt.Sprintf("  priority: %d\n", priority)
	}
	if !o.servesItself {
		text += fmt.Sprintf("  grpcPodConfig:\n    extractContent:\n      catalogDir: %q\n", o.folderInImage)
	}
	return text
}
