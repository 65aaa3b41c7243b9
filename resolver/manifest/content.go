package manifest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/opsolve/opsolve/internal/document"
)

// content is what one file holds.
type content struct {
	file      document.File
	namespace string // for objects that name none

	items    []item
	patches  []string // the absolute paths of the files that it names as patches
	warnings []string
}

// An item is an object of one of our kinds, and where it came from.
type item struct {
	object
	kind  string
	place string
	fault error // about the first field that did not fit
}

// String names the object: Subscription demo/etcd.
func (it item) String() string {
	name := strings.TrimPrefix(it.GetNamespace()+"/"+cmp.Or(it.GetName(), "(no name)"), "/")
	if quoted := fmt.Sprintf("%q", name); quoted[1:len(quoted)-1] != name {
		name = quoted
	}
	return it.kind + " " + name
}

func readFile(ctx context.Context, f document.File, namespace string) (*content, error) {
	c := &content{file: f, namespace: namespace}
	for d, err := range f.Documents(ctx) {
		if syntax, ok := errors.AsType[*document.SyntaxError](err); ok && f.InFolder && (syntax.Template || inChart(f.Name)) {
			return &content{warnings: []string{f.Name + ": passed over, since it is a template: render it first"}}, nil
		}
		if err != nil {
			return nil, err
		}
		if _, isList := d.Items(); !isList && !d.IsObject() {
			if !f.InFolder {
				return nil, fmt.Errorf("%s: not a YAML or JSON object: %.60q", d.Place(), d.Text())
			}
			c.warnf("%s: passed over, since it is not a YAML or JSON object", d.Place())
		}
		if err := c.add(d, schema.GroupVersionKind{}, 0); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// inChart reports whether a file is among the templates of a Helm chart.
func inChart(file string) bool {
	chart, _, found := strings.Cut("/"+filepath.ToSlash(absolute(file)), "/templates/")
	_, err := os.Stat(filepath.Join(strings.TrimPrefix(chart, "/"), "Chart.yaml"))
	return found && err == nil
}

// maxListDepth bounds the work, since each level reads all the levels below it.
const maxListDepth = 8

// add takes a document, or the items of one that is a list. Items that do not
// say what they are have the implied type, as in a SubscriptionList.
func (c *content) add(d document.Document, implied schema.GroupVersionKind, depth int) error {
	apiVersion, name := d.Field("apiVersion").Text(), d.Field("kind").Text()
	gvk := schema.FromAPIVersionAndKind(cmp.Or(apiVersion, implied.GroupVersion().String()), cmp.Or(name, implied.Kind))

	items, isList := d.Items()
	if !isList && (gvk.Kind == "" || strings.HasSuffix(gvk.Kind, "List") || strings.HasPrefix("List", gvk.Kind)) {
		items, isList = d.Field("items").Items()
		if isList && apiVersion != "" && !strings.HasSuffix(gvk.Kind, "List") {
			// kubectl prints the kind after the items, so its lack is the one trace of a cut.
			return fmt.Errorf("%s: a list of items has no whole kind: is the file cut off?", d.Place())
		}
		if value := d.Field("items").JSON; !isList && gvk.Kind == "List" && value != nil && value.Kind() != 'n' {
			return fmt.Errorf(`%s: field "items" of a List must be a list`, d.Place())
		}
	}
	if isList && depth == maxListDepth {
		return fmt.Errorf("%s: lists are nested past the limit of %d levels", d.Place(), maxListDepth)
	}
	for _, item := range items {
		if err := c.add(item, gvk.GroupVersion().WithKind(strings.TrimSuffix(gvk.Kind, "List")), depth+1); err != nil {
			return err
		}
	}
	if !isList {
		c.addObject(d, gvk)
	}
	return nil
}

func (c *content) addObject(d document.Document, gvk schema.GroupVersionKind) {
	k, known := kinds[gvk.Kind]
	switch {
	case isKustomization(c.file.Name, gvk):
		c.patches = append(c.patches, patchesOf(d)...)
	case known && gvk.Version != "" && gvk.Group == k.group:
		value, fault := k.decode(d)
		value.GetObjectKind().SetGroupVersionKind(gvk)
		if k.namespaced {
			value.SetNamespace(cmp.Or(value.GetNamespace(), c.namespace))
		} else {
			value.SetNamespace("")
		}
		c.items = append(c.items, item{object: value, kind: gvk.Kind, place: d.Place(), fault: fault})
	case known && k.group == olmGroup && gvk.Group == "":
		c.warnf("%s: a %s is passed over, since its apiVersion is not of the form %s/VERSION", d.Place(), gvk.Kind, olmGroup)
	case !known && gvk.Group == olmGroup && !slices.Contains([]string{"Operator", "OperatorCondition", "OLMConfig"}, gvk.Kind) && !strings.HasSuffix(gvk.Kind, "List"):
		c.warnf("%s: an object is passed over, since %s has no kind %.100q", d.Place(), olmGroup, gvk.Kind)
	}
}

func (c *content) warnf(format string, args ...any) {
	c.warnings = append(c.warnings, fmt.Sprintf(format, args...))
}
